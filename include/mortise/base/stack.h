// The calling thread's machine stack: how much is left, and which parts are still in use.
//
// A *position* is a value of the stack pointer. A callee's position is lower than its caller's.
#pragma once

#include <cstddef>
#include <cstdint>

#include <mortise/base/thread.h>

namespace MORTISE_NAMESPACE::detail {

// The position of the function into which this one is inlined. Always a multiple of 8.
MORTISE_IN_CALLERS_FRAME inline std::uintptr_t stack_position() noexcept {
  std::uintptr_t position = 0;
  // __builtin_frame_address would force a frame pointer. The x86 form after `|` is for -masm=intel.
#if defined(__x86_64__)
  asm volatile("mov {%%rsp, %0|%0, rsp}" : "=r"(position));
#elif defined(__aarch64__)
  asm volatile("mov %0, sp" : "=r"(position));
#else
  position = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
#endif
  return position;
}

// Fills in the thread block's stack bounds and reserve, once for each thread. It may allocate.
void measure_stack() noexcept;
// How much of a stack of `size` bytes is kept free, for reporting that the stack is used up.
std::size_t reserve_for_stack(std::size_t size) noexcept;

// Whether fewer than `bytes` are left above `end`, the stack's lowest address. Always false on
// another stack, such as a coroutine's.
MORTISE_ALWAYS_INLINE inline bool stack_is_below(std::uintptr_t end, std::size_t bytes) noexcept {
  return stack_position() - end < bytes;
}

MORTISE_ALWAYS_INLINE inline bool stack_is_exhausted(const thread_block& thread) noexcept {
  return stack_is_below(thread.running_stack_end, thread.stack_reserve);
}

// Mortise assumes that any stack it runs on has this many bytes left. So two positions that are
// closer together than this must be on the same stack.
// ASan makes frames several times as large.
inline constexpr std::size_t min_stack_room = MORTISE_DETAIL_HAS_ASAN ? 32768 : 8192;

inline bool is_on_own_stack(std::uintptr_t position) noexcept {
  return position >= this_thread().stack_end && position < this_thread().stack_top;
}

// The unused part of the current stack, below a running function. A function that began in this
// part and never ended was abandoned by a longjmp. An unfinished function anywhere else may belong
// to a suspended fiber that will resume.
class unused_stack_range {
 public:
  // `position` must belong to a function that is running, not suspended in a fiber.
  explicit unused_stack_range(std::uintptr_t position) noexcept
      : top_{position}, lowest_{position} {}

  // Ask about higher positions first: each position found helps to recognise those below it.
  bool contains(std::uintptr_t position) noexcept;

 private:
  std::uintptr_t top_;
  std::uintptr_t lowest_;  // the lowest position that is known to be on this stack
  bool has_walked_ = false;
};

enum class ancestry : std::uint8_t {
  caller,       // an exception thrown here would unwind to the function
  other_stack,  // the function belongs to another fiber
  unknown,
};

// Whether the function at `position` is among the callers of the running function. `position` must
// be higher than the current position. This walks the stack, so it takes microseconds.
ancestry ancestry_of(std::uintptr_t position) noexcept;

// Whether `function` is among the callers of the running function. This walks the stack too.
bool is_called_by(const void* function) noexcept;

}  // namespace MORTISE_NAMESPACE::detail
