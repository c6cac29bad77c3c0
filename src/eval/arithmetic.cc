// The binary and unary operators.
#include <bit>
#include <cmath>

#include "src/eval/machine.h"
#include "src/eval/strings.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

using enum binary_operator;

error overflow() { return fail(OverflowError, "the integer is outside -2**63 to 2**64 - 1"); }
error zero_division() { return fail(ZeroDivisionError, "division by zero"); }

std::optional<double> as_real(const value& given) {
  if (is_real(given)) return real_of(given);
  if (const std::optional<int128> number = integer_of(given)) return static_cast<double>(*number);
  return std::nullopt;
}

result<value> real_power(double a, double b) {
  if (a == 0 && b < 0 && std::isfinite(b))
    return fail(ZeroDivisionError, "zero to a negative power");
  const double made = std::pow(a, b);
  if (!std::isfinite(a) || !std::isfinite(b) || std::isfinite(made)) return made;
  if (std::isnan(made)) return fail(UnsupportedError, "the result is a complex number");
  return fail(OverflowError, "the result is too large");
}

// The remainder takes the divisor's sign, and the quotient is rounded to match it.
double floored(binary_operator op, double a, double b) {
  double rest = std::fmod(a, b);
  double quotient = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) {
    rest += b;
    quotient -= 1;
  }
  if (op == modulo) return rest != 0 ? rest : std::copysign(0.0, b);
  if (quotient == 0) return std::copysign(0.0, a / b);
  const double whole = std::floor(quotient);
  return quotient - whole > 0.5 ? whole + 1 : whole;
}

result<value> on_reals(binary_operator op, double a, double b) {
  if (op >= divide && op <= modulo && b == 0) return zero_division();
  switch (op) {
    case add: return a + b;
    case subtract: return a - b;
    case multiply: return a * b;
    case divide: return a / b;
    case power: return real_power(a, b);
    default: return floored(op, a, b);
  }
}

// Divides with a single rounding. The integer quotient is scaled to at least 63 bits, and its
// lowest bit is set if there is a remainder.
double exact_quotient(int128 a, int128 b) {
  const auto dividend = static_cast<std::uint64_t>(a < 0 ? -a : a);
  const auto divisor = static_cast<std::uint64_t>(b < 0 ? -b : b);
  const int shift = 63 + std::countl_zero(dividend | 1);
  const uint128 scaled = uint128{dividend} << shift;
  const double size =
      std::ldexp(static_cast<double>(scaled / divisor | (scaled % divisor != 0)), -shift);
  return (a < 0) != (b < 0) ? -size : size;
}

result<value> integer_power(int128 a, int128 b) {
  if (b < 0) return real_power(static_cast<double>(a), static_cast<double>(b));
  if (a >= -1 && a <= 1) return make_integer(b == 0 ? 1 : b % 2 == 0 ? a * a : a);
  int128 made = 1;
  for (; b != 0; --b) {
    if (__builtin_mul_overflow(made, a, &made)) return overflow();
  }
  return make_integer(made);
}

result<value> on_integers(binary_operator op, int128 a, int128 b) {
  if (op >= divide && op <= modulo && b == 0) return zero_division();
  if ((op == shift_left || op == shift_right) && b < 0)
    return fail(ValueError, "negative shift count");
  const auto has_other_sign = [&] { return a % b != 0 && (a < 0) != (b < 0); };
  switch (op) {
    case add: return make_integer(a + b);
    case subtract: return make_integer(a - b);
    case multiply: return __builtin_mul_overflow(a, b, &a) ? overflow() : make_integer(a);
    case divide: return exact_quotient(a, b);
    case floor_divide: return make_integer(a / b - has_other_sign());
    case modulo: return make_integer(a % b + (has_other_sign() ? b : 0));
    case power: return integer_power(a, b);
    case shift_left: return a == 0 ? result<value>{0} : b > 63 ? overflow() : make_integer(a << b);
    case shift_right: return make_integer(a >> (b > 64 ? 64 : b));
    case bit_and: return make_integer(a & b);
    case bit_or: return make_integer(a | b);
    default: return make_integer(a ^ b);
  }
}

