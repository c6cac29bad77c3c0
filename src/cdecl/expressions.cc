// Constant expressions, and the types of others, for sizeof and typeof.
#include <algorithm>
#include <cmath>

#include <mortise/types/bits.h>
#include <mortise/types/compare.h>

#include "src/cdecl/literals.h"
#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

// 0 if it is no binary operator.
int precedence(token_kind kind) {
  switch (kind) {
    case token_kind::logical_or: return 1;
    case token_kind::logical_and: return 2;
    case token_kind::equal:
    case token_kind::not_equal: return 6;
    case token_kind::less_equal:
    case token_kind::greater_equal: return 7;
    case token_kind::shift_left:
    case token_kind::shift_right: return 8;
    default: break;
  }
  switch (static_cast<char>(kind)) {
    case '|': return 3;
    case '^': return 4;
    case '&': return 5;
    case '<':
    case '>': return 7;
    case '+':
    case '-': return 9;
    case '*':
    case '/':
    case '%': return 10;
    default: return 0;
  }
}

operand variable(const ctype& type, const char* why) {
  return {.type = &type, .why_unknown = why, .is_object = true, .is_variable = true};
}

operand object_at(operand address, const ctype& type) {
  if (address.is_string) address = {&type, "it reads memory"};
  address.type = &type;
  address.is_object = true;
  return address;
}

}  // namespace

// expression: conditional-expression ("," conditional-expression)*
operand parser::expression() {
  operand last = conditional_expression();
  while (accept(',')) {
    last = arithmetic_.value_of(conditional_expression());
    if (last.why_unknown == nullptr) last = {last.type, "it has a comma operator"};
  }
  return last;
}

// conditional-expression: binary-expression ("?" expression? ":" conditional-expression)?
operand parser::conditional_expression(operand first) {
  const operand condition = binary_expression(first, 1);
  if (!is('?')) return condition;
  const nesting level{*this};
  advance();
  const operand if_true = is(':') ? condition : expression();
  expect(':');
  return arithmetic_.choose(condition, if_true, conditional_expression());
}

// binary-expression: cast-expression (operator cast-expression)*, by precedence
operand parser::binary_expression(operand left, int weakest) {
  for (int own = precedence(current_.kind); own >= weakest; own = precedence(current_.kind)) {
    const token_kind operation = current_.kind;
    advance();
    left = arithmetic_.binary(operation, left, binary_expression(cast_expression(), own + 1));
  }
  return left;
}

// cast-expression: ("(" type-name ")" | unary-operator) cast-expression | size-expression
//                | ("(" expression ")" | primary-expression) postfix*
operand parser::cast_expression() {
  while (word() == keyword::extension) advance();
  if (word() >= keyword::sizeof_word && word() <= keyword::preferred_alignof_word)
    return size_expression();
  const token start = current_;
  const bool is_prefix = is('(') || is('+') || is('-') || is('~') || is('!') || is('*') || is('&');
  if (!is_prefix) return postfix_expression(primary_expression());

  const nesting level{*this};
  advance();
  if (start.kind == punctuator('(')) {
    if (is('{')) fail_at(start, errc::unsupported, "a statement expression is not a constant");
    if (!starts_type(current_)) {
      const operand inner = expression();
      expect(')');
      return postfix_expression(inner);
    }
    const ctype& type = type_name();
    expect(')');
    if (!is('{'))
      return arithmetic_.convert(cast_expression(),
                                 data_of(type).alignment != 0 ? type.canonical() : type);
    skip_brackets();
    return postfix_expression(
        {.type = &type, .why_unknown = "it is a compound literal", .is_object = true});
  }
  operand given = cast_expression();
  if (start.kind == punctuator('&')) {
    if (!given.is_object && given.why_unknown == nullptr)
      given = {given.type, "it takes the address of a value"};
    given.type = &checked(start, names_.pointer_to(*given.type));
    given.is_object = false;
    return given;
  }
  if (start.kind != punctuator('*')) return arithmetic_.unary(start.kind, given);
  given = arithmetic_.value_of(given);
  if (given.type->kind() != type_kind::pointer)
    fail_at(start, errc::type_mismatch, "'*' needs a pointer, not ", given.type->name());
  return object_at(given, given.type->element());
}

