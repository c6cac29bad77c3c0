// The calling thread's real stack: how much is left, and which places on it are still in use.
//
// A *position* is a value of the stack pointer. A callee's position is lower than its caller's.
#pragma once

#include <cstddef>
#include <cstdint>

#include <mortise/base/thread.h>

namespace MORTISE_NAMESPACE::detail {

// The position of the function that this is inlined into. It is a multiple of 8.
MORTISE_ALWAYS_INLINE inline std::uintptr_t stack_position() noexcept {
  std::uintptr_t position = 0;
  // The built-in would cost a frame pointer. The second x86 form is for -masm=intel.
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

// Whether fewer than `bytes` are left. Never, on a stack that is not the thread's own, such as a
// coroutine's.
MORTISE_ALWAYS_INLINE inline bool stack_is_below(std::uintptr_t end, std::size_t bytes) noexcept {
  return stack_position() - end < bytes;
}

MORTISE_ALWAYS_INLINE inline bool stack_is_exhausted(const thread_block& thread) noexcept {
  return stack_is_below(thread.stack_end, thread.stack_reserve);
}

// Any stack that runs Mortise has this much room left, so two positions that lie closer together
// are on one stack.
inline constexpr std::size_t least_stack_room = 8192;

inline bool is_on_own_stack(std::uintptr_t position) noexcept {
  return position >= this_thread.stack_end && position < this_thread.stack_top;
}

// The part of the running stack that lies beneath a function. A function that began there and has
// not ended was abandoned by a longjmp. Anywhere else it may belong to a fiber that will go on.
class free_stack {
 public:
  // `position` is that of a function that is running, and not suspended in a fiber.
  explicit free_stack(std::uintptr_t position) noexcept : top_{position}, lowest_{position} {}

  // It knows more if it is asked about higher positions first.
  bool contains(std::uintptr_t position) noexcept;

 private:
  std::uintptr_t top_;
  std::uintptr_t lowest_;  // that is known to be on this stack
  bool has_walked_ = false;
};

enum class ancestry : std::uint8_t {
  caller,       // an exception would reach it
  other_stack,  // it belongs to another fiber
  unknown,
};

// Whether the function at `position`, which is higher, is among the callers of the running one.
// It unwinds the stack to see, so it takes microseconds.
ancestry ancestry_of(std::uintptr_t position) noexcept;

// For a [[gnu::destructor]] function: whether its shared object is being unloaded, and the process
// goes on. A static object's destructor has callers that cannot be unwound.
bool is_inside_dlclose() noexcept;

}  // namespace MORTISE_NAMESPACE::detail
