// Helpers for raising and matching exceptions in the library's own code.
#pragma once

#include <mortise/base/impl/failure.h>
#include <mortise/base/stack.h>
#include <mortise/eval/exceptions.h>

namespace MORTISE_NAMESPACE::eval {

using enum exception_class;
using mortise::detail::concat;

template <class... Parts>
MORTISE_SLOW_PATH error fail(exception_class kind, const Parts&... parts) {
  return raise(kind, mortise::detail::join_message({parts...}));
}

// For a failure to reach a field or an element of C data, which Python reports with other classes.
error as_error_about_part(error failure);

MORTISE_COLD inline error out_of_memory() { return raise(MemoryError, {}); }

// For functions that recurse through data.
inline result<void> check_stack() {
  if (!mortise::detail::stack_is_exhausted(mortise::detail::this_thread())) [[likely]]
    return {};
  return raise(RecursionError, "the data is nested too deep for the stack");
}

// The class and message, such as "ValueError: no good".
std::string summary(const exception& of);
// Implements a call of an exception class.
result<value> construct_exception(runtime& in, exception_class kind,
                                  const call_arguments& arguments);
// Returns `raised` if it is an exception, or a new instance if it is an exception class.
result<value> instance_of(runtime& in, const value& raised);
// `wanted` is a class, or a tuple of them.
result<bool> matches(const value& raised, const value& wanted);

}  // namespace MORTISE_NAMESPACE::eval
