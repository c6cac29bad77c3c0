#include "src/cdecl/arithmetic.h"

#include <cmath>
#include <compare>

#include <mortise/types/bits.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr const char* wrong_operand = "an operator has an operand of the wrong type";
constexpr const char* overflows = "the arithmetic overflows";

bool is_real(const ctype& type) { return type.kind() == type_kind::real; }
bool is_pointer(const ctype& type) { return type.kind() == type_kind::pointer; }
bool is_number(const ctype& type) {
  return (type.is_integral() || is_real(type)) && type.is_complete();
}

bool is_comparison(token_kind operation) {
  return operation == punctuator('<') || operation == punctuator('>') ||
         (operation >= token_kind::less_equal && operation <= token_kind::not_equal);
}

bool holds(token_kind comparison, std::partial_ordering order) {
  if (comparison == punctuator('<')) return order < 0;
  if (comparison == punctuator('>')) return order > 0;
  if (comparison == token_kind::less_equal) return order <= 0;
  if (comparison == token_kind::greater_equal) return order >= 0;
  return (order == 0) == (comparison == token_kind::equal);
}

operand wrapped(const ctype& type, uint128 bits) {
  return {&type, nullptr, wide_integer::extend(bits, 8 * type.size(), type.is_signed()).bits};
}

template <class Number>
operand rounded(const ctype& type, Number number) {
  if (type.scalar() == scalar::float16 || type.scalar() == scalar::float128) {
    return {&type, "constants of this real type are not supported"};
  }
  return {&type, nullptr, 0,
          type.size() == 4   ? static_cast<float>(number)
          : type.size() == 8 ? static_cast<double>(number)
                             : static_cast<long double>(number)};
}

// Of two pointers after `?`, a null constant takes the other's type, and else `void *` wins.
bool gives_way(const operand& first, const operand& second) {
  const auto is_void = [](const operand& pointer) {
    return pointer.type->element().kind() == type_kind::void_type;
  };
  const auto is_null = [&](const operand& pointer) {
    return is_void(pointer) && pointer.why_unknown == nullptr && !pointer.is_true();
  };
  return is_null(first) || (is_void(second) && !is_null(second));
}

template <class Real>
long double calculate(char operation, Real left, Real right) {
  return operation == '+'   ? left + right
         : operation == '-' ? left - right
         : operation == '*' ? left * right
                            : left / right;
}

}  // namespace

operand unknown_like(const operand& cause, const ctype& type) noexcept {
  return {.type = &type, .why_unknown = cause.why_unknown, .is_variable = cause.is_variable};
}

operand arithmetic::integer(scalar type, uint128 bits) const noexcept {
  return wrapped(names_.basic(type), bits);
}

operand arithmetic::size(std::size_t bytes) const noexcept {
  const target_facts facts = facts_of(names_.machine);
  return integer(facts.pointer_size == 4 ? scalar::unsigned_int
                 : facts.long_size == 8  ? scalar::unsigned_long
                                         : scalar::unsigned_long_long,
                 bytes);
}

operand arithmetic::value_of(operand given) const {
  const ctype& type = *given.type;
  if (type.kind() == type_kind::array || type.kind() == type_kind::function) {
    const result<const ctype&> pointer =
        names_.pointer_to(type.kind() == type_kind::array ? type.element() : type);
    if (!pointer) return {&type, "the type is nested too deep"};
    given.type = &*pointer;
  } else if (given.is_object && given.why_unknown == nullptr) {
    given.why_unknown = "it reads memory";
  }
  if (given.bit_width != 0 && given.bit_width <= 32) {
    given.type = &names_.basic(given.bit_width < 32 || type.is_signed() ? scalar::signed_int
                                                                        : scalar::unsigned_int);
  }
  given.is_object = false;
  given.bit_width = 0;
  return given;
}

operand arithmetic::convert(operand given, const ctype& type) const {
  given = value_of(given);
  const ctype& from = *given.type;
  if (given.why_unknown != nullptr) return unknown_like(given, type);
  if (!(is_number(type) || is_pointer(type)))
    return {&type, "its type is not a number or a pointer"};
  if (type.kind() == type_kind::boolean) return {&type, nullptr, given.is_true()};
  if (given.is_string) {
    if (!is_pointer(type)) return {&type, "a string's address is not known"};
    given.type = &type;
    return given;
  }
  if ((is_pointer(type) && is_real(from)) || (is_real(type) && is_pointer(from)))
    return {&type, wrong_operand};
  if (is_real(type)) {
    if (is_real(from)) return rounded(type, given.real);
    return given.is_negative() ? rounded(type, static_cast<int128>(given.bits))
                               : rounded(type, given.bits);
  }
  if (!is_real(from)) return wrapped(type, given.bits);
  const long double whole = std::trunc(given.real);
  const int value_bits = static_cast<int>(8 * type.size()) - (type.is_signed() ? 1 : 0);
  const long double limit = std::ldexp(1.0L, value_bits);
  if (std::isnan(whole) || whole >= limit || whole < (type.is_signed() ? -limit : 0))
    return {&type, overflows};
  return wrapped(type, whole < 0 ? static_cast<uint128>(static_cast<int128>(whole))
                                 : static_cast<uint128>(whole));
}

