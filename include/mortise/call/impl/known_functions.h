// Built-in knowledge of some C library functions, such as which take a format string. Hand-written
// declarations lack the attributes that say so, and so do declarations of compiler built-ins.
#pragma once

#include <string_view>

#include <mortise/base/result.h>
#include <mortise/types/type_ref.h>

namespace MORTISE_NAMESPACE::detail {

bool is_known_to_return_twice(std::string_view name, const void* address);
// The error that refuses to bind a function that returns twice.
error returns_twice(std::string_view name);

// Whether this is a function of Windows' C runtime that is declared with MinGW's 80-bit long
// double.
bool has_other_long_double(std::string_view name, const void* address, const ctype& signature);

// Returns the signature, plus the traits of the C library function with that name or address.
type_ref with_known_traits(const ctype& signature, std::string_view name, const void* address);

}  // namespace MORTISE_NAMESPACE::detail
