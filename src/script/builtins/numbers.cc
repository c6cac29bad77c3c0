// int, float and bool, and the functions on numbers.
#include <bit>
#include <cmath>

#include <mortise/value/convert.h>

#include "src/script/builtins/builtin.h"
#include "src/script/builtins/formatting.h"
#include "src/script/numerals.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {
namespace {

using enum binary_operator;

int128 magnitude(int128 number) { return number < 0 ? -number : number; }

result<value> whole_part(long double real) {
  if (std::isnan(real)) return fail(ValueError, "cannot convert float NaN to integer");
  if (std::isinf(real)) return fail(OverflowError, "cannot convert float infinity to integer");
  return make_integer(static_cast<int128>(std::clamp(real, -0x1p100L, 0x1p100L)));
}

// The number in a cdata, as one of Python's if it fits; else `given` itself.
value plain_number(const value& given) {
  return is_c_value(given) ? value::of(mortise::detail::unwrapped(given.inspect())) : given;
}

struct numeral {
  std::string digits;
  bool is_negative = false;
};

// Without the space around it and its sign, and with the digits of any script as ASCII's.
result<numeral> numeral_in(const value& string) {
  numeral found;
  found.digits.reserve(bytes_of(string).size());
  for (std::string_view rest = bytes_of(string); !rest.empty();) {
    const char32_t character = take_character(rest);
    const bool is_wide = character >= 0x80 && is_text(string);
    found.digits += is_space(character, is_wide) ? ' '
                    : is_wide && has_any(character, decimal)
                        ? static_cast<char>('0' + decimal_value(character))
                        : static_cast<char>(std::min<char32_t>(character, 0x7f));
  }
  found.digits.erase(found.digits.find_last_not_of(' ') + 1);
  found.digits.erase(0, found.digits.find_first_not_of(' '));
  found.is_negative = found.digits.starts_with('-');
  if (found.is_negative || found.digits.starts_with('+')) found.digits.erase(0, 1);
  return found;
}

result<value> make_int(const invocation& call) {
  if (!call.has(0))
    return call.has(1) ? fail(TypeError, "int() missing string argument") : result<value>{0};
  MORTISE_TRY_LET(base, call.integer(1, 10));
  if (base != 0 && (base < 2 || base > 36))
    return fail(ValueError, "int() base must be >= 2 and <= 36, or 0");
  if (is_string(call[0])) {
    MORTISE_TRY_LET(found, numeral_in(call[0]));
    const auto& [digits, is_negative] = found;
    if (const std::optional<int128> number = read_integer(digits, static_cast<int>(base)))
      return make_integer(is_negative ? -*number : *number);
    return fail(ValueError, "invalid literal for int() with base ", static_cast<int>(base), ": ",
                repr(call[0]).value_or({}));
  }
  if (call.has(1)) return fail(TypeError, "int() can't convert non-string with explicit base");
  const value given = plain_number(call[0]);
  if (const std::optional<int128> number = integer_of(given)) return make_integer(*number);
  if (given.kind() == value_kind::integer) return make_integer(int128{1} << 64);
  if (given.kind() == value_kind::real) return whole_part(*given.as<long double>());
  return fail(TypeError,
              "int() argument must be a string, a bytes-like object or a real number, not '",
              type_name(given), '\'');
}

result<value> make_float(const invocation& call) {
  if (!call.has(0)) return 0.0;
  if (!is_string(call[0])) {
    const value given = plain_number(call[0]);
    if (!is_c_value(given) && !to_real(given))
      return fail(TypeError, "float() argument must be a string or a real number, not '",
                  type_name(given), '\'');
    MORTISE_TRY_LET(real, is_c_value(given) ? given.as<double>() : to_real(given));
    return real;
  }
  MORTISE_TRY_LET(found, numeral_in(call[0]));
  auto& [digits, is_negative] = found;
  for (char& letter : digits)
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 0x20) : letter;
  const std::optional<double> number = digits == "inf" || digits == "infinity" ? INFINITY
                                       : digits == "nan"                       ? NAN
                                                                               : read_real(digits);
  if (number) return is_negative ? -*number : *number;
  return fail(ValueError, "could not convert string to float: ", repr(call[0]).value_or({}));
}

result<value> absolute(const invocation& call) {
  if (is_real(call[0])) return std::fabs(real_of(call[0]));
  if (const std::optional<int128> number = integer_of(call[0]))
    return make_integer(magnitude(*number));
  return fail(TypeError, "bad operand type for abs(): '", type_name(call[0]), '\'');
}

result<value> quotient_and_rest(const invocation& call) {
  MORTISE_TRY_LET(quotient, binary(call.in, floor_divide, call[0], call[1]));
  MORTISE_TRY_LET(rest, binary(call.in, modulo, call[0], call[1]));
  return make_tuple(call.in, {quotient, rest});
}

