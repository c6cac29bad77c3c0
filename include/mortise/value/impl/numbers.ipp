// The conversions of convert.h for C's arithmetic types.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include <mortise/base/impl/failure.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/strings.h>
#include <mortise/value/words.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// Calls `visit(zero, digits)` with a zero of the compiler's type for the real format `id`, and that
// type's binary digits. Falls back to long double if the compiler lacks the format.
template <class Visit>
auto with_real_type(scalar id, Visit visit) {
  constexpr int long_digits = std::numeric_limits<long double>::digits;
  switch (id) {
    case scalar::float32: return visit(float{}, 24);
    case scalar::float64: return visit(double{}, 53);
#ifdef __x86_64__
    case scalar::float16: return visit(_Float16{}, 11);
#elif defined(__aarch64__)
    case scalar::float16: return visit(__fp16 {}, 11);
#endif
#if defined(__x86_64__) && defined(__SIZEOF_FLOAT128__)
    case scalar::float128: return visit(__float128{}, 113);
#endif
    default: return visit(0.0L, long_digits);
  }
}

bool has_real_type(const ctype& type) {
  if (type.scalar() == scalar::long_double && !type.is_native()) return false;
  return with_real_type(type.scalar(), [&](auto zero, int digits) {
    return sizeof zero == type.size() && (type.scalar() != scalar::float128 || digits == 113);
  });
}

template <class Real>
bool is_infinite(Real number) {
  return number == static_cast<Real>(HUGE_VAL) || number == static_cast<Real>(-HUGE_VAL);
}

std::size_t width_of(const ctype& type) {
  return type.kind() == type_kind::boolean ? 1 : 8 * type.size();
}

std::string printed(const datum& inspected) {
  std::string text;
  print(inspected, text);
  return text;
}

std::string range_of(std::size_t width, bool is_signed) {
  const auto highest = low_bits<uint128>(is_signed ? width - 1 : width);
  return concat(printed(datum::of(wide_integer{is_signed ? ~highest : 0, is_signed})), " to ",
                printed(datum::of(highest)));
}

bool is_integer(const datum& inspected) {
  return inspected.kind == value_kind::integer || inspected.kind == value_kind::boolean;
}

// A character type accepts a string that is exactly one code unit of that type.
result<uint128> character_to_bits(const ctype& type, const datum& from) {
  if (is_wide_character(type) && from.kind == value_kind::text) {
    MORTISE_TRY_LET(wide, widen(from.string.view(), type));
    if (wide.size() == type.size()) return load_number(type, wide.data()).exact_integer().bits;
  } else if (from.string.size == 1) {
    return static_cast<unsigned char>(from.string.data[0]);
  }
  return fail(errc::out_of_range, type.name(), " holds one character, not ", describe(from));
}

result<void> store_real(const ctype& type, const datum& from, unsigned char* to) {
  if (!has_real_type(type)) {
    return fail(errc::unsupported, "this compiler cannot convert to ", type.name());
  }
  return with_real_type(type.scalar(), [&]<class Real>(Real number, int digits) -> result<void> {
    bool overflows = false;
    if (from.kind == value_kind::real) {
      number = from.is_wide ? static_cast<Real>(from.long_real) : static_cast<Real>(from.real);
      overflows = is_infinite(number) &&
                  !(from.is_wide ? is_infinite(from.long_real) : is_infinite(from.real));
    } else if (is_integer(from)) {
      const wide_integer exact = from.exact_integer();
      if (!has_at_most_digits(exact.magnitude(), digits)) {
        return fail(errc::out_of_range, type.name(), " cannot hold ", printed(from),
                    " exactly; it has ", digits, " binary digits");
      }
      number =
          from.is_wide ? static_cast<Real>(exact.magnitude()) : static_cast<Real>(from.integer);
      if (from.is_wide && exact.is_negative) number = static_cast<decltype(number)>(-number);
      overflows = is_infinite(number);
    } else {
      return fail(errc::type_mismatch, type.name(), " takes a real number or an integer, not ",
                  describe(from));
    }
    if (overflows) return fail(errc::out_of_range, printed(from), " overflows ", type.name());
    // An x87 number has six bytes of padding, which must not leak the contents of the stack.
    std::memset(to, 0, sizeof number);
    std::memcpy(to, &number, digits == 64 ? 10 : sizeof number);
    return {};
  });
}

