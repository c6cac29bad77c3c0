// Asks a C compiler whether it agrees with all that was read from some source.
#pragma once

#include <mortise/cdecl.h>

#include <string>

#include "test/support/system.h"

struct checked_counts {
  int types = 0;
  int constants = 0;
  int functions = 0;
  int set_aside = 0;  // of the declarations, not the macros
};

// Compares each type's size and alignment, each field's place, and each constant's value and type.
// `source` is what `read` came from. Fails the test on any difference.
checked_counts check_with_compiler(const mortise::declarations& read, const std::string& source,
                                   const std::string& compiler = is_cross_compiled ? c_compiler
                                                                                   : "gcc");