result<value> power_function(const invocation& call) {
  if (is_none(call[2])) return binary(call.in, power, call[0], call[1]);
  MORTISE_TRY_LET(base, call.integer(0));
  MORTISE_TRY_LET(exponent, call.integer(1));
  MORTISE_TRY_LET(modulus, call.integer(2));
  if (modulus == 0) return fail(ValueError, "pow() 3rd argument cannot be 0");
  if (exponent < 0) return unsupported("pow() for a modular inverse");
  const int128 size = magnitude(modulus);
  const auto times = [size](int128 a, int128 b) {
    return static_cast<int128>(static_cast<uint128>(a) * static_cast<uint128>(b) %
                               static_cast<uint128>(size));
  };
  int128 made = 1 % size;
  for (base = (base % size + size) % size; exponent != 0; exponent /= 2, base = times(base, base)) {
    if (exponent % 2 != 0) made = times(made, base);
  }
  return make_integer(modulus < 0 && made != 0 ? made + modulus : made);
}

// On the exact decimal digits, with ties to even.
result<value> round_real(double real, int128 places) {
  constexpr int most_places = 323;
  if (!std::isfinite(real) || places > most_places) return real;
  if (places >= 0)
    return std::copysign(*read_real(real_digits(std::fabs(real), 'f', static_cast<int>(places))),
                         real);
  const double whole = std::floor(std::fabs(real));
  std::string digits = '0' + real_digits(whole, 'f', 0);
  if (-places >= digits.size()) return std::copysign(0.0, real);
  const std::size_t kept = digits.size() - static_cast<std::size_t>(-places);
  const bool is_tie = digits[kept] == '5' && whole == std::fabs(real) &&
                      digits.find_first_not_of('0', kept + 1) == std::string::npos;
  const bool goes_up = is_tie ? digits[kept - 1] % 2 != 0 : digits[kept] >= '5';
  digits.replace(kept, std::string::npos, digits.size() - kept, '0');
  for (std::size_t at = kept; goes_up && ++digits[--at] > '9';) digits[at] = '0';
  const double rounded = *read_real(digits);
  if (std::isinf(rounded)) return fail(OverflowError, "rounded value too large to represent");
  return std::copysign(rounded, real);
}

result<value> round_function(const invocation& call) {
  const std::optional<int128> number = integer_of(call[0]);
  if (!number && !is_real(call[0]))
    return fail(TypeError, "type ", type_name(call[0]), " doesn't define __round__ method");
  if (is_none(call[1]))
    return number ? make_integer(*number) : whole_part(std::nearbyint(real_of(call[0])));
  MORTISE_TRY_LET(places, call.integer(1));
  if (!number) return round_real(real_of(call[0]), places);
  int128 unit = 1;
  for (; places < 0 && unit < int128{1} << 70; ++places) unit *= 10;
  const int128 units = magnitude(*number) / unit;
  const int128 rounded = (units + (2 * (magnitude(*number) % unit) + units % 2 > unit)) * unit;
  return make_integer(*number < 0 ? -rounded : rounded);
}

// CPython adds small integers, and then reals with Neumaier's compensation, and then anything.
class summation {
 public:
  summation(runtime& in, const value& start) : in_{in}, total_{start} {
    stage_ = is_small(start) ? stage::integers : is_real(start) ? stage::reals : stage::others;
  }

  result<void> add(const value& item) {
    if (stage_ == stage::reals && (is_real(item) || integer_of(item))) {
      const double before = real_of(total_);
      const double more = *to_real(item);
      const double after = before + more;
      lost_ += std::fabs(before) >= std::fabs(more) ? before - after + more : more - after + before;
      total_ = after;
      return {};
    }
    MORTISE_TRY_LET(made, binary(in_, binary_operator::add, total(), item));
    const bool stays = is_small(made) && words_of(item).tag != tag::large_integer;
    if (stage_ != stage::integers || !stays)
      stage_ = stage_ == stage::integers && is_real(made) ? stage::reals : stage::others;
    total_ = std::move(made);
    lost_ = 0;
    return {};
  }
  value total() const {
    return lost_ != 0 && std::isfinite(lost_) ? real_of(total_) + lost_ : total_;
  }

 private:
  enum class stage : std::uint8_t { integers, reals, others };
  static bool is_small(const value& given) { return words_of(given).tag == tag::integer; }

  runtime& in_;
  value total_;
  double lost_ = 0;
  stage stage_;
};

result<value> sum_function(const invocation& call) {
  if (is_string(call[1])) return fail(TypeError, "sum() can't sum strings; use join() instead");
  summation all{call.in, call.has(1) ? call[1] : value{0}};
  MORTISE_TRY(for_each(call.in, call[0], [&](const value& item) { return all.add(item); }));
  return all.total();
}

