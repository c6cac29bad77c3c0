// Compares numbers and addresses exactly.
#pragma once

#include <mortise/value/order.h>

#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE {

std::optional<exact_number> number_in(const datum& given) noexcept {
  const datum inspected = detail::unwrapped(given);
  if (inspected.kind == value_kind::real) return exact_number{inspected.exact_real()};
  if (inspected.kind != value_kind::integer && inspected.kind != value_kind::boolean)
    return std::nullopt;
  return exact_number::of(inspected.exact_integer());
}

std::optional<std::uintptr_t> address_in(const datum& given) noexcept {
  const datum inspected = detail::unwrapped(given);
  if (inspected.kind == value_kind::pointer)
    return reinterpret_cast<std::uintptr_t>(inspected.pointer.address);
  if (inspected.kind == value_kind::buffer)
    return reinterpret_cast<std::uintptr_t>(inspected.buffer.address);
  if (inspected.kind == value_kind::data)
    return reinterpret_cast<std::uintptr_t>(inspected.data->address);
  return std::nullopt;
}

bool is_nonzero(const datum& given) noexcept {
  if (given.kind == value_kind::pointer) return given.pointer.address != nullptr;
  const std::optional<exact_number> number = number_in(given);
  return number ? number->rounded != 0 : address_in(given).value_or(0) != 0;
}

std::partial_ordering order_of(const datum& a, const datum& b) noexcept {
  if (const auto x = number_in(a)) {
    if (const auto y = number_in(b)) return *x <=> *y;
  }
  if (const auto x = address_in(a), y = address_in(b); x && y) return *x <=> *y;
  const datum x = detail::unwrapped(a);
  const datum y = detail::unwrapped(b);
  const bool are_equal = x.kind == value_kind::complex && y.kind == value_kind::complex &&
                         x.complex.real == y.complex.real &&
                         x.complex.imaginary == y.complex.imaginary;
  return are_equal ? std::partial_ordering::equivalent : std::partial_ordering::unordered;
}

}  // namespace MORTISE_NAMESPACE