result<value> repeat(runtime& in, const value& repeated, int128 times, bool is_in_place) {
  if (times > INT64_MAX) return fail(OverflowError, "cannot fit 'int' into an index-sized integer");
  const auto count = static_cast<std::size_t>(times < 0 ? 0 : times);
  if (is_string(repeated)) return make_string(words_of(repeated).tag, bytes_of(repeated), count);
  const value_array& items = as_sequence(repeated)->items;
  value_array made;
  std::size_t size = 0;
  if (__builtin_mul_overflow(items.size(), count, &size)) return out_of_memory();
  MORTISE_TRY(made.reserve(size));
  while (made.size() < size) {
    for (const value& item : items) MORTISE_TRY(made.push_back(item));
  }
  if (!is_in_place || as<list>(repeated) == nullptr)
    return sequence_like(in, repeated, std::move(made));
  as<list>(repeated)->items = std::move(made);
  return repeated;
}

result<value> merge(runtime& in, const value& a, const value& b, bool is_in_place) {
  value made = is_in_place ? a : dict::make(in);
  MORTISE_TRY(update(in, *as<dict>(made), a));
  MORTISE_TRY(update(in, *as<dict>(made), b));
  return made;
}

result<value> concatenate(runtime& in, const value& a, const value& b, bool is_in_place) {
  if (is_in_place) {
    MORTISE_TRY(extend(in, *as<list>(a), b));
    return a;
  }
  MORTISE_TRY_LET(more, items_of(in, b));
  MORTISE_TRY_LET(items, copy_of(as_sequence(a)->items));
  MORTISE_TRY(items.splice(items.size(), 0, std::move(more)));
  return sequence_like(in, a, std::move(items));
}

}  // namespace

result<value> make_integer(int128 number) {
  if (number < INT64_MIN || number > UINT64_MAX) return overflow();
  return number < 0 ? value{static_cast<std::int64_t>(number)}
                    : value{static_cast<std::uint64_t>(number)};
}

result<value> binary(runtime& in, binary_operator op, const value& a, const value& b,
                     bool is_in_place) {
  const std::optional<int128> x = integer_of(a);
  const std::optional<int128> y = integer_of(b);
  if (x && y) {
    MORTISE_TRY_LET(made, on_integers(op, *x, *y));
    const bool stays_bool =
        op >= bit_and && words_of(a).tag == tag::boolean && words_of(b).tag == tag::boolean;
    return stays_bool ? value{is_true(made)} : made;
  }
  if (op <= power && as_real(a) && as_real(b)) return on_reals(op, *as_real(a), *as_real(b));

  const auto can_repeat = [](const value& given) {
    return is_string(given) || as_sequence(given) != nullptr;
  };
  if (op == multiply && y && can_repeat(a)) return repeat(in, a, *y, is_in_place);
  if (op == multiply && x && can_repeat(b)) return repeat(in, b, *x, false);
  if (op == add && is_string(a) && words_of(a).tag == words_of(b).tag) {
    const value parts[] = {a, b};
    return join_strings(words_of(a).tag, parts);
  }
  const bool extends = is_in_place && as<list>(a) != nullptr;
  if (op == add && as_sequence(a) != nullptr && (extends || type_name(a) == type_name(b)) &&
      (extends || as_sequence(b) != nullptr))
    return concatenate(in, a, b, extends);
  if (op == bit_or && as<dict>(a) != nullptr && (is_in_place || as<dict>(b) != nullptr))
    return merge(in, a, b, is_in_place);
  return dialect_of(in).binary(in, op, a, b, is_in_place);
}

result<value> unary(unary_operator op, const value& given) {
  using enum unary_operator;
  if (op == logical_not) return !is_true(given);
  if (const std::optional<int128> number = integer_of(given))
    return make_integer(op == negative ? -*number : op == invert ? ~*number : *number);
  if (is_real(given) && op != invert) return op == negative ? -real_of(given) : real_of(given);
  return fail(TypeError, "bad operand type for unary ", "-+~"[static_cast<std::size_t>(op)], ": '",
              type_name(given), '\'');
}

}  // namespace MORTISE_NAMESPACE::eval
