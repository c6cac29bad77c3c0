// Measures the thread's stack, and walks it to tell callers from abandoned functions and fibers.
#pragma once

#include <mortise/base/stack.h>

#include <unwind.h>

#include <algorithm>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/system.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

enum class walk_outcome : std::uint8_t { goal, thread_start, fiber_start, unknown_code };

struct stack_walk {
  std::uintptr_t goal_position = UINTPTR_MAX;
  std::uintptr_t goal_function = UINTPTR_MAX;
  std::uintptr_t last_position = 0;
  std::uintptr_t fiber_return = os::fiber_return_address();
  walk_outcome end = walk_outcome::unknown_code;
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* state) {
  stack_walk& walk = *static_cast<stack_walk*>(state);
  const std::uintptr_t code = _Unwind_GetIP(frame);
  const std::uintptr_t position = _Unwind_GetCFA(frame);
  if (code == 0) {
    walk.end = walk_outcome::thread_start;
  } else if (position >= walk.goal_position ||
             _Unwind_GetRegionStart(frame) == walk.goal_function) {
    walk.end = walk_outcome::goal;
  } else if (position < walk.last_position || code == walk.fiber_return) {
    walk.end = walk_outcome::fiber_start;
  }
  walk.last_position = position;
  return walk.end == walk_outcome::unknown_code ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// Walks only the thread's own stack, because a fiber library may leave an invalid return address at
// the start of its stacks, which the unwinder would follow. The walk can still reach the start of a
// fiber, since a ucontext's stack may be an array on the thread's own stack.
walk_outcome walk_stack(stack_walk walk) {
  if (!is_on_own_stack(stack_position())) return walk_outcome::unknown_code;
  const errno_guard guard;
  _Unwind_Backtrace(&visit_frame, &walk);
  return walk.end;
}

}  // namespace

std::size_t reserve_for_stack(std::size_t size) noexcept {
  // The reserve must suffice to create and throw an error, and for C code that runs between two
  // checks of the stack.
  constexpr std::size_t min_reserve = std::size_t{16} << 10;
  constexpr std::size_t max_reserve = std::size_t{256} << 10;
  return std::min(std::clamp(size / 4, min_reserve, max_reserve), size / 2);
}

void measure_stack() noexcept {
  if (this_thread().stack_top != 0) return;
  const errno_guard guard;
  const auto [lowest, size] = os::own_stack();
  this_thread().stack_end = lowest;
  this_thread().running_stack_end = this_thread().stack_end;
  this_thread().stack_top = this_thread().stack_end + std::max<std::size_t>(size, 1);
  this_thread().stack_reserve = reserve_for_stack(size);
}

bool unused_stack_range::contains(std::uintptr_t position) noexcept {
  if (position > top_) return false;
  // A position close below `lowest_` is on the same stack. Below a function that is known to be
  // abandoned, twice the gap is accepted, because a handler's frames can be large. A neighbouring
  // fiber is then mistaken for this stack only if the fiber's stack is tiny.
  if (position + (lowest_ == top_ ? 1 : 2) * min_stack_room >= lowest_) {
    lowest_ = std::min(lowest_, position);
    return true;
  }
  measure_stack();
  if (!is_on_own_stack(position) || std::exchange(has_walked_, true) ||
      walk_stack({}) != walk_outcome::thread_start)
    return false;
  lowest_ = this_thread().stack_end + min_stack_room;
  return true;
}

ancestry ancestry_of(std::uintptr_t position) noexcept {
  measure_stack();
  if (is_on_own_stack(position) != is_on_own_stack(stack_position())) return ancestry::other_stack;
  const walk_outcome end = walk_stack({.goal_position = position});
  return end == walk_outcome::goal           ? ancestry::caller
         : end == walk_outcome::unknown_code ? ancestry::unknown
                                             : ancestry::other_stack;
}

bool is_called_by(const void* function) noexcept {
  measure_stack();
  return walk_stack({.goal_function = reinterpret_cast<std::uintptr_t>(function)}) ==
         walk_outcome::goal;
}

}  // namespace MORTISE_NAMESPACE::detail