// size-expression: ("sizeof" | "_Alignof") ("(" type-name ")" | cast-expression)
operand parser::size_expression() {
  const nesting level{*this};
  const token start = current_;
  const keyword asked = word();
  advance();
  const bool is_of_type = is('(') && starts_type(peek());
  if (is_of_type) advance();
  const operand of = is_of_type ? operand{&type_name()} : cast_expression();
  if (is_of_type) expect(')');
  const ctype& type = *of.type;
  require_usable(start, type);
  if (type.kind() == type_kind::void_type || type.kind() == type_kind::function)
    return arithmetic_.size(1);
  if (!(asked == keyword::sizeof_word ? type : type.item()).is_complete()) {
    fail_at(start, errc::incomplete_type, "the size of ", type.name(), " is not known");
  }
  if (of.bit_width != 0)
    fail_at(start, errc::type_mismatch, "a bit-field has no size or alignment");
  if (asked == keyword::sizeof_word) return arithmetic_.size(type.size());
  if (!is_of_type && of.is_object)
    fail_at(start, errc::unsupported, "the alignment of a variable or member is not supported");
  if (asked == keyword::alignof_word) require_one_alignment(start, type);

  // On i686, GCC would rather align an 8-byte number to 8, though in a struct it takes 4.
  const ctype& item = type.item();
  const std::size_t part = item.kind() == type_kind::complex ? item.size() / 2 : item.size();
  const bool prefers_8 = asked == keyword::preferred_alignof_word && item.is_arithmetic() &&
                         part == 8 && required_alignment(type) == 0;
  return arithmetic_.size(prefers_8 ? 8 : type.alignment());
}

// postfix: "[" expression "]" | "." name | "->" name | "(" arguments ")"
operand parser::postfix_expression(operand base) {
  for (;;) {
    if (is('[')) {
      base = element_of(base);
    } else if (accept('.')) {
      base = member_of(base);
    } else if (accept(token_kind::arrow)) {
      base = arithmetic_.value_of(base);
      base = member_of(object_at(base, base.type->element()));
    } else if (is('(')) {
      const ctype& callee = arithmetic_.value_of(base).type->element();
      if (callee.kind() != type_kind::function)
        fail_at(current_, errc::type_mismatch, "only a function can be called");
      skip_brackets();
      base = {.type = &callee.element(), .why_unknown = "it calls a function", .is_variable = true};
    } else {
      return base;
    }
  }
}

operand parser::element_of(const operand& array) {
  const nesting level{*this};
  const token start = current_;
  advance();
  const operand address = arithmetic_.binary(punctuator('+'), array, expression());
  expect(']');
  if (address.type->kind() != type_kind::pointer)
    fail_at(start, errc::type_mismatch, "only an array or a pointer can be indexed");
  return object_at(address, address.type->element());
}

operand parser::member_of(const operand& record) {
  const field_info* field = record.type->field(current_.text);
  if (field == nullptr) field = record.type->macro_field(current_.text);
  if (field == nullptr) {
    require_usable(current_, *record.type);
    fail_at(current_, errc::not_found, record.type->name(), " has no member '", current_.text, "'");
    return record;
  }
  advance();
  operand member =
      object_at(record, record.type->is_const() ? names_.const_of(*field->type) : *field->type);
  member.bits += field->offset();
  member.bit_width = static_cast<std::uint8_t>(field->is_bit_field ? field->bit_width : 0);
  if (field->is_bit_field) member.why_unknown = "a bit-field has no address";
  return member;
}

// primary-expression: number | character | string+ | name | offsetof | generic-selection
operand parser::primary_expression() {
  if (is(token_kind::string) || is(token_kind::character)) return quoted_literal();
  if (word() == keyword::offsetof_word) return offsetof_expression();
  if (word() == keyword::generic_word) return generic_selection();
  if (is_name()) return named_operand();
  operand made = arithmetic_.integer(scalar::signed_int, 1);
  if (!is(token_kind::number)) {
    fail_expecting("an expression");
  } else if (const result<number_literal> number = read_number(current_.text, names_.machine)) {
    made = {&names_.basic(number->type), nullptr, number->integer, number->real};
  } else {
    fail_at(current_, number.error().code(), number.error().message());
  }
  advance();
  return made;
}

