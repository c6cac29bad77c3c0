// How near the calling thread is to the end of its real stack.
#pragma once

#include <cstddef>
#include <cstdint>

#include <mortise/base/thread.h>

namespace mortise::detail {

// Fills in the thread block's stack_end and stack_reserve, once for each thread.
void measure_stack() noexcept;

// Whether fewer than `bytes` are left. Never, on a stack that is not the thread's own, such as a
// coroutine's.
[[gnu::always_inline]] inline bool stack_is_below(std::uintptr_t end, std::size_t bytes) noexcept {
  std::uintptr_t position = 0;
#ifdef __x86_64__
  // The built-in would cost a frame pointer. The second form is for -masm=intel.
  asm volatile("mov {%%rsp, %0|%0, rsp}" : "=r"(position));
#else
  position = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
#endif
  return position - end < bytes;
}

[[gnu::always_inline]] inline bool stack_is_exhausted(const thread_block& thread) noexcept {
  return stack_is_below(thread.stack_end, thread.stack_reserve);
}

}  // namespace mortise::detail
