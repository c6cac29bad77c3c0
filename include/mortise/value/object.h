// Reference-counted heap objects, and ref<T>, the handle that owns one reference.
//
// Reference counts are atomic, so handles may be copied and destroyed on any thread. Destruction is
// iterative: releasing a long chain of objects uses no more stack than releasing one.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include <mortise/base/counts.h>
#include <mortise/types/type_ref.h>
#include <mortise/value/loan_list.h>

namespace MORTISE_NAMESPACE {

struct object;

using object_visitor = void (*)(object& held, void* state);

struct object_operations {
  const char* name;
  void (*destroy)(object& dead) noexcept;
  // Calls `each` once for every reference that `holder` owns. May be null.
  void (*visit)(const object& holder, object_visitor each, void* state);
  // May be null.
  void (*print)(const object& printed, std::string& out);
  // A collector calls this to break a cycle: releases the object's references. May be null.
  void (*clear)(object& garbage) noexcept = nullptr;
  // A collector calls this before it clears any object: runs the user's code that destroying the
  // object would run, and returns whether there was any. May be null.
  bool (*finalise)(object& garbage) noexcept = nullptr;
  // If calls may borrow the object: `all_loan_lists` of the program or shared library that created
  // the object. Otherwise null. See loans.h.
  detail::loan_list* loan_lists = nullptr;
};

struct object {
  constexpr explicit object(const object_operations& table) noexcept : operations{&table} {}

  const object_operations* operations;
  std::atomic<std::uintptr_t> count{1};
  // Null until a call borrows the object, and then the borrowing thread's loan list. Once several
  // threads have borrowed the object, it points to `all_loan_lists`.
  std::atomic<detail::loan_list*> lent_to{nullptr};
  object* collector_links[2]{};  // for the collector that made the object
};

// An object that keeps a range of memory alive. A pin is a reference to a region.
struct region : object {
  using object::object;

  // The address one past the end counts as inside, as it does in C.
  bool holds(const void* pointer) const noexcept {
    return reinterpret_cast<std::uintptr_t>(pointer) - reinterpret_cast<std::uintptr_t>(address) <=
           size;
  }

  unsigned char* address = nullptr;
  std::size_t size = 0;
  bool is_read_only = false;
  bool has_bounds = true;     // If false, the memory may extend past `size`.
  bool is_foreign = false;    // The memory can outlive this object, so it cannot hold pins.
  bool needs_no_pin = false;  // The memory does not depend on this object, so it needs no pin.
  // A flag is needed because each shared library may have its own `operations` table for cdata.
  bool is_cdata = false;
  bool has_address = true;  // False for a cast's result, which is a value and not a location.
  bool is_gone = false;     // The memory was that of a thread which has exited.
  // For a cdata: how many views, pointers and pins refer to it. While any do, its memory must not
  // move.
  std::atomic<std::uint32_t> referrers{0};
};

namespace detail {

void destroy(object& dead) noexcept;
// Called when an object's reference count has reached 0. Returns true if the object must not be
// destroyed yet because a call has borrowed it. That call releases the object when it ends.
bool defer_if_borrowed(object& dying) noexcept;

// Objects whose destruction is postponed because this thread is already destroying another object.
// The list is linked through the objects' `count` fields.
struct destruction_queue {
  bool is_draining;
  object* first;
};
extern constinit MORTISE_DETAIL_PER_THREAD per_thread<destruction_queue> pending_destructions;

// While an immediate_destruction exists, released objects are destroyed at once instead of being
// queued, even if this thread is inside another object's destructor. Use it while holding a lock
// that the objects' destructors need.
class immediate_destruction {
 public:
  immediate_destruction() noexcept = default;
  immediate_destruction(const immediate_destruction&) = delete;
  ~immediate_destruction() { pending_destructions() = outer_queue_; }

 private:
  destruction_queue outer_queue_ = std::exchange(pending_destructions(), {});
};

template <class Derived>
void delete_object(object& dead) noexcept {
  delete static_cast<Derived*>(&dead);
}

inline void retain(object& held) noexcept { count_up(held.count); }

// Decrements the reference count, and returns whether the caller must now destroy the object.
MORTISE_ALWAYS_INLINE inline bool drop_count(object& held) noexcept {
  // No other thread can copy the only reference, so that case needs no locked instruction.
  const auto was_lent = [&held] { return held.lent_to.load(std::memory_order_relaxed) != nullptr; };
  if (held.count.load(std::memory_order_acquire) == 1 && !was_lent()) return true;
  return count_down(held.count) && !(was_lent() && defer_if_borrowed(held));
}

inline void release(object& held) noexcept {
  if (drop_count(held)) destroy(held);
}

}  // namespace detail

// Owns one reference to an object, or is null.
template <class Object>
class ref {
 public:
  ref() noexcept = default;
  // Takes over a reference that the caller owned, such as the initial reference of a new object.
  static ref adopt(Object* held) noexcept { return ref{held}; }
  // Increments the reference count. `held` may be null.
  static ref share(Object* held) noexcept {
    if (held != nullptr) detail::retain(*held);
    return ref{held};
  }

  ref(const ref& other) noexcept : ref{share(other.held_)} {}
  ref(ref&& other) noexcept : held_{std::exchange(other.held_, nullptr)} {}
  template <std::derived_from<Object> Derived>
  ref(ref<Derived> other) noexcept : ref{other.leak()} {}
  ref& operator=(ref other) noexcept {
    std::swap(held_, other.held_);
    return *this;
  }
  ~ref() {
    if (held_ != nullptr) detail::release(*leak());
  }

  Object* get() const noexcept { return held_; }
  Object& operator*() const noexcept { return *held_; }
  Object* operator->() const noexcept { return held_; }
  explicit operator bool() const noexcept { return held_ != nullptr; }
  // Transfers the reference to the caller, and leaves this handle null.
  Object* leak() noexcept {
    if constexpr (std::same_as<Object, region>) {
      if (held_ != nullptr && held_->is_cdata) detail::count_down(held_->referrers);
    }
    return std::exchange(held_, nullptr);
  }

 private:
  explicit ref(Object* held) noexcept : held_{held} {
    if constexpr (std::same_as<Object, region>) {
      if (held_ != nullptr && held_->is_cdata) detail::count_up(held_->referrers);
    }
  }

  Object* held_ = nullptr;
};

}  // namespace MORTISE_NAMESPACE
