// A guard for a wait of the state layer in the middle of someone else's C.
#pragma once

#include <pthread.h>

#include "src/base/kept_errno.h"

namespace mortise::detail {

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

}  // namespace mortise::detail
