#include "src/cli/arguments.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <optional>

#include "src/cli/json.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

template <class... Parts>
[[noreturn]] void refuse(errc code, const Parts&... parts) {
  throw exception{messages::fail(code, parts...)};
}

// Decimal, or after 0x, 0o or 0b; up to 128 bits.
std::optional<value> read_integer(std::string_view word) {
  std::string_view digits = word;
  const bool is_negative = digits.starts_with('-');
  if (is_negative || digits.starts_with('+')) digits.remove_prefix(1);
  const char prefix =
      digits.size() > 2 && digits[0] == '0' ? static_cast<char>(digits[1] | 0x20) : '\0';
  const unsigned base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 10;
  if (base != 10) digits.remove_prefix(2);
  const auto digit_of = [base](char letter) {
    return std::string_view{"0123456789abcdef", base}.find(
        static_cast<char>(std::tolower(static_cast<unsigned char>(letter))));
  };
  if (digits.empty() || std::ranges::any_of(digits, [&](char letter) {
        return digit_of(letter) == std::string_view::npos;
      }))
    return std::nullopt;

  uint128 magnitude = 0;
  for (const char letter : digits) {
    if (magnitude > (~uint128{} - digit_of(letter)) / base)
      refuse(errc::out_of_range, word, " needs more than 128 bits");
    magnitude = magnitude * base + digit_of(letter);
  }
  if (base == 10 && digits[0] == '0' && magnitude > 7) {
    const std::string_view rest = digits.substr(digits.find_first_not_of('0'));
    refuse(errc::invalid_argument, word, " could be octal or decimal; write 0o", rest, " or ",
           rest);
  }
  if (is_negative && magnitude > uint128{1} << 127)
    refuse(errc::out_of_range, word, " needs more than 128 bits");
  return is_negative ? value{static_cast<int128>(0 - magnitude)} : value{magnitude};
}

// At the precision of `size` bytes, since rounding twice can be off by one bit.
std::optional<value> read_real(const std::string& word, std::size_t size) {
  if (word.empty() || std::isspace(static_cast<unsigned char>(word[0])) != 0) return std::nullopt;
  char* end = nullptr;
  errno = 0;
  const long double number = size == 4   ? std::strtof(word.c_str(), &end)
                             : size <= 8 ? std::strtod(word.c_str(), &end)
                                         : std::strtold(word.c_str(), &end);
  if (end != word.c_str() + word.size()) return std::nullopt;
  if (errno == ERANGE && std::isinf(number))
    refuse(errc::out_of_range, word, " overflows a real of ", size, " bytes");
  return size <= 8 ? value{static_cast<double>(number)} : value{number};
}

value read_number(const ctype& type, const std::string& word, const declarations& known) {
  const bool takes_reals = type.kind() == type_kind::real || type.kind() == type_kind::complex;
  if (takes_reals && word == "-0") return -0.0;
  if (std::optional<value> integer = read_integer(word)) return *integer;
  if (std::optional<value> real =
          read_real(word, takes_reals ? type.element().size() : sizeof(double)))
    return *real;
  const result<const constant&> named = known.evaluate(word);
  if (named) return *named;
  refuse(errc::type_mismatch, type.name(), " takes a number or a constant, not '", word, "'\n",
         named.error().message());
}

value read_address(const ctype& type, const value& number) {
  if (number.kind() != value_kind::integer) return number;
  // C writes the highest addresses as small negative numbers: (void *)-1.
  const result<std::intptr_t> negative = number.as<std::intptr_t>();
  return value::pointer(type, negative ? static_cast<std::uintptr_t>(*negative)
                                       : number.as<std::uintptr_t>().value())
      .value();
}

// The type of each item decides how it is read. One with no type is left for the store to refuse.
value from_json(const ctype& type, const json_node& node, const declarations& known) {
  using kind = json_node::kind;
  if (node.form == kind::null) return nullptr;
  if (node.form == kind::string && takes_text(type)) return read_text(&type, node.text);
  if (node.form == kind::string &&
      (type.has_elements() || (type.scalar() == scalar::plain_char && node.text.size() == 1)))
    return node.text;
  if (node.form == kind::string || node.form == kind::number) {
    const value number = read_number(type, node.text, known);
    return type.kind() == type_kind::pointer ? read_address(type, number) : number;
  }
  std::vector<value> items;
  std::vector<std::pair<std::string_view, value>> named;
  auto member = type.members().begin();
  for (const json_node& item : node.items) {
    while (member != type.members().end() && member->is_bit_field && member->name.empty()) ++member;
    const result<field_handle> field = field_handle::resolve(type, item.key);
    const ctype& inner = node.form == kind::object ? (field ? *field->field().type : type_of<int>())
                         : member != type.members().end() ? *member++->type
                                                          : type.element();
    try {
      items.push_back(from_json(inner, item, known));
    } catch (const exception& failure) {
      throw exception{error_in_part(failure.error(), node.form == kind::object
                                                         ? selector{item.key}
                                                         : selector{items.size()})};
    }
    named.emplace_back(item.key, items.back());
  }
  return node.form == kind::object ? value::named(named) : value::list(items);
}

// An array of what the pointer points to, or one struct. An array of items that are not all objects
// or arrays can only be one struct's members, in order.
value read_pointee(const ctype& pointee, const json_node& node, const declarations& known) {
  using kind = json_node::kind;
  const auto make = [&](const ctype& type) -> value {
    return cdata::make(type, from_json(type, node, known)).value();
  };
  const bool is_aggregate = pointee.is_record() || pointee.has_elements();
  const bool may_be_array =
      node.form == kind::array && std::ranges::all_of(node.items, [&](const json_node& item) {
        return !is_aggregate || item.form == kind::array || item.form == kind::object;
      });
  if (!may_be_array) return make(pointee);
  if (node.items.empty())
    refuse(errc::invalid_argument, "an empty array leaves C no room; write null, or --buffer 1");
  try {
    return make(array_of(pointee, node.items.size()).value());
  } catch (const exception& as_array) {
    try {
      if (is_aggregate) return make(pointee);
    } catch (const exception&) {
      throw exception{as_array.error()};
    }
    throw;
  }
}

