// Reads a word of the command line as an argument of a C function. Both throw mortise::exception.
#pragma once

#include <mortise/mortise.h>

#include <string>

namespace MORTISE_NAMESPACE::cli {

value read_argument(const ctype& parameter, const std::string& word, const declarations& known);

// Where no parameter gives a type: a number, null, or else text.
value read_extra_argument(const std::string& word, const declarations& known);

// For an extra argument that a format says how to take.
value read_formatted(const conversion& wanted, const std::string& word, const declarations& known);

}  // namespace MORTISE_NAMESPACE::cli
