// What `==` and `<` mean for C's numbers and pointers, in any host.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <limits>
#include <optional>

#include <mortise/value/datum.h>

namespace MORTISE_NAMESPACE {

// Represents any number of up to 128 bits exactly, as the sum `rounded + rest`. Only an integer
// has a `rest`, which has the integer's sign.
struct exact_number {
  static exact_number of(detail::wide_integer number) noexcept {
    // `rounded` gets only as many bits as it can hold. On some systems those are a double's 53.
    const uint128 magnitude = number.magnitude();
    const auto beyond = magnitude >> std::numeric_limits<long double>::digits;
    const int dropped =
        beyond >> 64 != 0
            ? 64 + static_cast<int>(std::bit_width(static_cast<std::uint64_t>(beyond >> 64)))
            : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(beyond)));
    const uint128 high = magnitude >> dropped << dropped;
    const auto low = static_cast<int128>(magnitude - high);
    return number.is_negative ? exact_number{-static_cast<long double>(high), -low}
                              : exact_number{static_cast<long double>(high), low};
  }

  long double rounded;
  int128 rest = 0;

  auto operator<=>(const exact_number& other) const = default;
};

// The value of an integer, a boolean or a real, or of a cdata that holds such a number.
std::optional<exact_number> number_in(const datum& given) noexcept;
// The address that a pointer holds, or the address of an array, a struct or a union.
std::optional<std::uintptr_t> address_in(const datum& given) noexcept;

// The truth of a number or an address. False for any other datum.
bool is_nonzero(const datum& given) noexcept;

// Compares two numbers by value, or two addresses. Complex numbers are either equal or unordered.
// All other pairs are unordered.
std::partial_ordering order_of(const datum& a, const datum& b) noexcept;

}  // namespace MORTISE_NAMESPACE
