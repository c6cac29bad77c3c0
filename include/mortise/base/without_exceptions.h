// For a user's code that C or the compiled core calls, since neither can be unwound.
#pragma once

#include <exception>

#include <mortise/base/result.h>

namespace mortise::detail {

// Runs `attempt`, and turns what it throws into an error.
template <class Attempt>
MORTISE_DETAIL_MAY_THROW [[gnu::always_inline]] inline auto without_exceptions(Attempt attempt)
    -> decltype(attempt()) {
#ifdef __cpp_exceptions
  try {
    return attempt();
  } catch (const exception& thrown) {
    return thrown.error();
  } catch (const std::exception& thrown) {
    return error{errc::callback_failed, thrown.what()};
  } catch (...) {
    if (!std::current_exception()) throw;  // pthread_exit unwinds like this, and must go on.
    return error{errc::callback_failed, "a callback threw something that is no std::exception"};
  }
#else
  return attempt();
#endif
}

}  // namespace mortise::detail
