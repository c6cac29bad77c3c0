// C pointers, cdata and wide numbers as values of the loop. They compare and print as in cffi.
#pragma once

#include <cstdint>
#include <optional>

#include <mortise/value/order.h>
#include <mortise/value/presentation.h>

#include "src/eval/words.h"

namespace MORTISE_NAMESPACE::eval {

// Like number_in() and address_in() of order.h, but for a value, which may also be one of Python's
// own numbers.
inline std::optional<exact_number> number_in(const value& given) noexcept {
  if (is_real(given)) return exact_number{real_of(given)};
  if (const std::optional<int128> number = integer_of(given))
    return exact_number::of(mortise::detail::wide_integer::of(*number));
  return is_c_value(given) ? mortise::number_in(given.inspect()) : std::nullopt;
}
inline std::optional<std::uintptr_t> address_in(const value& given) noexcept {
  return is_c_value(given) ? mortise::address_in(given.inspect()) : std::nullopt;
}

}  // namespace MORTISE_NAMESPACE::eval
