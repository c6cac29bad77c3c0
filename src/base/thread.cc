#include <mortise/base/thread.h>

#include <memory>

namespace mortise {

constinit thread_local detail::thread_block detail::this_thread{};

namespace {

// The block has no destructor, so a thread that has had an error gets this one instead.
struct error_sweeper {
  ~error_sweeper() { (void)take_callback_error(); }
};

}  // namespace

void detail::set_call_error(error failure) {
  thread_block& thread = this_thread;
  thread.call_state |= call_flag::is_disturbed;
  if (thread.callback_error == nullptr) thread.callback_error = new error{std::move(failure)};
}

void set_callback_error(error failure) {
  thread_local const error_sweeper sweeper;
  detail::set_call_error(std::move(failure));
}

result<void> take_callback_error() {
  const std::unique_ptr<error> pending{std::exchange(detail::this_thread.callback_error, nullptr)};
  if (!pending) return {};
  return std::move(*pending);
}

}  // namespace mortise
