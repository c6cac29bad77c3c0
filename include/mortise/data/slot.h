// Finding one part of C data: a field, an element, or what a pointer points to.
//
// These functions are the inline fast path, and build no error messages. When one returns false,
// call select() or locate(), which handle the remaining cases and report errors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <mortise/data/field_hints.h>
#include <mortise/data/storage.h>
#include <mortise/types/builder.h>

namespace MORTISE_NAMESPACE::detail {

// Whether the member is a trailing array of at most one element, in memory that C may have made
// larger than the struct. Before C99, that was how a struct got a flexible array.
bool is_open_ended(const data_object& root, const ctype& record, const field_info& member) noexcept;

void fill_cache(field_cache& cache, const ctype& record, std::string_view name) noexcept;

// These two change the slot in place. A copy of a slot that was just written, member by member,
// stalls the processor.

MORTISE_ALWAYS_INLINE inline void move_to_member(slot& place, const field_info& member) noexcept {
  const ctype& record = *std::exchange(place.type, member.type);
  const std::size_t record_size = std::exchange(place.size, member.bit_width / 8);
  place.address += member.offset();
  place.is_read_only |= member.type->is_const();
  if (member.is_bit_field) [[unlikely]] {
    place.bit_shift = static_cast<std::uint8_t>(member.bit_offset % 8);
    place.bit_width = static_cast<std::uint8_t>(member.bit_width);
  } else if (rarely(member.type->kind() >= type_kind::array)) {
    std::size_t offset = 0;
    if (!member.type->is_complete() ||
        (record_size > record.size() && member.bit_end() == 8 * record.size() &&
         flexible_part(*member.type, offset) != nullptr))
      place.size = record_size - member.offset();
    place.is_open_ended = member.type->length() <= 1 && is_open_ended(*place.root, record, member);
  }
}

MORTISE_ALWAYS_INLINE inline void move_into_array(slot& place, std::size_t index) noexcept {
  place.type = data_of(place.type->canonical()).element;
  place.size = place.type->size();
  place.is_open_ended = false;
  place.address += index * place.size;
  place.is_read_only |= place.type->is_const();
}

MORTISE_ALWAYS_INLINE inline slot member_slot(slot record, const field_info& member) noexcept {
  move_to_member(record, member);
  return record;
}

MORTISE_ALWAYS_INLINE inline slot element_slot(slot array, std::size_t index) noexcept {
  move_into_array(array, index);
  return array;
}

MORTISE_ALWAYS_INLINE inline std::size_t element_count(const slot& array) noexcept {
  const ctype& type = *array.type;
  if (!type.has_elements()) return 0;
  if (type.is_complete() || type.element().size() == 0) [[likely]]
    return type.length();
  return array.size / type.element().size();
}

// Returns the field, or null if it has no hint yet.
MORTISE_ALWAYS_INLINE inline const field_info* named_field(const ctype& record,
                                                           const selector& name) noexcept {
  field_cache* const cache = name.cache();
  if (cache == nullptr) return hinted_field(record, name.path());
  if (rarely(cache->type_key != lookup_key(record))) fill_cache(*cache, record, name.path());
  return cache->field;
}

// Moves `place` to the selected part. Returns false for the cases that need select(): dotted paths,
// names with no hint yet, and handles of another type.
MORTISE_ALWAYS_INLINE inline bool move_to_part(slot& place, const selector& part) noexcept {
  if (part.is_index()) {
    if (part.index() < 0 || part.index() >= element_count(place)) return false;
    move_into_array(place, static_cast<std::size_t>(part.index()));
    return true;
  }
  const field_handle* const handle = part.handle();
  const field_info* const member = handle == nullptr ? named_field(*place.type, part)
                                   : &handle->record() == place.type ? &handle->field()
                                                                     : nullptr;
  if (member == nullptr) return false;
  move_to_member(place, *member);
  place.is_read_only |= handle != nullptr && handle->is_const();
  return true;
}

result<slot> select(const slot& within, const selector& part);

// The single root shared by all memory with no known owner or bounds. It is freed only when a
// plug-in that contains the library is unloaded.
data_object& make_unknown_root();
extern constinit std::atomic<data_object*> only_unknown_root;
inline data_object& unknown_root() {
  data_object* const root = only_unknown_root.load(std::memory_order_acquire);
  return usually(root != nullptr) ? *root : make_unknown_root();
}

// Returns `owner` if it is a guard, the view that guarded() makes to hold a deleter. Otherwise
// null.
inline region* as_guard(region* owner) noexcept {
  return owner != nullptr && owner->is_cdata && static_cast<data_object*>(owner)->root != owner
             ? owner
             : nullptr;
}

// A slot for all the memory from the pointer to the end of `root`. The size is SIZE_MAX if the root
// has no bounds.
MORTISE_ALWAYS_INLINE inline slot memory_from_pointer(const datum::pointer_data& pointer,
                                                      data_object& root) noexcept {
  const ctype& pointee = pointer.type->element();
  auto* const address = static_cast<unsigned char*>(pointer.address);
  return {.root = &root,
          .type = &pointee,
          .address = address,
          .size = root.has_bounds ? static_cast<std::size_t>(root.address + root.size - address)
                                  : SIZE_MAX,
          .is_read_only = pointee.is_const() || root.is_read_only,
          .guard = as_guard(pointer.owner)};
}

// Moves a slot from memory_from_pointer() to the element at `index`. If the bounds are known, a
// struct's slot keeps the rest of the memory, since the struct may end in a flexible array.
MORTISE_ALWAYS_INLINE inline bool move_to_element(slot& memory, int128 index) noexcept {
  const std::size_t size = memory.type->size();
  const bool has_bounds = memory.size != SIZE_MAX;
  const std::ptrdiff_t lowest = has_bounds ? memory.root->address - memory.address : -PTRDIFF_MAX;
  const std::ptrdiff_t end = has_bounds ? static_cast<std::ptrdiff_t>(memory.size) : PTRDIFF_MAX;
  std::ptrdiff_t offset = 0;
  if (!memory.type->is_complete() || index != static_cast<std::ptrdiff_t>(index) ||
      __builtin_mul_overflow(static_cast<std::ptrdiff_t>(index), static_cast<std::ptrdiff_t>(size),
                             &offset) ||
      offset < lowest || offset > end - static_cast<std::ptrdiff_t>(size))
    return false;
  memory.address = reinterpret_cast<unsigned char*>(
      reinterpret_cast<std::uintptr_t>(memory.address) + static_cast<std::uintptr_t>(offset));
  memory.size =
      has_bounds && memory.type->is_record() ? static_cast<std::size_t>(end - offset) : size;
  return true;
}

// Shrinks a slot from move_to_element() to its type's size, unless the type is flexible.
inline void trim_unless_flexible(slot& element) noexcept {
  std::size_t offset = 0;
  if (element.size != element.type->size() && flexible_part(*element.type, offset) == nullptr)
    element.size = element.type->size();
}

// Finds `pointer[part]` or `pointer->part`. Returns false for a pointer into text, which needs
// locate().
MORTISE_ALWAYS_INLINE inline bool find_through_pointer(const datum::pointer_data& pointer,
                                                       const selector& part, slot& found) {
  if (pointer.address == nullptr || (pointer.owner != nullptr && !pointer.owner->is_cdata))
    return false;
  found = memory_from_pointer(
      pointer, pointer.owner == nullptr ? unknown_root()
                                        : *whole(*static_cast<data_object*>(pointer.owner)).root);
  if (!move_to_element(found, part.is_index() ? part.index() : 0)) return false;
  if (!part.is_index()) return move_to_part(found, part);
  if (found.type->is_record()) trim_unless_flexible(found);
  return true;
}

// A slot for a host's buffer. Its root may be a stand-in, so use the slot only for what needs no
// pin.
MORTISE_ALWAYS_INLINE inline slot whole(const datum::buffer_data& buffer) {
  return {buffer.root != nullptr ? static_cast<data_object*>(buffer.root) : &unknown_root(),
          buffer.type, static_cast<unsigned char*>(buffer.address), buffer.size,
          buffer.type->is_const()};
}

// The same for a value that is a pointer, a cdata or a buffer. `View` is a view of the value; see
// words.h.
template <class View>
MORTISE_ALWAYS_INLINE inline bool find_part(const View& of, const selector& part, slot& found) {
  if (datum::pointer_data pointer{}; of.is_pointer(pointer))
    return find_through_pointer(pointer, part, found);
  if (datum::buffer_data buffer{}; of.is_buffer(buffer)) {
    found = whole(buffer);
  } else if (typed_region* data = nullptr; of.is_data(data)) {
    found = whole(static_cast<data_object&>(*data));
  } else {
    return false;
  }
  return move_to_part(found, part);
}

}  // namespace MORTISE_NAMESPACE::detail
