// The compiled routines behind pointers, casts and buffers, which are the same for every host.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <mortise/data/slot.h>

namespace MORTISE_NAMESPACE {

// What PEP 3118 says of some memory. Pointers are written as unsigned integers, so that numpy,
// which cannot read pointers, reads every format.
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

// C's `release(address)`, to be run once.
struct deleter : object {
  using object::object;
  void (*run)(deleter& self, void* address) = nullptr;
};

// From a pointer, or a cdata of pointer type.
result<pointer_target> pointer_in(const datum& inspected);
// To the data, or to an array's first element, moved on by `offset` bytes.
result<pointer_target> address_of(data_object& data, std::ptrdiff_t offset);
result<pointer_target> advanced(const pointer_target& from, std::ptrdiff_t count);
result<std::ptrdiff_t> distance(const pointer_target& to, const pointer_target& from);
// Views `*from`; with `count`, as an array of that many.
result<ref<data_object>> dereference(const pointer_target& from,
                                     const std::size_t* count = nullptr);
// `count` bounds the memory, in elements, if it is given.
result<pointer_target> adopt(const pointer_target& from, ref<deleter> release,
                             const std::size_t* count);
// As adopt(), but the pointer may have an owner already, which then outlives `release`.
result<pointer_target> guarded(const pointer_target& from, ref<deleter> release);
// That of a pointer from either of those, or null.
deleter* deleter_of(const datum& pointer) noexcept;
result<loaded> cast(const ctype& type, const host_value& from);

// With room for `count` elements in the flexible array that the type is or ends in.
result<ref<data_object>> make_flexible(const ctype& type, std::size_t count);
result<ref<data_object>> make_string(const ctype& unit, std::string_view text,
                                     std::size_t capacity);
result<ref<data_object>> from_buffer(const ctype& type, const host_value& buffer,
                                     std::size_t offset, bool copies);
result<ref<data_object>> from_memory(const ctype& type, std::span<const std::byte> memory,
                                     bool is_writable, ref<object> keeper);
result<ref<data_object>> copy_memory(const ctype& type, std::span<const std::byte> memory);
result<void> resize(data_object& data, std::size_t size);
result<ref<data_object>> slice(data_object& array, std::size_t first, std::size_t count);
result<ref<data_object>> slice_copy(data_object& array, std::size_t first, std::size_t count,
                                    std::ptrdiff_t step);
result<void> check_span(const data_object& data, const ctype& item);
buffer_description describe_buffer(data_object& data);

// Calls `each` once on every object that the data keeps alive, through any number of pointers.
void visit_reachable(data_object& data, object_visitor each, void* state);

// C may have written pointers into `output`. Pins each of `candidates` that one points into.
void pin_written_pointers(data_object& output, std::span<region* const> candidates);

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
