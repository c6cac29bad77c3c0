// Values as C++ source text.
#pragma once

#include <string>
#include <string_view>

#include <mortise/types/constant.h>

namespace MORTISE_NAMESPACE::cli {

std::string string_literal(std::string_view text);
// These two are exact, but of whatever type holds the number.
std::string integer_literal(int128 number);
std::string real_literal(long double number);
// A number with its type, or a string.
std::string literal_of(const constant& value);

}  // namespace MORTISE_NAMESPACE::cli
