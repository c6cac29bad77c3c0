// Counts the bytes in the large blocks that values own, across the whole process. If a collector
// counted only objects, a few uncollected cycles could hold any amount of memory.
#pragma once

#include <atomic>
#include <cstddef>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

inline constinit std::atomic<std::size_t> bytes_in_large_blocks{0};

// Call this when a block is allocated, resized or freed. Either size may be 0.
inline void count_large_block(std::size_t old_size, std::size_t new_size) noexcept {
  constexpr std::size_t large = 1024;
  if (old_size < large && new_size < large) [[likely]]
    return;
  bytes_in_large_blocks.fetch_add(
      (new_size < large ? 0 : new_size) - (old_size < large ? 0 : old_size),
      std::memory_order_relaxed);
}

}  // namespace MORTISE_NAMESPACE::detail
