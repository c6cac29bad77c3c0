// Implements a record's == field by field, since nested C structs have no == of their own.
#pragma once

#include <cstddef>
#include <type_traits>

#include <mortise/types/field_access.h>

namespace MORTISE_NAMESPACE::detail {

template <class T>
constexpr bool have_same_bytes(const T& a, const T& b) noexcept {
  unsigned char bytes[2][sizeof(T)]{};
  store_bytes<sizeof(T)>(bytes[0], a);
  store_bytes<sizeof(T)>(bytes[1], b);
  for (std::size_t at = 0; at < sizeof(T); ++at) {
    if (bytes[0][at] != bytes[1][at]) return false;
  }
  return true;
}

template <class T>
constexpr bool are_fields_equal(const T& a, const T& b) noexcept;

// `IsShared` is true for a member of a union. Its bytes may belong to another member and read as a
// NaN, so identical bytes also count as equal.
template <bool IsShared, class T>
constexpr bool are_values_equal(const T& a, const T& b) noexcept {
  if constexpr (std::is_array_v<T> || is_std_array<T>) {
    for (std::size_t index = 0; index < std::size(a); ++index) {
      if (!are_values_equal<IsShared>(a[index], b[index])) return false;
    }
    return true;
  } else if constexpr (has_fields<T>) {
    return are_fields_equal(a, b) || (IsShared && have_same_bytes(a, b));
  } else if constexpr (requires { static_cast<bool>(a == b); }) {
    return a == b || (IsShared && have_same_bytes(a, b));
  } else {
    return have_same_bytes(a, b);
  }
}

template <class T>
constexpr bool are_fields_equal(const T& a, const T& b) noexcept {
  using fields = fields_of<T>;
  bool is_same = true;
  for_each_index<fields>([&](auto index) {
    if constexpr (fields::info(index).type->size() != 0) {
      is_same = is_same && are_values_equal<shares_storage<fields>(index)>(
                               fields::template get<index>(a), fields::template get<index>(b));
    }
  });
  return is_same;
}

}  // namespace MORTISE_NAMESPACE::detail