// Also strips an enum, a typedef or a character type down to the standard integer.
const ctype& arithmetic::promoted(const ctype& type) const noexcept {
  if (!type.is_integral()) return type.canonical();
  if (type.size() < 4) return names_.basic(scalar::signed_int);
  if (type.scalar() >= scalar::wchar)
    return names_.basic(type.is_signed() ? scalar::signed_int : scalar::unsigned_int);
  return names_.basic(type.scalar());
}

const ctype& arithmetic::common_type(const ctype& left, const ctype& right) const noexcept {
  // The scalars are listed by rank, each unsigned type after its signed one, and reals last.
  const ctype& high = promoted(promoted(left).scalar() > promoted(right).scalar() ? left : right);
  const ctype& low = promoted(promoted(left).scalar() > promoted(right).scalar() ? right : left);
  const bool must_be_unsigned =
      !is_real(high) && high.is_signed() && !low.is_signed() && high.size() == low.size();
  return must_be_unsigned ? names_.basic(unsigned_form(high.scalar())) : high;
}

operand arithmetic::unary(token_kind operation, operand given) const {
  if (operation == punctuator('!')) {
    return binary(token_kind::equal, convert(given, names_.basic(scalar::boolean)),
                  integer(scalar::signed_int, 0));
  }
  given = value_of(given);
  if (!is_number(*given.type))
    return {given.type, given.why_unknown != nullptr ? given.why_unknown : wrong_operand};
  given = convert(given, promoted(*given.type));
  if (operation == punctuator('+') || given.why_unknown != nullptr) return given;
  if (operation == punctuator('~'))
    return is_real(*given.type) ? operand{given.type, wrong_operand}
                                : wrapped(*given.type, ~given.bits);
  return is_real(*given.type) ? rounded(*given.type, -given.real)
                              : on_integers(operation, {given.type}, given);
}

operand arithmetic::binary(token_kind operation, operand left, operand right) const {
  const ctype& truth = names_.basic(scalar::signed_int);
  if (operation == token_kind::logical_and || operation == token_kind::logical_or) {
    left = convert(left, names_.basic(scalar::boolean));
    const bool is_settled =
        left.why_unknown != nullptr || left.is_true() == (operation == token_kind::logical_or);
    return convert(is_settled ? left : convert(right, names_.basic(scalar::boolean)), truth);
  }
  left = value_of(left);
  right = value_of(right);
  if (is_pointer(*left.type) || is_pointer(*right.type)) return on_pointers(operation, left, right);
  if (!is_number(*left.type) || !is_number(*right.type)) return {&truth, wrong_operand};
  if (operation == token_kind::shift_left || operation == token_kind::shift_right)
    return shift(operation, left, right);

  const ctype& common = common_type(*left.type, *right.type);
  left = convert(left, common);
  right = convert(right, common);
  if (left.why_unknown != nullptr || right.why_unknown != nullptr) {
    return unknown_like(left.why_unknown != nullptr ? left : right,
                        is_comparison(operation) ? truth : common);
  }
  return is_real(common) ? on_reals(operation, left, right) : on_integers(operation, left, right);
}

