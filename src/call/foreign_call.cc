#include <mortise/call/foreign_call.h>

namespace mortise::detail {

void foreign_call::refuse(error failure) const {
  resume_call(id());
  set_call_error(std::move(failure));
  restore_errno(this_thread);
}

void foreign_call::reenter(thread_block& thread) noexcept {
  const int errno_of_call = thread.saved_errno;
  if (result<void> back = thread.attached->reenter(); !back) [[unlikely]] {
    (void)take_callback_error();  // The attachment's error says more.
    set_call_error(std::move(back).error());
  }
  thread.saved_errno = *thread.errno_address = errno_of_call;
}

}  // namespace mortise::detail
