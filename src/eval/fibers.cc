// Support for fibers. A thread state has one list of frames, but C code may switch between fibers
// that each run bytecode. The list must follow the running fiber, because tracebacks, handled
// exceptions and the recursion depth all depend on the list.
#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {

void call_stack::forget_parking() noexcept {
  parked_top_ = nullptr;
  if (parked_beneath_ != nullptr) std::exchange(parked_beneath_, nullptr)->parked_above_ = nullptr;
  if (parked_above_ != nullptr) std::exchange(parked_above_, nullptr)->parked_beneath_ = nullptr;
}

void call_stack::unpark(activation& innermost) noexcept {
  if (parked_beneath_ != nullptr) parked_beneath_->unpark(*parked_beneath_->parked_top_);
  forget_parking();
  for (activation* next = first_;; next = next->inner) {
    // The frame may still be on the list, if a finaliser switched fibers without the loop noticing.
    thread->pop_heap_frame(*next);
    // Past the recursion limit a frame stays off the list, and the next call fails.
    (void)thread->push_heap_frame(*next);
    if (next == &innermost) return;
  }
}

void call_stack::switch_frames(activation& current) noexcept {
  if (parked_top_ != nullptr) return unpark(current);
  // Frames of another host cannot be put back, so nothing is parked if there is one.
  for (frame* next = thread->running_frame(); next != &current; next = next->back()) {
    if (next == nullptr || activation::from(next) == nullptr) return;
  }
  for (call_stack* above = nullptr; thread->running_frame() != &current;) {
    auto& top = static_cast<activation&>(*thread->running_frame());
    if (top.stack != above) {
      top.stack->forget_parking();
      top.stack->parked_top_ = &top;
      top.stack->parked_above_ = above;
      if (above != nullptr) above->parked_beneath_ = top.stack;
      above = top.stack;
    }
    thread->pop_heap_frame(top);
  }
}

}  // namespace MORTISE_NAMESPACE::eval