operand parser::named_operand() {
  const token name = current_;
  advance();
  const auto parameter =
      std::find_if(parameters_.rbegin(), parameters_.rend(),
                   [&](const named_parameter& named) { return named.name == name.name; });
  if (parameter != parameters_.rend()) return variable(*parameter->type, "it uses a parameter");
  if (name.text.starts_with("__builtin_") && is('(')) return builtin_call(name);

  define_if_pending(*name.name);
  // A header's own macros are already expanded.
  const entry* const found =
      is_header() || is_expansion_ ? name.name->ordinary : scope::meaning_of(*name.name);
  if (found == nullptr || found->is_typedef) {
    fail_at(name, errc::not_found, "'", name.text,
            found == nullptr ? "' is not declared" : "' is a type, not a value");
  } else if (found->is_compiled_macro()) {
    fail_at(name, errc::unsupported, "the macro '", name.text,
            "' is not a constant; take it from a library, like a function or a variable");
  } else if (found->declared == nullptr) {
    fail_at(name, errc::unsupported, "'", name.text, "'", was_set_aside,
            first_cause(found->reason));
  } else if (found->needs_parentheses) {
    fail_at(name, errc::unsupported, "the macro '", name.text,
            "' has no parentheses, so C would not take it as one value here");
  } else if (const constant* const value = found->value) {
    const bool is_string = value->kind == constant_kind::string;
    return {value->type, nullptr,       static_cast<uint128>(value->integer),
            value->real, value->string, is_string};
  } else {
    return variable(*found->declared, found->kind == declaration_kind::function
                                          ? "it uses a function's address"
                                          : "it uses a variable");
  }
  return arithmetic_.integer(scalar::signed_int, 1);
}

// Our types forget `volatile`, which nameless struct is which, and that _Float32 is not `float`.
// So we know when two differ, but that they are the same only for the plainest.
bool parser::are_same_type(const token& at, const ctype& a, const ctype& b) {
  if (!compatible_unqualified(a, b)) return false;
  const auto is_plain = [](const ctype& type) {
    return type.kind() == type_kind::integer || type.kind() == type_kind::boolean ||
           !type.tag().empty() ||
           (type.kind() == type_kind::real &&
            type.declared_name() == type.canonical().declared_name());
  };
  if (!is_plain(a) || !is_plain(b))
    fail_at(at, errc::unsupported, "comparing types such as ", a.name(), " is not supported");
  return true;
}

// The built-in functions that headers use in constants.
operand parser::builtin_call(const token& at) {
  const nesting level{*this};
  const std::string_view name = at.text.substr(std::string_view{"__builtin_"}.size());
  advance();
  if (name == "types_compatible_p") {
    const ctype& first = type_name();
    expect(',');
    const bool is_same = are_same_type(at, first, type_name());
    expect(')');
    return arithmetic_.integer(scalar::signed_int, is_same);
  }
  std::vector<operand> given;
  for (bool goes_on = !is(')'); goes_on; goes_on = accept(','))
    given.push_back(conditional_expression());
  expect(')');

  for (const auto& [suffix, id] :
       {std::pair{"", scalar::float64}, {"f", scalar::float32}, {"l", scalar::long_double}}) {
    if (name == concat("huge_val", suffix) || name == concat("inf", suffix))
      return {&names_.basic(id), nullptr, 0, HUGE_VALL};
    const bool has_no_payload = given.size() == 1 && given[0].is_string && given[0].string.empty();
    if (name == concat("nan", suffix) && has_no_payload)
      return {&names_.basic(id), nullptr, 0, std::nanl("")};
  }
  if (name == "constant_p" && given.size() == 1)
    return arithmetic_.integer(scalar::signed_int,
                               arithmetic_.value_of(given[0]).why_unknown == nullptr);
  if (name == "expect" && given.size() == 2)
    return arithmetic_.convert(given[0], names_.basic(scalar::signed_long));
  if (name == "choose_expr" && given.size() == 3 && given[0].why_unknown == nullptr)
    return given[given[0].is_true() ? 1 : 2];
  if ((name == "bswap16" || name == "bswap32" || name == "bswap64") && given.size() == 1) {
    const scalar wide = facts_of(names_.machine).long_size == 8 ? scalar::unsigned_long
                                                                : scalar::unsigned_long_long;
    operand swapped =
        arithmetic_.convert(given[0], names_.basic(name == "bswap16"   ? scalar::unsigned_short
                                                   : name == "bswap32" ? scalar::unsigned_int
                                                                       : wide));
    swapped.bits = __builtin_bswap64(static_cast<std::uint64_t>(swapped.bits)) >>
                   (64 - 8 * swapped.type->size());
    return swapped;
  }
  fail_at(at, errc::unsupported, "this use of '", at.text, "' is not supported");
  return arithmetic_.integer(scalar::signed_int, 1);
}

// offsetof: "__builtin_offsetof" "(" type-name "," name ("." name | "[" expression "]")* ")"
operand parser::offsetof_expression() {
  const nesting level{*this};
  advance();
  expect('(');
  const operand record{.type = &type_name(), .is_object = true};
  expect(',');
  const operand member = postfix_expression(member_of(record));
  expect(')');
  const operand offset = arithmetic_.size(static_cast<std::size_t>(member.bits));
  return member.why_unknown != nullptr ? unknown_like(member, *offset.type) : offset;
}

