// A guard for the state layer's blocking waits, which may happen in the middle of foreign C code.
#pragma once

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/system.h>

namespace MORTISE_NAMESPACE::detail {

// Disables thread cancellation and preserves errno. A cancelled thread would unwind while other
// threads could still see its entry in a wait queue.
class uncancellable_wait {
 public:
  uncancellable_wait() noexcept = default;
  uncancellable_wait(const uncancellable_wait&) = delete;
  ~uncancellable_wait() { os::restore_cancellation(cancel_state_); }

 private:
  errno_guard errno_;
  int cancel_state_ = os::disable_cancellation();
};

}  // namespace MORTISE_NAMESPACE::detail
