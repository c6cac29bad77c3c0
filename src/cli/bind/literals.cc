#include "src/cli/bind/literals.h"

#include <cctype>
#include <cmath>
#include <cstdint>
#include <cstdio>

#include <mortise/base/impl/failure.h>
#include <mortise/types/scalars.h>

namespace MORTISE_NAMESPACE::cli {

using detail::concat;

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    // A question mark could start a trigraph, which compilers warn of.
    if (letter == '"' || letter == '\\' || letter == '?') literal += '\\';
    char octal[8];
    std::snprintf(octal, sizeof octal, "\\%03o", code);
    literal += std::isprint(code) != 0 ? std::string(1, letter) : octal;
  }
  return literal + '"';
}

std::string integer_literal(int128 number) {
  const auto low = static_cast<std::uint64_t>(number);
  if (number > INT64_MIN && number <= INT64_MAX) return concat(static_cast<std::int64_t>(number));
  if (number == low) return concat(low, 'U');
  return concat("__uint128_t{", static_cast<std::uint64_t>(number >> 64), "U} << 64 | ", low, 'U');
}

std::string real_literal(long double number) {
  if (std::isnan(number)) return "__builtin_nanl(\"\")";
  if (std::isinf(number)) return number < 0 ? "-__builtin_infl()" : "__builtin_infl()";
  char digits[64];
  std::snprintf(digits, sizeof digits, "%LaL", number);
  return digits;
}

std::string literal_of(const constant& value) {
  if (value.kind == constant_kind::string) return string_literal(value.string);
  return concat(
      "static_cast<", scalar_type(value.type->scalar()).name(), ">(",
      value.kind == constant_kind::real ? real_literal(value.real) : integer_literal(value.integer),
      ')');
}

}  // namespace MORTISE_NAMESPACE::cli
