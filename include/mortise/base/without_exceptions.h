// Turns C++ exceptions into errors, where they would otherwise pass through C.
#pragma once

#include <exception>
#include <new>

#include <mortise/base/result.h>

namespace MORTISE_NAMESPACE::detail {

#ifdef __cpp_exceptions
// Converts the current exception to an error; call it inside a catch block. The error's code is
// `otherwise`, unless the exception implies a more specific code. Thread cancellation and other
// languages' exceptions are rethrown.
MORTISE_SLOW_PATH inline error caught_error(errc otherwise) {
  const std::exception_ptr caught = std::current_exception();
  if (!caught) throw;
  try {
    throw;
  } catch (const exception& thrown) {
    return error{thrown.error()}.caused_by(caught);
  } catch (const std::bad_alloc& thrown) {
    return error{errc::out_of_memory, thrown.what()}.caused_by(caught);
  } catch (const std::exception& thrown) {
    return error{otherwise, thrown.what()}.caused_by(caught);
  } catch (...) {
    return error{otherwise, "something was thrown that is no std::exception"}.caused_by(caught);
  }
}
#endif

// Runs `attempt`, which is a user's code, and turns any exception that it throws into an error.
template <class Attempt>
MORTISE_DETAIL_MAY_THROW MORTISE_ALWAYS_INLINE inline auto without_exceptions(Attempt attempt)
    -> decltype(attempt()) {
#ifdef __cpp_exceptions
  try {
    return attempt();
  } catch (...) {
    return caught_error(errc::callback_failed);
  }
#else
  return attempt();
#endif
}

}  // namespace MORTISE_NAMESPACE::detail
