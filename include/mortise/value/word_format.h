// How one C type is represented in a 64-bit word, and which values convert to it on the fast path.
//
// Fields, elements, arguments and results all use these formats, through the rule in words.h.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include <mortise/base/compiler.h>
#include <mortise/types/bits.h>
#include <mortise/types/matches.h>
#include <mortise/types/type_of.h>

namespace MORTISE_NAMESPACE::detail {

// The kinds up to `pointer` are scalars that fit in a word, and those up to `float64` are reals.
enum class word_kind : std::uint8_t {
  float32,
  promoted_float32,  // rounded to a float, and passed as a double
  float64,
  int32,  // the commonest integer, which needs no mask
  integer,
  boolean,
  nothing,  // void
  pointer,
  record,  // part or all of a struct or union
  other,   // left to the compiled conversions of convert.h
};

// Whether a pointer type accepts text and bytes; see string_rule_for().
enum class string_rule : std::uint8_t { refused, c_string, counted };

struct word_format {
  // The range of accepted integers: all that fit in the type or, for a real, the range in which
  // every integer is exact.
  std::int64_t lowest = 1;
  std::int64_t highest = 0;
  std::uint64_t mask = ~std::uint64_t{};
  std::uint64_t sign_bit = 0;
  word_kind kind = word_kind::other;
  std::uint8_t size = 0;
  string_rule strings = string_rule::refused;
  // Refuses a string that has no owner, so that the string is pinned first. Set, for example, when
  // the function returns a struct, which may point into the string.
  bool needs_string_owner = false;
  // Accepts a host's buffer without pinning it. Set for an argument, unless the call's result could
  // point into the buffer.
  bool takes_buffers = false;

  constexpr bool is_real() const noexcept { return kind <= word_kind::float64; }
  constexpr bool is_number() const noexcept { return kind < word_kind::nothing; }
  constexpr bool is_scalar() const noexcept { return kind <= word_kind::pointer; }
  // A pointer that must not be null has a `lowest` of 1.
  constexpr bool takes_address(std::uint64_t address) const noexcept {
    return usually(address >= static_cast<std::uint64_t>(lowest));
  }
  constexpr bool takes(std::int64_t number) const noexcept {
    return usually(usually(number >= lowest) && usually(number <= highest));
  }
  // Sign-extends or zero-extends a word, since a register's bits above the type's width are
  // unspecified.
  constexpr std::uint64_t extend(std::uint64_t word) const noexcept {
    return ((word & mask) ^ sign_bit) - sign_bit;
  }
};

constexpr word_format scalar_format(const ctype& type) noexcept {
  const auto size = static_cast<std::uint8_t>(type.size());
  const auto mask = low_bits<std::uint64_t>(std::size_t{8} * size);
  const auto real = [&](word_kind kind, int digits) {
    return word_format{
        -(std::int64_t{1} << digits), std::int64_t{1} << digits, mask, 0, kind, size};
  };
  switch (type.scalar()) {
    case scalar::boolean: return {0, 1, mask, 0, word_kind::boolean, size};
    case scalar::float32: return real(word_kind::float32, std::numeric_limits<float>::digits);
    case scalar::float64: return real(word_kind::float64, std::numeric_limits<double>::digits);
    default:
      if (type.kind() != type_kind::integer || size > 8) return {};
      const auto highest =
          static_cast<std::int64_t>(type.is_signed() || size == 8 ? mask >> 1 : mask);
      if (!type.is_signed()) return {0, highest, mask, 0, word_kind::integer, size};
      return {-highest - 1,
              highest,
              mask,
              mask ^ mask >> 1,
              size == 4 ? word_kind::int32 : word_kind::integer,
              size};
  }
}

inline constexpr auto scalar_formats = []<std::size_t... Id>(std::index_sequence<Id...>) {
  return std::array{scalar_format(scalar_type<static_cast<scalar>(Id)>())...};
}(std::make_index_sequence<scalar_count>{});

inline constexpr word_format other_format{};

// The format's kind is `other` unless the type is a number that fits in a word and has this
// machine's representation.
constexpr const word_format& number_format(const ctype& type) noexcept {
  return usually(!type.is_big_endian()) && usually(type.is_native())
             ? scalar_formats[static_cast<std::size_t>(type.scalar())]
             : other_format;
}

// Another machine's pointer means nothing here, so it is read and written as an integer.
constexpr bool is_native_pointer(const ctype& type) noexcept {
  return type.kind() == type_kind::pointer && usually(type.is_native());
}
constexpr bool is_stored_as_number(const ctype& type) noexcept {
  return type.is_arithmetic() || (type.kind() == type_kind::pointer && !type.is_native());
}

// char, or another integer of one byte.
constexpr bool is_byte(const ctype& type) noexcept {
  return type.kind() == type_kind::integer && type.size() == 1;
}

// Text that is passed as `char *` must not contain a NUL. Bytes may contain NULs, and so may text
// for any other pointee, since the length is then passed separately.
constexpr string_rule string_rule_for(const ctype& pointee) noexcept {
  if (!is_byte(pointee) && pointee.kind() != type_kind::void_type) return string_rule::refused;
  return pointee.scalar() == scalar::plain_char ? string_rule::c_string : string_rule::counted;
}

// A pointer accepts the integer 0, since NULL may be the integer 0 in C++, as in C.
constexpr word_format pointer_format(const ctype& pointee) noexcept {
  return {.lowest = 0,
          .highest = 0,
          .kind = word_kind::pointer,
          .size = sizeof(void*),
          .strings = pointee.is_const() ? string_rule_for(pointee) : string_rule::refused};
}

// The format of a pointer that accepts no strings.
inline constexpr word_format plain_pointer_format = pointer_format(scalar_type<scalar::none>());

constexpr word_format format_of(const ctype& type) noexcept {
  if (type.kind() == type_kind::pointer) return pointer_format(type.element());
  if (type.kind() == type_kind::void_type) return {.kind = word_kind::nothing};
  return type.is_record() ? word_format{.kind = word_kind::record} : number_format(type);
}

template <class T>
inline constexpr word_format format_for = [] {
  using pointee = std::remove_pointer_t<T>;
  if constexpr (!std::is_pointer_v<T>) {
    return format_of(lenient_type_of<T>());
  } else if constexpr (std::is_void_v<pointee> || std::is_arithmetic_v<pointee>) {
    return pointer_format(lenient_type_of<pointee>());
  } else {
    return plain_pointer_format;  // A struct may be described later.
  }
}();

// What the rule needs to make one word from one value.
struct word_step {
  word_format format;
  std::uint64_t key = 0;  // the hash of the wanted type; see types/matches.h
  // For a struct passed by value: which of its bytes this word holds. Only the step for the first
  // word checks the struct's type.
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  std::uint32_t end = 0;  // offset + size; a cdata must be at least this large
  bool is_first = true;
};

inline word_step step_for(const ctype& type) noexcept {
  return {format_of(type), wanted_key(key_of(type))};
}

// The step for a number or pointer that is stored in memory. It refuses strings, because a stored
// string would need a pin.
inline word_step stored_step(const ctype& type) noexcept {
  return {is_native_pointer(type) ? plain_pointer_format : number_format(type), wanted_key(type)};
}

template <class T>
MORTISE_ALWAYS_INLINE inline word_step step_for() noexcept {
  constexpr std::uint32_t size = class_or_union<T> ? sizeof(T) : 0;
  return {format_for<T>, wanted_key(lenient_type_of<T>()), 0, size, size};
}

}  // namespace MORTISE_NAMESPACE::detail
