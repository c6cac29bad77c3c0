// Ready-made tests of what a C function returned, as ctypes' errcheck makes them.
// Each fails with errc::call_failed, whose number() is errno or the status.
#pragma once

#include <mortise/base/result.h>
#include <mortise/value/datum.h>

namespace MORTISE_NAMESPACE {

using result_check = result<void> (*)(const ctype& type, const datum& returned, int errno_after);

namespace checks {

// A negative number means failure, and errno says why. So does an unsigned type's `(T)-1`.
result<void> negative(const ctype& type, const datum& returned, int errno_after);
// Likewise a null pointer.
result<void> null(const ctype& type, const datum& returned, int errno_after);
// Any status but 0 is an error code.
result<void> nonzero(const ctype& type, const datum& returned, int errno_after);
// Windows' HRESULT, signed or not: its top bit means failure.
result<void> hresult(const ctype& type, const datum& returned, int errno_after);

}  // namespace checks
}  // namespace MORTISE_NAMESPACE
