// What the calling thread's checked calls are doing.
#pragma once

#include <mortise/value/loans.h>

namespace MORTISE_NAMESPACE {

// Whether a checked call encloses the running code, and so would return a callback's error.
inline bool has_enclosing_call() noexcept { return detail::enclosing_call() != nullptr; }

struct call_status {
  bool is_in_call;   // The thread is inside a checked call,
  bool is_attached;  // which it made from inside an attachment,
  bool has_failed;   // and which will return a callback's error.
};

// Async-signal-safe.
inline call_status current_call_status() noexcept {
  const detail::thread_block& thread = detail::this_thread();
  return {thread.call_state > detail::call_flag::all,
          thread.attached != nullptr || thread.left_attachment != nullptr,
          detail::current_call_has_failed(thread)};
}

}  // namespace MORTISE_NAMESPACE
