// Reference counts. They are atomic, but with glibc they use no locked instruction until the
// process has started a second thread.
#pragma once

#include <atomic>

#include <mortise/base/platform.h>

namespace MORTISE_NAMESPACE::detail {

template <class Count>
MORTISE_ALWAYS_INLINE inline void count_up(std::atomic<Count>& count) noexcept {
  if (MORTISE_DETAIL_IS_SINGLE_THREADED) {
    count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  } else {
    count.fetch_add(1, std::memory_order_relaxed);
  }
}

// Returns true if the count has reached 0.
template <class Count>
MORTISE_ALWAYS_INLINE inline bool count_down(std::atomic<Count>& count) noexcept {
  if (!MORTISE_DETAIL_IS_SINGLE_THREADED) return count.fetch_sub(1, std::memory_order_acq_rel) == 1;
  const Count remaining = count.load(std::memory_order_relaxed) - 1;
  count.store(remaining, std::memory_order_relaxed);
  return remaining == 0;
}

}  // namespace MORTISE_NAMESPACE::detail
