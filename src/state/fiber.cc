// Switching a thread state between fibers.
#include <algorithm>

#include "src/state/core.h"

namespace MORTISE_NAMESPACE {

fiber_state::fiber_state(std::span<std::byte> stack) noexcept
    : stack_end_{reinterpret_cast<std::uintptr_t>(stack.data())},
      stack_reserve_{detail::reserve_for_stack(stack.size())},
      has_own_stack_{true} {}

fiber_state::~fiber_state() {
  for (detail::frame_record* next = top_record_.get(); next != nullptr; next = next->back.get())
    next->running = nullptr;
}

std::size_t detail::stack_margin() noexcept {
  // The stack that the handler of a recursion error may use.
  constexpr std::size_t max_stack_headroom = std::size_t{64} << 10;
  return this_thread().stack_reserve +
         std::min(this_thread().stack_reserve / 2, max_stack_headroom);
}

void detail::thread_core::swap_fiber(fiber_state& other) noexcept {
  std::swap(top_, other.top_);
  std::swap(handed_out_frame_, other.handed_out_frame_);
  std::swap(top_record_, other.top_record_);
  std::swap(depth_, other.depth_);
  std::swap(stack_levels_, other.stack_levels_);
  std::swap(recovery_depth_, other.recovery_depth_);
  std::swap(is_in_hook_, other.is_in_hook_);
  if (!other.has_own_stack_) return;
  std::swap(this_thread().running_stack_end, other.stack_end_);
  std::swap(this_thread().stack_reserve, other.stack_reserve_);
  stack_end_ = this_thread().running_stack_end;
  stack_margin_ = stack_margin();
}

}  // namespace MORTISE_NAMESPACE
