// A guard for the state layer's blocking waits, which may happen in the middle of foreign C code.
#pragma once

#include <pthread.h>

#include <mortise/base/impl/errno_guard.h>

namespace MORTISE_NAMESPACE::detail {

// Disables thread cancellation and preserves errno. A cancelled thread would unwind while other
// threads could still see its entry in a wait queue.
class uncancellable_wait {
 public:
  uncancellable_wait() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  uncancellable_wait(const uncancellable_wait&) = delete;
  ~uncancellable_wait() { pthread_setcancelstate(cancel_state_, nullptr); }

 private:
  errno_guard errno_;
  int cancel_state_ = 0;
};

}  // namespace MORTISE_NAMESPACE::detail
