// A guard for a wait of the state layer in the middle of someone else's C.
#pragma once

#include <pthread.h>

#include <mortise/base/impl/kept_errno.h>

namespace MORTISE_NAMESPACE::detail {

// A cancelled thread must not unwind out of a queue that others still see it in.
class undisturbed_wait {
 public:
  undisturbed_wait() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  undisturbed_wait(const undisturbed_wait&) = delete;
  ~undisturbed_wait() { pthread_setcancelstate(cancel_state_, nullptr); }

 private:
  kept_errno errno_;
  int cancel_state_ = 0;
};

}  // namespace MORTISE_NAMESPACE::detail
