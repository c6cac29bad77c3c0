// Guards for what the state layer does in the middle of someone else's C.
#pragma once

#include <pthread.h>

#include <cerrno>

namespace mortise::detail {

class kept_errno {
 public:
  kept_errno() noexcept = default;
  kept_errno(const kept_errno&) = delete;
  ~kept_errno() { errno = saved_; }

 private:
  int saved_ = errno;
};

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
