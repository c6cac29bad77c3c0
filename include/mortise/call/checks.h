// Ready-made checks of what a C function returned, like those written for ctypes' errcheck. Each
// fails with errc::call_failed, and the error's number() is errno, Windows' last error or the
// returned status.
#pragma once

#include <mortise/base/result.h>
#include <mortise/value/datum.h>

namespace MORTISE_NAMESPACE {

using result_check = result<void> (*)(const ctype& type, const datum& returned, int errno_after);

namespace checks {

// A negative number, or `(T)-1` of an unsigned type, means failure, and errno says why.
result<void> negative(const ctype& type, const datum& returned, int errno_after);
// A null pointer means failure, and errno says why.
result<void> null(const ctype& type, const datum& returned, int errno_after);
// Any status but 0 is an error code.
result<void> nonzero(const ctype& type, const datum& returned, int errno_after);
// Windows' own convention: zero, false, a null pointer or INVALID_HANDLE_VALUE means failure, and
// saved_last_error() says why. On other systems errno does.
result<void> last_error(const ctype& type, const datum& returned, int errno_after);
// Windows' HRESULT, signed or not: its top bit means failure.
result<void> hresult(const ctype& type, const datum& returned, int errno_after);

}  // namespace checks
}  // namespace MORTISE_NAMESPACE
