// The failure paths of foreign_call: a refused call, and an exception thrown by the callee.
#pragma once

#include <mortise/call/foreign_call.h>

#include <mortise/base/impl/errno_guard.h>

namespace MORTISE_NAMESPACE::detail {

MORTISE_NOINLINE void foreign_call::refuse(error failure) const {
  fail_call(id(), std::move(failure));
  // return_from_c() will save errno, and a refused call must leave saved_errno() unchanged.
  restore_errors(this_thread());
}

MORTISE_NOINLINE void fail_with_exception(call_id call, const object* function, error thrown) {
  const errno_guard guard;
  if (thrown.code() == errc::exception) thrown = std::move(thrown).prefixed("threw an exception: ");
  fail_call(call, with_name_of(function, std::move(thrown)));
}

void call_catching([[maybe_unused]] call_id call, [[maybe_unused]] const object* function,
                   void (*enter)(void*), void* state) {
#ifdef __cpp_exceptions
  foreign_call{call}.catching(function, [=] { return enter(state), true; });
#else
  enter(state);
#endif
}

}  // namespace MORTISE_NAMESPACE::detail
