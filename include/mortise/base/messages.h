// Making errors and passing them on, for the code of a host's adapter.
//
// MORTISE_TRY(expression) returns the error of a failed result from the enclosing function.
// MORTISE_TRY_LET(name, expression) also declares `name` as the result's value.
#pragma once

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE::messages {

using detail::concat;      // joins strings, characters and integers
using detail::counted;     // "1 byte", "2 bytes"
using detail::fail;        // an error from a code and the parts of a message
using detail::first_line;  // of a message

}  // namespace MORTISE_NAMESPACE::messages