// generic-selection: "_Generic" "(" expression ("," (type-name | "default") ":" expression)+ ")"
operand parser::generic_selection() {
  const nesting level{*this};
  const token start = current_;
  advance();
  expect('(');
  const ctype& type = *arithmetic_.value_of(conditional_expression()).type;
  std::optional<operand> chosen;
  while (accept(',')) {
    const bool is_default = current_.text == "default";
    if (is_default) advance();
    const bool matches = is_default ? !chosen : are_same_type(start, type, type_name());
    expect(':');
    const operand choice = conditional_expression();
    if (matches) chosen = choice;
  }
  expect(')');
  if (!chosen) fail_at(start, errc::type_mismatch, "_Generic has no case for ", type.name());
  return chosen.value_or(operand{&type});
}

operand parser::quoted_literal() {
  const token start = current_;
  if (!is(token_kind::string) && !is(token_kind::character)) {
    fail_expecting("a string");
    return arithmetic_.integer(scalar::signed_int, 1);
  }
  string_literal text;
  do {
    if (const char* const complaint = append_literal(current_.text, text))
      fail_at(current_, errc::syntax_error, complaint);
    advance();
  } while (start.kind == token_kind::string && is(token_kind::string));

  const ctype& unit = names_.basic(text.unit == scalar::char8 && start.kind == token_kind::string
                                       ? scalar::plain_char
                                       : text.unit);
  if (start.kind == token_kind::string) {
    const auto pairs = unit.size() == 2 ? std::ranges::count_if(
                                              text.characters,
                                              [](char32_t character) { return character > 0xffff; })
                                        : 0;
    const std::size_t length = unit.size() == 1
                                   ? text.bytes.size()
                                   : text.characters.size() + static_cast<std::size_t>(pairs);
    return {.type = &checked(start, names_.array_of(unit, length + 1, true)),
            .string = names_.type_arena->copy(text.bytes),
            .is_string = true};
  }
  const bool is_plain = text.unit == scalar::plain_char;
  if (text.bytes.empty() || (is_plain ? text.bytes.size() > 4 : text.characters.size() > 1)) {
    fail_at(start, errc::syntax_error, "this is not one character");
    return arithmetic_.integer(scalar::signed_int, 1);
  }
  if (!is_plain) return arithmetic_.integer(text.unit, text.characters[0]);
  uint128 joined = 0;  // 'ab' is 'a' << 8 | 'b'.
  for (const char byte : text.bytes) joined = joined << 8 | static_cast<unsigned char>(byte);
  return arithmetic_.convert(
      arithmetic_.integer(text.bytes.size() == 1 ? scalar::plain_char : scalar::signed_int, joined),
      names_.basic(scalar::signed_int));
}

operand parser::as_integer(const token& at, operand given, std::string_view what) {
  given = arithmetic_.value_of(given);
  if (given.why_unknown != nullptr) {
    fail_at(at, errc::invalid_type, what, " is not a constant: ", given.why_unknown);
  } else if (!given.type->is_integral()) {
    fail_at(at, errc::invalid_type, what, " must be an integer, not ", given.type->name());
  }
  return has_failed() ? arithmetic_.integer(scalar::signed_int, 1) : given;
}

operand parser::integer_constant(std::string_view what) {
  const token start = current_;
  return as_integer(start, conditional_expression(), what);
}

std::size_t parser::count_of(const token& at, const operand& number, std::string_view what) {
  const operand count = as_integer(at, number, what);
  if (count.is_negative()) fail_at(at, errc::invalid_type, what, " is negative");
  if (count.bits > SIZE_MAX) fail_at(at, errc::limit_exceeded, what, " overflows");
  return has_failed() ? 1 : static_cast<std::size_t>(count.bits);
}

constant parser::to_constant(const token& at, operand given) {
  if (given.is_string)
    return {.kind = constant_kind::string, .type = given.type, .string = given.string};
  given = arithmetic_.value_of(given);
  if (given.why_unknown != nullptr)
    fail_at(at, errc::invalid_argument, "this is not a constant: ", given.why_unknown);
  const type_kind kind = given.type->kind();
  return {kind == type_kind::real      ? constant_kind::real
          : kind == type_kind::pointer ? constant_kind::pointer
                                       : constant_kind::integer,
          given.type, static_cast<int128>(given.bits), given.real};
}

}  // namespace MORTISE_NAMESPACE::detail
