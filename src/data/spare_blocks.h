// Each thread keeps a few blocks of one size from the small data that it destroyed, since malloc
// and free would be most of the cost of a call that returns a struct.
#pragma once

#include <cstddef>
#include <new>

namespace mortise::detail {

struct spare_blocks {
  struct link {
    link* next;
  };

  link* first;
  unsigned room;  // 0 until the thread's exit is sure to free them
  bool is_open;
};

extern constinit thread_local spare_blocks spares;

// `size` is the same in every call. The block may also go to operator delete.
void* allocate_block(std::size_t size);

[[gnu::always_inline]] inline void* take_block(std::size_t size) {
  spare_blocks& kept = spares;
  spare_blocks::link* const block = kept.first;
  if (block == nullptr) [[unlikely]]
    return allocate_block(size);
  kept.first = block->next;
  ++kept.room;
  return block;
}

[[gnu::always_inline]] inline void give_back_block(void* block) noexcept {
  spare_blocks& kept = spares;
  if (kept.room == 0) [[unlikely]]
    return ::operator delete(block);
  kept.first = ::new (block) spare_blocks::link{kept.first};
  --kept.room;
}

}  // namespace mortise::detail
