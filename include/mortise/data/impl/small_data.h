// Data whose storage shares one allocation with its object.
#pragma once

#include <mortise/data/storage.h>
#include <mortise/types/layout.h>
#include <mortise/value/impl/spare_blocks.h>

namespace MORTISE_NAMESPACE::detail {

inline constexpr std::size_t heap_alignment = alignof(std::max_align_t);
inline constexpr std::size_t inline_offset = round_up(sizeof(data_object), heap_alignment);
inline constexpr std::size_t largest_inline = 256;
// Storage up to this size is allocated from the thread's reusable blocks.
inline constexpr std::size_t largest_in_block = 32;
static_assert(inline_offset + largest_in_block == block_size);

extern const typed_region::operations_table data_operations;

// `type` must have passed check_can_exist().
inline bool is_small(const ctype& type) noexcept {
  return type.size() <= largest_inline && type.alignment() <= heap_alignment;
}

// `memory` has room for the object and for `size` bytes after it, which the caller zeroes.
MORTISE_ALWAYS_INLINE inline data_object* place_data(void* memory, const ctype& type,
                                                     std::size_t size) {
  auto* const made = ::new (memory) data_object{data_operations, type};
  made->address = static_cast<unsigned char*>(memory) + inline_offset;
  made->size = size;
  return made;
}

ref<data_object> make_data_beyond_block(const ctype& type, std::size_t size);

// make_data() without its checks. `size` must be at most largest_inline, and the type's alignment
// at most heap_alignment.
MORTISE_ALWAYS_INLINE inline ref<data_object> make_small_data(const ctype& type, std::size_t size) {
  if (size > largest_in_block) [[unlikely]]
    return make_data_beyond_block(type, size);
  data_object* const made = place_data(take_block(), type, size);
  made->is_block = true;
  std::memset(made->address, 0, largest_in_block);
  return ref<data_object>::adopt(made);
}

}  // namespace MORTISE_NAMESPACE::detail
