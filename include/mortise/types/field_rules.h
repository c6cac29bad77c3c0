// The rules that get<>() and set<>() follow, for a record<> and for a described struct alike.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <string>
#include <type_traits>

#include <mortise/base/result.h>
#include <mortise/types/bits.h>
#include <mortise/types/layout.h>
#include <mortise/types/type_of.h>

namespace MORTISE_NAMESPACE::detail {

// What get() returns for a member of type T.
template <class T>
struct field_value {
  using type = T;
};
template <class T>
struct field_value<big_endian<T>> : field_value<T> {};
template <class T, std::size_t Length>
struct field_value<T[Length]> {
  using type =
      std::array<std::conditional_t<std::is_array_v<T>, typename field_value<T>::type, T>, Length>;
};

template <class T>
concept integer = lenient_type_of<T>().is_integral() && !std::is_enum_v<T> && !std::is_class_v<T>;

// Converts an enum to its underlying integer type. Other numbers are unchanged.
template <class T>
constexpr auto as_integer(T number) noexcept {
  if constexpr (std::is_enum_v<T>) {
    return static_cast<std::underlying_type_t<T>>(number);
  } else {
    return number;
  }
}

template <class Integer>
inline constexpr std::size_t value_bits =
    std::is_same_v<Integer, bool> ? 1
                                  : 8 * sizeof(Integer) - lenient_type_of<Integer>().is_signed();

// Whether a field of type To and `Width` bits can hold a From. `always_fits` answers for every
// From, and fits() for one value.
template <class To, std::size_t Width, class From>
struct store_check {
  static constexpr bool always_fits = true;
};

template <class To, std::size_t Width, class From>
  requires(integer<To> && integer<From>) || (std::is_enum_v<To> && std::is_same_v<To, From>)
struct store_check<To, Width, From> {
  using source = decltype(as_integer(From{}));
  static constexpr bool is_signed = lenient_type_of<To>().is_signed();
  static constexpr std::size_t width = std::is_same_v<To, bool> ? 1 : Width;
  static constexpr bool always_fits =
      value_bits<source> + is_signed <= width && (is_signed || source(-1) > source(0));
  static constexpr bool fits(From from) noexcept {
    const source number = as_integer(from);
    constexpr auto highest =
        static_cast<source>(low_bits<uint128>(smaller(width - is_signed, value_bits<source>)));
    if constexpr (source(-1) > source(0)) {
      return number <= highest;
    } else {
      return number <= highest && number >= (is_signed ? -highest - 1 : 0);
    }
  }
};

template <class To, std::size_t Width, class From>
  requires std::is_floating_point_v<To> && (integer<From> || std::is_floating_point_v<From>)
struct store_check<To, Width, From> {
  static constexpr int digits = std::numeric_limits<To>::digits;
  static constexpr bool always_fits =
      integer<From> ? value_bits<From> <= digits : sizeof(From) <= sizeof(To);
  static constexpr bool fits(From from) noexcept {
    if constexpr (integer<From>) {
      return has_at_most_digits(wide_integer::of(from).magnitude(), digits);
    } else {
      return !__builtin_isinf(static_cast<To>(from)) || __builtin_isinf(from);
    }
  }
};

MORTISE_SLOW_PATH inline error does_not_fit(const field_info& field) {
  std::string message = "field '";
  message.append(field.name).append("': the value does not fit in ").append(field.type->name());
  if (field.is_bit_field) message.append(":").append(std::to_string(field.bit_width));
  return error{errc::out_of_range, std::move(message)};
}

// Stores `from` in a field, if the field can hold it. Returns void where every From fits, and
// otherwise a result<void>. `Field` has:
//
//   declared        the field's type
//   width           its width in bits; 0 for a bit-field whose width is unknown at compile time
//   store(plain)    writes the field. It returns false, and changes nothing, if the width is 0 and
//                   the value turns out to be too wide
//   info()          the field_info, for the error message
template <class Field, class From>
MORTISE_ALWAYS_INLINE constexpr auto store_checked(Field field, const From& from) {
  using declared = typename Field::declared;
  using plain = typename field_value<std::remove_cv_t<declared>>::type;
  if constexpr (is_big_endian<From>) {
    return store_checked(field, static_cast<typename From::value_type>(from));
  } else if constexpr (std::is_enum_v<From> && std::is_convertible_v<From, int> &&
                       !std::is_enum_v<plain>) {
    return store_checked(field, as_integer(from));
  } else if constexpr (std::is_const_v<declared>) {
    static_assert(never<From>, "mortise: this field is const");
  } else {
    using check = store_check<plain, Field::width != 0 ? Field::width : 8 * sizeof(plain), From>;
    constexpr bool is_number = requires { check::fits(from); };
    constexpr bool may_be_too_wide = Field::width == 0 && !std::is_same_v<plain, bool>;
    if constexpr (is_number && (!check::always_fits || may_be_too_wide)) {
      if (check::fits(from) && field.store(static_cast<plain>(from))) [[likely]]
        return result<void>{};
      return result<void>{does_not_fit(field.info())};
    } else if constexpr (is_number) {
      field.store(static_cast<plain>(from));
    } else if constexpr (std::is_same_v<From, plain> ||
                         (!lenient_type_of<declared>().is_arithmetic() &&
                          std::is_convertible_v<const From&, plain>)) {
      field.store(plain{from});
    } else {
      static_assert(never<From>, "mortise: this field cannot hold a value of that type");
    }
  }
}

}  // namespace MORTISE_NAMESPACE::detail