operand arithmetic::on_integers(token_kind operation, const operand& left,
                                const operand& right) const noexcept {
  const ctype& type = *left.type;
  const auto a = static_cast<int128>(left.bits);
  const auto b = static_cast<int128>(right.bits);
  if (is_comparison(operation)) {
    return integer(scalar::signed_int,
                   holds(operation, type.is_signed() ? a <=> b : left.bits <=> right.bits));
  }
  int128 exact = 0;
  bool is_lost = false;
  switch (static_cast<char>(operation)) {
    case '&': return wrapped(type, left.bits & right.bits);
    case '|': return wrapped(type, left.bits | right.bits);
    case '^': return wrapped(type, left.bits ^ right.bits);
    case '+': is_lost = __builtin_add_overflow(a, b, &exact); break;
    case '-': is_lost = __builtin_sub_overflow(a, b, &exact); break;
    case '*':
      exact = static_cast<int128>(left.bits * right.bits);
      is_lost = a != 0 && (a == -1 ? exact == b && b != 0 : exact / a != b);
      break;
    default: {
      const bool divides = operation == punctuator('/');
      if (b == 0) return {&type, "it divides by zero"};
      if (!type.is_signed())
        return wrapped(type, divides ? left.bits / right.bits : left.bits % right.bits);
      if (b == -1) return divides ? on_integers(punctuator('-'), {&type}, left) : operand{&type};
      exact = divides ? a / b : a % b;
    }
  }
  const operand made = wrapped(type, static_cast<uint128>(exact));
  return type.is_signed() && (is_lost || made.bits != static_cast<uint128>(exact))
             ? operand{&type, overflows}
             : made;
}

operand arithmetic::on_reals(token_kind operation, const operand& left,
                             const operand& right) const noexcept {
  if (is_comparison(operation))
    return integer(scalar::signed_int, holds(operation, left.real <=> right.real));
  const auto letter = static_cast<char>(operation);
  if (std::string_view{"+-*/"}.find(letter) == std::string_view::npos)
    return {left.type, wrong_operand};
  const std::size_t size = left.type->size();
  return rounded(*left.type, size == 4   ? calculate(letter, static_cast<float>(left.real),
                                                     static_cast<float>(right.real))
                             : size == 8 ? calculate(letter, static_cast<double>(left.real),
                                                     static_cast<double>(right.real))
                                         : calculate(letter, left.real, right.real));
}

operand arithmetic::on_pointers(token_kind operation, operand left, operand right) const {
  const ctype& address = *size(0).type;
  if (is_comparison(operation))
    return binary(operation, convert(left, address), convert(right, address));
  if (operation == punctuator('+') && !is_pointer(*left.type)) std::swap(left, right);
  const bool is_difference = operation == punctuator('-') && is_pointer(*right.type);
  const bool is_step =
      (operation == punctuator('+') || operation == punctuator('-')) && right.type->is_integral();
  if (!is_pointer(*left.type) || (!is_difference && !is_step)) return {left.type, wrong_operand};

  const ctype& pointee = left.type->element();
  const bool steps_by_bytes =
      pointee.kind() == type_kind::void_type || pointee.kind() == type_kind::function;
  if (!steps_by_bytes && !pointee.is_complete())
    return {left.type, "the size of a pointee is not known"};
  const operand stride = size(steps_by_bytes ? 1 : pointee.size());
  if (is_step) {
    return convert(binary(operation, convert(left, address),
                          binary(punctuator('*'), convert(right, address), stride)),
                   *left.type);
  }
  const ctype& difference =
      names_.basic(static_cast<scalar>(static_cast<int>(address.scalar()) - 1));
  const operand bytes = binary(operation, convert(left, address), convert(right, address));
  return binary(punctuator('/'), convert(bytes, difference), convert(stride, difference));
}

// As in GCC, a signed number may be shifted into its sign: headers say `1 << 31`.
operand arithmetic::shift(token_kind operation, const operand& left, const operand& right) const {
  const ctype& type = promoted(*left.type);
  if (is_real(type) || is_real(*right.type)) return {&type, wrong_operand};
  if (left.why_unknown != nullptr || right.why_unknown != nullptr)
    return unknown_like(left.why_unknown != nullptr ? left : right, type);
  if (right.bits >= 8 * type.size())
    return {&type, "it shifts by a negative count, or by the whole width"};
  const auto count = static_cast<int>(right.bits);
  if (operation == token_kind::shift_left) return wrapped(type, left.bits << count);
  return wrapped(type, left.is_negative() ? ~(~left.bits >> count) : left.bits >> count);
}

operand arithmetic::choose(operand condition, operand if_true, operand if_false) const {
  condition = convert(condition, names_.basic(scalar::boolean));
  if_true = value_of(if_true);
  if_false = value_of(if_false);
  const ctype& type =
      is_number(*if_true.type) && is_number(*if_false.type)
          ? common_type(*if_true.type, *if_false.type)
      : is_pointer(*if_false.type) && (!is_pointer(*if_true.type) || gives_way(if_true, if_false))
          ? *if_false.type
          : *if_true.type;
  if (condition.why_unknown != nullptr) return unknown_like(condition, type);
  return convert(condition.is_true() ? if_true : if_false, type);
}

}  // namespace MORTISE_NAMESPACE::detail
