// Each thread keeps a few blocks of one size from the small objects that it destroyed, since malloc
// and free would be most of the cost of a call that returns a struct or an owned pointer.
#pragma once

#include <cstddef>
#include <new>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

inline constexpr std::size_t block_size = 160;

struct spare_blocks {
  struct link {
    link* next;
  };

  link* first;
  unsigned room;  // 0 until the thread's exit is sure to free them
  bool is_open;
};

extern constinit thread_local spare_blocks spares;

// The block may also go to operator delete.
void* allocate_block();

MORTISE_ALWAYS_INLINE inline void* take_block() {
  spare_blocks& kept = spares;
  spare_blocks::link* const block = kept.first;
  if (block == nullptr) [[unlikely]]
    return allocate_block();
  kept.first = block->next;
  ++kept.room;
  return block;
}

MORTISE_ALWAYS_INLINE inline void give_back_block(void* block) noexcept {
  spare_blocks& kept = spares;
  if (kept.room == 0) [[unlikely]]
    return ::operator delete(block);
  kept.first = ::new (block) spare_blocks::link{kept.first};
  --kept.room;
}

}  // namespace MORTISE_NAMESPACE::detail
