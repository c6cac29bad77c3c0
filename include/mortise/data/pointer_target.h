// The compiled routines behind pointers, casts and buffers, which are the same for every host.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <mortise/data/slot.h>

namespace MORTISE_NAMESPACE {

// A PEP 3118 description of some memory. The format shows pointers as unsigned integers, because
// numpy cannot read a format that has pointers.
struct buffer_description {
  void* address;
  std::size_t item_size;
  std::string format;
  std::vector<std::size_t> shape;
  std::vector<std::size_t> strides;  // in bytes
  bool is_read_only;
};

namespace detail {

struct pointer_target {
  type_ref type;  // of the pointer
  void* address = nullptr;
  ref<region> owner{};
};

// Wraps the `release(address)` function of adopted memory. It runs once.
struct deleter : object {
  using object::object;
  void (*run)(deleter& self, void* address) = nullptr;
};

// From a pointer, or a cdata of pointer type.
result<pointer_target> pointer_in(const datum& inspected);
// A pointer to the data, or to an array's first element, plus `offset` bytes.
result<pointer_target> address_of(data_object& data, std::ptrdiff_t offset);
result<pointer_target> advanced(const pointer_target& from, std::ptrdiff_t count);
result<std::ptrdiff_t> distance(const pointer_target& to, const pointer_target& from);
// Views `*from`, or with `count`, the array of `*count` elements that starts there.
result<ref<data_object>> dereference(const pointer_target& from,
                                     const std::size_t* count = nullptr);
// `count`, if it is not null, sets the bounds of the memory in elements.
result<pointer_target> adopt(const pointer_target& from, ref<deleter> release,
                             const std::size_t* count);
// Like adopt(), but the pointer may already have an owner, which stays alive until `release` has
// run.
result<pointer_target> guarded(const pointer_target& from, ref<deleter> release,
                               const std::size_t* count = nullptr);
// The deleter that adopt() or guarded() installed, or null.
deleter* deleter_of(const datum& pointer) noexcept;
result<loaded> cast(const ctype& type, const host_value& from);

// New data with room for `count` elements in the flexible array that the type is or ends in.
result<ref<data_object>> make_flexible(const ctype& type, std::size_t count);
result<ref<data_object>> make_string(const ctype& unit, std::string_view text,
                                     std::size_t capacity);
result<ref<data_object>> from_buffer(const ctype& type, const host_value& buffer,
                                     std::size_t offset, bool copies);
// The same for a buffer that convert() has already seen.
result<ref<data_object>> from_buffer(const ctype& type, const host_value& buffer,
                                     const datum& inspected, std::size_t offset, bool copies);
result<std::size_t> size_of_buffer(const datum& inspected);
result<ref<data_object>> from_memory(const ctype& type, std::span<const std::byte> memory,
                                     bool is_writable, ref<object> keeper);
result<ref<data_object>> from_host_memory(const ctype& type, std::span<std::byte> memory,
                                          ref<object> keeper);
// `T[n]` for a `T[]` of `size` bytes. Returns any other type unchanged.
result<type_ref> with_length_for(const ctype& type, std::size_t size);
result<ref<data_object>> copy_memory(const ctype& type, std::span<const std::byte> memory);
result<void> resize(data_object& data, std::size_t size);
result<ref<data_object>> slice(data_object& array, std::size_t first, std::size_t count);
result<ref<data_object>> slice_copy(data_object& array, std::size_t first, std::size_t count,
                                    std::ptrdiff_t step);
result<void> check_span(const data_object& data, const ctype& item);
buffer_description describe_buffer(data_object& data);

// Calls `each` once on every object that the data keeps alive, through any number of pointers.
void visit_reachable(data_object& data, object_visitor each, void* state);

// C may have written pointers into `output`. Pins each candidate that such a pointer points into.
void pin_written_pointers(data_object& output, std::span<region* const> candidates);
// Whether C can write a pointer through a parameter of this type, as through strtol's `char **`.
bool may_receive_pointer(const ctype& parameter) noexcept;
// A view of the object that such an argument points to. Null unless the object can hold pins.
ref<data_object> receiver_of_pointer(const ctype& parameter, const datum& argument);

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