template <char Base>
result<value> in_base(const invocation& call) {
  MORTISE_TRY(call.integer(0));
  return format_value(call[0], concat('#', Base));
}

result<bool> is_big_endian(const invocation& call) {
  MORTISE_TRY_LET(order, call.text(1, "big"));
  if (order == "big" || order == "little") return order == "big";
  return fail(ValueError, "byteorder must be either 'little' or 'big'");
}

result<value> to_bytes(const invocation& call) {
  MORTISE_TRY_LET(size, call.count(0, 1));
  MORTISE_TRY_LET(is_big, is_big_endian(call));
  if (size < 0) return fail(ValueError, "length argument must be non-negative");
  const int128 number = *integer_of(call.self);
  const bool is_signed = is_true(call[2]);
  if (number < 0 && !is_signed)
    return fail(OverflowError, "can't convert negative int to unsigned");
  const auto significant = static_cast<int>(std::min<std::int64_t>(size, 9));
  if (size == 0 ? number != 0 : number >> (8 * significant - is_signed) != -(number < 0))
    return fail(OverflowError, "int too big to convert");
  text_builder made;
  const std::string_view padding{number < 0 ? "\xff" : "", 1};
  if (is_big) made.add(padding, static_cast<std::size_t>(size - significant));
  for (int index = 0; index < significant; ++index)
    made.add(static_cast<char>(number >> 8 * (is_big ? significant - 1 - index : index)));
  if (!is_big) made.add(padding, static_cast<std::size_t>(size - significant));
  return made.finish(tag::bytes);
}

result<value> from_bytes(const invocation& call) {
  MORTISE_TRY_LET(is_big, is_big_endian(call));
  if (integer_of(call[0])) return fail(TypeError, "cannot convert 'int' object to bytes");
  MORTISE_TRY_LET(given, call.in(bytes_type.as_value(), call[0]));
  const std::string_view bytes = bytes_of(given);
  int128 number = 0;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    const char byte = bytes[is_big ? index : bytes.size() - 1 - index];
    number = index == 0 && is_true(call[2]) ? static_cast<signed char>(byte)
                                            : number * 256 + static_cast<unsigned char>(byte);
    MORTISE_TRY(make_integer(number));
  }
  return make_integer(number);
}

std::uint64_t size_of_self(const invocation& call) {
  return static_cast<std::uint64_t>(magnitude(*integer_of(call.self)));
}

result<value> is_whole(const invocation& call) {
  const double real = *to_real(call.self);
  return std::isfinite(real) && real == std::floor(real);
}

constexpr builtin int_method_list[] = {
    {"bit_count", "",
     [](const invocation& call) -> result<value> { return std::popcount(size_of_self(call)); }},
    {"bit_length", "",
     [](const invocation& call) -> result<value> { return std::bit_width(size_of_self(call)); }},
    {"to_bytes", "length? byteorder? * signed?", &to_bytes},
    {"is_integer", "", &is_whole},
};
constexpr builtin from_bytes_method[] = {{"from_bytes", "bytes byteorder? * signed?", &from_bytes}};
constexpr builtin_table int_methods = int_method_list;
constexpr builtin_table float_methods = int_methods.last(1);
constexpr builtin_table int_class_methods = from_bytes_method;

constexpr builtin number_builtins[] = {
    {"abs", "x /", &absolute},
    {"bin", "x /", &in_base<'b'>},
    {"divmod", "x y /", &quotient_and_rest},
    {"hex", "x /", &in_base<'x'>},
    {"oct", "x /", &in_base<'o'>},
    {"pow", "base exp mod?", &power_function},
    {"round", "number ndigits?", &round_function},
    {"sum", "iterable / start?", &sum_function},
};

}  // namespace

constexpr builtin_table number_functions = number_builtins;

constinit type_object int_type{{"int", "x? / base?", &make_int},
                               {{&int_methods},
                                &int_class_methods,
                                " as_integer_ratio conjugate denominator imag numerator real "}};
constinit type_object float_type{
    {"float", "x? /", &make_float},
    {{&float_methods}, nullptr, " as_integer_ratio conjugate from_number fromhex hex imag real "}};
constinit type_object bool_type{
    {"bool", "x? /", [](const invocation& call) -> result<value> { return is_true(call[0]); }}};

result<double> to_real(const value& given) {
  if (is_real(given)) return real_of(given);
  if (const std::optional<int128> number = integer_of(given)) return static_cast<double>(*number);
  return fail(TypeError, "must be real number, not ", type_name(given));
}

}  // namespace MORTISE_NAMESPACE::script
