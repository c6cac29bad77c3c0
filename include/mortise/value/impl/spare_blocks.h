// A per-thread free list of fixed-size blocks for small objects. Without it, malloc and free would
// be most of the cost of a call that returns a struct or an owned pointer.
#pragma once

#include <cstddef>
#include <new>

#include <mortise/base/platform.h>

namespace MORTISE_NAMESPACE::detail {

inline constexpr std::size_t block_size = 160;

struct spare_blocks {
  struct link {
    link* next;
  };

  link* first;
  // How many more blocks the list accepts; 0 until cleanup at thread exit is arranged.
  unsigned room;
  bool is_enabled;
};

extern constinit MORTISE_DETAIL_PER_THREAD per_thread<spare_blocks> spares;

// The slow path of take_block(). A block may also be freed with operator delete.
void* allocate_block();

MORTISE_ALWAYS_INLINE inline void* take_block() {
  spare_blocks& list = spares();
  spare_blocks::link* const block = list.first;
  if (block == nullptr) [[unlikely]]
    return allocate_block();
  list.first = block->next;
  ++list.room;
  return block;
}

MORTISE_ALWAYS_INLINE inline void recycle_block(void* block) noexcept {
  spare_blocks& list = spares();
  if (list.room == 0) [[unlikely]]
    return ::operator delete(block);
  list.first = ::new (block) spare_blocks::link{list.first};
  --list.room;
}

}  // namespace MORTISE_NAMESPACE::detail
