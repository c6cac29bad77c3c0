#include <mortise/base/thread.h>

#include <cerrno>
#include <memory>

namespace mortise {

constinit thread_local detail::thread_block detail::this_thread{};

namespace {

// The block has no destructor, so a thread that has had an error gets this one instead.
struct error_sweeper {
  ~error_sweeper() { (void)take_callback_error(); }
};

}  // namespace

detail::foreign_call::foreign_call(bool keeps_lock) noexcept
    : left_{keeps_lock ? nullptr : std::exchange(this_thread.attached, nullptr)},
      earlier_error_{std::exchange(this_thread.callback_error, nullptr)},
      was_in_call_{std::exchange(this_thread.is_in_checked_call, true)} {
  if (left_ != nullptr) left_->leave();
  errno = this_thread.saved_errno;
}

result<void> detail::foreign_call::come_back() const {
  int* const errno_address = &errno;
  const int captured = *errno_address;
  thread_block& thread = this_thread;
  result<void> outcome;
  if (thread.callback_error != nullptr) outcome = take_callback_error();
  thread.is_in_checked_call = was_in_call_;
  thread.callback_error = earlier_error_;
  if (left_ != nullptr) {
    thread.attached = left_;
    if (result<void> back = left_->reenter(); !back) outcome = std::move(back);
  }
  thread.saved_errno = *errno_address = captured;
  thread.errno_address = errno_address;
  const bool is_undisturbed = thread.attached == nullptr && thread.callback_error == nullptr;
  thread.undisturbed_errno = is_undisturbed ? errno_address : nullptr;
  return outcome;
}

void set_callback_error(error failure) {
  thread_local const error_sweeper sweeper;
  detail::thread_block& thread = detail::this_thread;
  thread.undisturbed_errno = nullptr;
  if (thread.callback_error == nullptr) thread.callback_error = new error{std::move(failure)};
}

result<void> take_callback_error() {
  const std::unique_ptr<error> pending{std::exchange(detail::this_thread.callback_error, nullptr)};
  if (!pending) return {};
  return std::move(*pending);
}

}  // namespace mortise
