// The C value inside one of a host's objects, for a host whose objects do not move.
//
// A pointer from C, small data and a view of either need no finaliser. Any other value is *boxed*:
// a c_heap holds a reference to it for the object. So is small data, once something needs to keep
// it alive or it needs to hold a pin. docs/hosts.md shows the operations of such a host.
#pragma once

#include <cstddef>
#include <span>

#include <mortise/data/cdata.h>

namespace MORTISE_NAMESPACE {
namespace detail {

struct c_box {
  value held;
  typed_region* root =
      nullptr;            // of the memory that `held` is in or points into, if that is a cdata
  std::size_t bytes = 0;  // that the box keeps alive
  std::size_t place = 0;  // in its heap's list
  bool is_marked = false;
};

}  // namespace detail

// Trivially destructible. Unless the object is boxed, its type must outlive it: see
// type_registry::lasting().
class c_object {
 public:
  // For a pointer that has no owner.
  static c_object of_pointer(const ctype& type, void* address) noexcept {
    return {&type, address, is_pointer, nullptr};
  }
  // For Host::make_embedded. The bytes are the host's memory, which must outlive the object.
  static c_object of_data(const ctype& type, void* bytes) noexcept {
    return {&type, bytes, type.size(), nullptr};
  }
  // For Host::make_view. The host's new object must keep the object of `whole` alive.
  static c_object of_part(const c_object& whole, const datum::buffer_data& part) noexcept {
    const bool is_view = whole.parent_ != nullptr && whole.box_ == nullptr;
    return {part.type, part.address, part.size, is_view ? whole.parent_ : &whole};
  }
  // For an object that c_heap::box() is about to fill.
  c_object() noexcept = default;

  MORTISE_ALWAYS_INLINE datum inspect() const noexcept {
    if (box_ != nullptr) return box_->held.inspect();
    if (size_ == is_pointer) return datum::of_pointer(*type_, address_);
    const detail::c_box* const shared = parent_ != nullptr ? parent_->box_ : nullptr;
    return datum::of_buffer(*type_, address_, size_, shared != nullptr ? shared->root : nullptr);
  }

  // The object whose memory a view is part of. Any other object is its own base.
  const c_object& base() const noexcept {
    return parent_ != nullptr && box_ == nullptr ? *parent_ : *this;
  }
  // Whether Host::share must give this base object to c_heap::share() before it is inspected.
  bool is_unshared() const noexcept { return box_ == nullptr && size_ != is_pointer; }

 private:
  friend class c_heap;
  static constexpr std::size_t is_pointer = SIZE_MAX;

  c_object(const ctype* type, void* address, std::size_t size, const c_object* parent) noexcept
      : type_{type}, address_{address}, size_{size}, parent_{parent} {}

  const ctype* type_ = &type_of<void*>();
  void* address_ = nullptr;
  std::size_t size_ = is_pointer;
  const c_object* parent_ = nullptr;
  detail::c_box* box_ = nullptr;
};

// Owns the boxes of one VM's objects. One thread at a time may use it.
class c_heap {
 public:
  c_heap();
  c_heap(const c_heap&) = delete;
  ~c_heap();

  // Makes the object stand for `held`, instead of what it stood for before.
  void box(c_object& object, value held);
  // Boxes the object's small data. `memory` must keep the data's bytes alive. If it also kept the
  // object alive, a cycle of pins through the object would never be freed.
  template <host Host>
  result<void> share(c_object& object, const typename Host::value& memory,
                     typename Host::context in = detail::no_context<Host>()) {
    return share(object, detail::host_adapter<Host>::erase(in, &memory));
  }

  // For a host that has finalisers, and calls them only when nothing can use the object again.
  void release(c_object& dead);
  // For a host that has weak references instead: after a collection, mark each boxed object that is
  // left, and sweep.
  static void mark(const c_object& alive) noexcept {
    if (alive.box_ != nullptr) alive.box_->is_marked = true;
  }
  void sweep();

  // The host's collector cannot see the memory that boxes keep alive. Returns true when that memory
  // has grown, since the last sweep, by more than all that was in use then, or by 1 MiB at the
  // least.
  bool needs_collection(std::size_t host_bytes) const noexcept;

  // Takes room for small data from a slab: memory that several of the host's objects share and keep
  // alive. When the slab is full, `new_slab(slab_size)` must return the address of another.
  static constexpr std::size_t slab_size = 640;
  static constexpr std::size_t largest_in_slab = 128;
  template <class NewSlab>
  void* allocate(std::size_t size, std::size_t alignment, NewSlab new_slab) {
    // The gap keeps a pointer past the end of one object from being a pointer into the next.
    if (size + alignment > slab_.size())
      slab_ = {static_cast<std::byte*>(new_slab(slab_size)), slab_size};
    const std::size_t padding =
        (0 - reinterpret_cast<std::uintptr_t>(slab_.data())) & (alignment - 1);
    return std::exchange(slab_, slab_.subspan(padding + size + 1)).data() + padding;
  }

 private:
  struct boxes;

  result<void> share(c_object& object, const detail::host_value& memory);

  std::span<std::byte> slab_;
  boxes* boxes_;  // owned
};

}  // namespace MORTISE_NAMESPACE
