// What compiled code calls for the operations that have no opcode. They are its constants, so no
// name that a script binds can get in their way.
#pragma once

#include <mortise/value/value.h>

namespace MORTISE_NAMESPACE::script {

// format(value, specification)
value format_intrinsic();
// For `!r`, `!s` or `!a`.
value conversion_intrinsic(char letter);
// Prints a value at the prompt.
value display_intrinsic();
// Stands for a literal that no integer can hold.
value overflow_intrinsic();

}  // namespace MORTISE_NAMESPACE::script
