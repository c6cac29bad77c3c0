// What `==` and `<` mean for C's numbers and pointers, in any host.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include <mortise/value/datum.h>

namespace MORTISE_NAMESPACE {

// Represents any number of up to 128 bits exactly, as the sum `rounded + rest`.
struct exact_number {
  long double rounded;
  long double rest = 0;

  auto operator<=>(const exact_number& other) const = default;
};

// The value of an integer, a boolean or a real, or of a cdata that holds such a number.
std::optional<exact_number> number_in(const datum& given) noexcept;
// The address that a pointer holds, or the address of an array, a struct or a union.
std::optional<std::uintptr_t> address_in(const datum& given) noexcept;

// Compares two numbers by value, or two addresses. Complex numbers are either equal or unordered.
// All other pairs are unordered.
std::partial_ordering order_of(const datum& a, const datum& b) noexcept;

}  // namespace MORTISE_NAMESPACE