datum load_real(const ctype& type, const unsigned char* from) {
  if (!has_real_type(type))
    return datum::of_other("real number of a format that this compiler lacks");
  return with_real_type(type.scalar(), [&](auto number, int /*digits*/) {
    std::memcpy(&number, from, sizeof number);
    return sizeof number <= sizeof(double) ? datum::of(static_cast<double>(number))
                                           : datum::of(static_cast<long double>(number));
  });
}

void swap_if_big_endian(const ctype& type, unsigned char* bytes) {
  if (!type.is_big_endian()) return;
  const std::size_t part = type.kind() == type_kind::complex ? type.size() / 2 : type.size();
  for (std::size_t at = 0; at < type.size(); at += part)
    std::reverse(bytes + at, bytes + at + part);
}

}  // namespace

datum unwrapped(const datum& from) {
  if (from.kind != value_kind::data) return from;
  const ctype& type = *from.data->type;
  if (!type.is_arithmetic() && type.kind() != type_kind::pointer) return from;
  return static_cast<const typed_region::operations_table*>(from.data->operations)
      ->load_scalar(*from.data);
}

datum from_bits(const ctype& type, std::size_t width, uint128 bits) noexcept {
  const wide_integer number = wide_integer::extend(bits, width, type.is_signed());
  return type.kind() == type_kind::boolean ? datum::of(number.bits != 0) : datum::of(number);
}

result<uint128> to_bits(const ctype& type, std::size_t width, const datum& from) {
  const datum number = unwrapped(from);
  const bool is_boolean = type.kind() == type_kind::boolean;
  const bool is_signed = type.is_signed() && !is_boolean;
  if (is_integer(number) && number.exact_integer().fits(width, is_signed)) [[likely]] {
    const uint128 bits = number.exact_integer().bits;
    return type.scalar() == scalar::variant_bool ? 0 - bits : bits;
  }
  const bool is_whole = width == width_of(type);
  const bool is_character = type.scalar() == scalar::plain_char || is_wide_character(type);
  const bool is_string = number.kind == value_kind::text || number.kind == value_kind::bytes;
  if (is_character && is_whole && is_string) return character_to_bits(type, number);

  const std::string name = is_whole ? type.name() : concat(type.name(), ':', width);
  if (is_integer(number)) {
    return fail(errc::out_of_range, printed(number), " does not fit in ", name, " (",
                range_of(width, is_signed), ")");
  }
  return fail(errc::type_mismatch, name,
              is_boolean ? " takes a boolean or an integer (" : " takes an integer (",
              range_of(width, is_signed), "), not ", describe(number));
}

MORTISE_NOINLINE datum load_number(const ctype& type, const void* from) noexcept {
  if (const word_format& format = number_format(type); format.is_scalar())
    return from_number(format, from, [](auto number) { return datum_of(number); });
  unsigned char bytes[32]{};
  std::memcpy(bytes, from, type.size());
  swap_if_big_endian(type, bytes);
  if (type.kind() == type_kind::real) return load_real(type, bytes);
  if (type.kind() == type_kind::complex) {
    const datum real = load_real(type.element(), bytes);
    const datum imaginary = load_real(type.element(), bytes + type.size() / 2);
    if (real.kind != value_kind::real) return real;
    return real.is_wide ? datum::of_complex(real.long_real, imaginary.long_real)
                        : datum::of_complex(real.real, imaginary.real);
  }
  uint128 bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return from_bits(type, 8 * type.size(), bits);
}

MORTISE_NOINLINE result<void> store_number(const ctype& type, const datum& from, void* to) {
  if (to_number(number_format(type), datum_view<>{from}, to)) [[likely]]
    return {};
  unsigned char bytes[32]{};
  if (type.is_integral() || type.kind() == type_kind::pointer) {
    MORTISE_TRY_LET(bits, to_bits(type, width_of(type), from));
    std::memcpy(bytes, &bits, sizeof bits);
  } else if (const datum number = unwrapped(from); type.kind() == type_kind::real) {
    MORTISE_TRY(store_real(type, number, bytes));
  } else if (number.kind == value_kind::complex) {
    MORTISE_TRY(store_real(type.element(), datum::of(number.complex.real), bytes));
    MORTISE_TRY(
        store_real(type.element(), datum::of(number.complex.imaginary), bytes + type.size() / 2));
  } else if (number.kind == value_kind::real || is_integer(number)) {
    MORTISE_TRY(store_real(type.element(), number, bytes));
  } else {
    return fail(errc::type_mismatch, type.name(), " takes a number, not ", describe(number));
  }
  swap_if_big_endian(type, bytes);
  std::memcpy(to, bytes, type.size());
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail
