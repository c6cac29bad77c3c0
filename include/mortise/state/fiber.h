// What a thread state keeps apart for each fiber: its frames, recursion depth and stack bounds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <mortise/state/frame.h>

namespace MORTISE_NAMESPACE {

// Holds the state of a fiber that is not running. While the fiber runs, the object holds the state
// of the code that resumed the fiber; see thread_state::swap_fiber(). A fiber may be resumed by any
// thread of the same interpreter.
class fiber_state {
 public:
  // For a fiber that runs on the stack of whichever code resumes it, as a generator does.
  fiber_state() noexcept = default;
  // For a fiber with a stack of its own. Near the end of `stack`, recursion fails with an error.
  explicit fiber_state(std::span<std::byte> stack) noexcept;
  fiber_state(const fiber_state&) = delete;
  fiber_state& operator=(const fiber_state&) = delete;
  // Handles to the frames that are still here report that they have returned.
  ~fiber_state();

  // The innermost frame, or null. A collector follows frame::back() from here.
  frame* running_frame() const noexcept { return top_; }
  std::size_t recursion_depth() const noexcept { return depth_; }

 private:
  friend class detail::thread_core;

  frame* top_ = nullptr;
  const frame* handed_out_frame_ = nullptr;
  ref<detail::frame_record> top_record_;
  std::size_t depth_ = 0;
  std::size_t stack_levels_ = 0;
  std::size_t recovery_depth_ = 0;
  std::uintptr_t stack_end_ = 0;
  std::size_t stack_reserve_ = 0;
  bool has_own_stack_ = false;
  bool is_in_hook_ = false;
};

}  // namespace MORTISE_NAMESPACE
