// What `==` and `<` mean for C's numbers and pointers, in any host.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include <mortise/value/datum.h>

namespace MORTISE_NAMESPACE {

// Any number up to 128 bits, exactly.
struct exact_number {
  long double rounded;
  long double rest = 0;

  auto operator<=>(const exact_number& other) const = default;
};

// Of an integer or a real, or a cdata of one.
std::optional<exact_number> number_in(const datum& given) noexcept;
// Of a pointer, an array, a struct or a union.
std::optional<std::uintptr_t> address_in(const datum& given) noexcept;

// By number, or by address. Complex numbers are only equal or not; all else is unordered.
std::partial_ordering order_of(const datum& a, const datum& b) noexcept;

}  // namespace MORTISE_NAMESPACE