bool is_quoted(const std::string& word) {
  return word.size() > 2 && word.front() == '"' && word.back() == '"';
}

// The constant that a word names, with or without quotes around it.
result<const constant&> constant_in(const std::string& word, const declarations& known) {
  const std::string inner = is_quoted(word) ? word.substr(1, word.size() - 2) : word;
  const std::size_t first = inner.find_first_not_of("(~ ");
  const bool starts_with_name =
      first != std::string::npos &&
      (std::isupper(static_cast<unsigned char>(inner[first])) != 0 || inner[first] == '_');
  return known.evaluate(starts_with_name ? inner : "");
}

}  // namespace

bool takes_text(const ctype& type) {
  const ctype& unit = type.element();
  return type.kind() == type_kind::pointer &&
         (unit.kind() == type_kind::void_type || unit.scalar() == scalar::wchar ||
          (unit.kind() == type_kind::integer && unit.size() == 1));
}

bool is_json_for_pointee(const ctype& parameter, const std::string& word) {
  const ctype& pointee = parameter.element();
  const std::size_t first = word.find_first_not_of(" \t\r\n");
  return parameter.kind() == type_kind::pointer && pointee.is_complete() &&
         pointee.scalar() != scalar::plain_char && pointee.scalar() != scalar::wchar &&
         first != std::string::npos &&
         (word[first] == '[' || (word[first] == '{' && pointee.is_record()));
}

value read_argument(const ctype& parameter, const std::string& word, const declarations& known) {
  if (parameter.kind() != type_kind::pointer) {
    const bool is_json = !parameter.is_arithmetic() || (parameter.kind() == type_kind::complex &&
                                                        word.find('[') != std::string::npos);
    return is_json ? from_json(parameter, parse_json(word), known)
                   : read_number(parameter, word, known);
  }
  if (word == "null") return nullptr;
  const scalar unit = parameter.element().scalar();
  if (unit == scalar::plain_char || unit == scalar::wchar) return read_text(&parameter, word);
  if (const std::optional<value> integer = read_integer(word))
    return read_address(parameter, *integer);
  if (const result<const constant&> named = known.evaluate(word);
      named && named->kind == constant_kind::pointer)
    return *named;
  if (is_json_for_pointee(parameter, word))
    return read_pointee(parameter.element(), parse_json(word), known);
  if (takes_text(parameter)) return read_text(&parameter, word);
  refuse(errc::type_mismatch, parameter.name(), " takes null",
         parameter.element().is_complete() ? ", an address, JSON or --buffer"
                                           : ", an address or --from",
         ", not '", word, "'");
}

value read_text(const ctype* parameter, const std::string& text) {
  if (parameter == nullptr || !takes_text(*parameter) || parameter->element().is_const())
    return text;
  const ctype& unit = parameter->element();
  const type_ref buffer =
      array_of(unit.kind() == type_kind::void_type ? type_of<char>() : unit, text.size() + 1)
          .value();
  return cdata::make(buffer, text).value();
}

value read_macro_argument(const std::string& word, const declarations& known) {
  if (word == "null") return nullptr;
  const result<const constant&> named = known.evaluate(word);
  if (named && named->type->is_arithmetic())
    return c_values<builtin_host>::typed_cast(*named->type, *named).value();
  if (named) return *named;
  if (std::optional<value> integer = read_integer(word)) return *integer;
  const unsigned char first = word.empty() ? ' ' : static_cast<unsigned char>(word[0]);
  if (std::isupper(first) == 0 && std::isdigit(first) == 0 &&
      std::string_view{"_'\"([{-~"}.find(static_cast<char>(first)) == std::string_view::npos)
    return word;
  refuse(errc::type_mismatch, "'", word,
         "' is not a constant; give a macro data with --new, and such text with --text\n",
         named.error().message());
}

value read_formatted(const conversion& wanted, const std::string& word, const declarations& known) {
  switch (wanted.kind) {
    case conversion_kind::string:
      return is_quoted(word) && constant_in(word, known) ? word.substr(1, word.size() - 2) : word;
    case conversion_kind::pointer: return read_argument(type_of<const void*>(), word, known);
    case conversion_kind::real:
      return read_number(wanted.size == sizeof(double) ? type_of<double>() : type_of<long double>(),
                         word, known);
    case conversion_kind::character:
      // As printf(1) has it, a single digit is that character too.
      if (!read_integer(word) || word.size() == 1) return word;
      [[fallthrough]];
    default: return read_number(type_of<int>(), word, known);
  }
}

value read_extra_argument(const std::string& word, const declarations& known) {
  // A header's constant could be meant for its value, or be just a word.
  if (const result<const constant&> named = constant_in(word, known)) {
    if (is_quoted(word)) return word.substr(1, word.size() - 2);
    refuse(errc::invalid_argument, "no parameter says whether ", word,
           " is a constant or text; write ", value{*named}.to_string(), " or '\"", word, "\"'");
  }
  if (word == "null") return nullptr;
  if (std::optional<value> integer = read_integer(word)) return *integer;
  // Not "inf" or "nan", which are as likely words.
  const bool has_digit = word.find_first_of("0123456789") != std::string::npos;
  return (has_digit ? read_real(word, sizeof(double)) : std::nullopt).value_or(word);
}

}  // namespace MORTISE_NAMESPACE::cli
