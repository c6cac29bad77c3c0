// C's pointers, data and wide numbers among the loop's values. They compare and print as in cffi.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "src/eval/words.h"

namespace mortise::eval {

// Any number up to 128 bits, exactly.
struct exact_number {
  long double rounded;
  long double rest = 0;

  auto operator<=>(const exact_number& other) const = default;
};

// Of Python's numbers, and of C's that are not complex.
std::optional<exact_number> number_in(const value& given) noexcept;
// Of a pointer, an array, a struct or a union.
std::optional<std::uintptr_t> address_in(const value& given) noexcept;
std::optional<std::size_t> array_length(const value& given) noexcept;
std::string c_value_text(const value& given);

}  // namespace mortise::eval
