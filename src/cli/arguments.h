// Reads a word of the command line as an argument of a C function. All throw mortise::exception.
#pragma once

#include <mortise/mortise.h>

#include <string>

namespace MORTISE_NAMESPACE::cli {

value read_argument(const ctype& parameter, const std::string& word, const declarations& known);

// Whether the type is a pointer to characters, bytes or void.
bool takes_text(const ctype& type);
// Whether read_argument() takes the word as JSON for what the parameter points to.
bool is_json_for_pointee(const ctype& parameter, const std::string& word);

// Where no parameter gives a type: a number, null, or else text.
value read_extra_argument(const std::string& word, const declarations& known);

// A constant expression with its C type, null, or else text that could not be meant as either.
value read_macro_argument(const std::string& word, const declarations& known);

// Text, which is copied to a buffer if C may write to it. `parameter` may be null.
value read_text(const ctype* parameter, const std::string& text);

// For an extra argument that a format says how to take.
value read_formatted(const conversion& wanted, const std::string& word, const declarations& known);

}  // namespace MORTISE_NAMESPACE::cli
