// One value, by Python's format specification.
#include <charconv>
#include <cmath>

#include "src/script/builtins/builtin.h"
#include "src/script/builtins/formatting.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {
namespace {

// Of digits, which are made whole before they are padded.
constexpr std::size_t most_digits = 1 << 20;

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

char take_one_of(std::string_view& text, std::string_view letters) {
  if (text.empty() || !is_one_of(text[0], letters)) return 0;
  return std::exchange(text, text.substr(1))[0];
}

result<layout> read_layout(std::string_view text, bool is_number) {
  layout form;
  std::string_view after_fill = text;
  take_character(after_fill);
  const std::string_view first = text.substr(0, text.size() - after_fill.size());
  const bool has_fill = (form.align = take_one_of(after_fill, "<>=^")) != 0;
  if (has_fill) {
    form.fill = first;
    text = after_fill;
  } else {
    form.align = take_one_of(text, "<>=^");
  }
  form.sign = take_one_of(text, "+- ");
  form.hides_negative_zero = take_one_of(text, "z") != 0;
  form.is_alternate = take_one_of(text, "#") != 0;
  if (!has_fill && take_one_of(text, "0") != 0) {
    form.fill = "0";
    if (form.align == 0 && is_number) form.align = '=';
  }
  MORTISE_TRY_LET(width, take_count(text));
  form.width = width.value_or(0);
  form.grouping = take_one_of(text, ",_");
  if (take_one_of(text, ".") != 0) {
    MORTISE_TRY_LET(precision, take_count(text));
    if (take_one_of(text, ",_") != 0) return unsupported("grouping the digits of a fraction");
    if (!precision) return fail(ValueError, "Format specifier missing precision");
    form.precision = precision;
  }
  if (text.size() > 1 || text.starts_with('\0'))
    return fail(ValueError, "Invalid format specifier");
  form.type = text.empty() ? '\0' : text[0];
  const bool can_group = form.type == 0 || is_one_of(form.type, "deEfFgG%") ||
                         (form.grouping == '_' && is_one_of(form.type, "boxX"));
  if (form.grouping != 0 && (!can_group || !is_number))
    return fail(ValueError, "Cannot specify '", form.grouping, "' with this format");
  if (form.align == 0) form.align = is_number ? '>' : '<';
  return form;
}

// '=' pads between the two parts.
void add_padded(text_builder& to, std::string_view prefix, std::string_view body,
                std::size_t length, const layout& form) {
  const std::size_t padding = form.width - std::min(form.width, length);
  const std::size_t before = form.align == '<' ? 0 : form.align == '^' ? padding / 2 : padding;
  if (form.align == '=') to.add(std::exchange(prefix, {}));
  to.add(form.fill, before);
  to.add(prefix);
  to.add(body);
  to.add(form.fill, padding - before);
}

result<void> add_number(text_builder& to, bool is_negative, std::string_view base_mark,
                        std::string text, const layout& form) {
  std::string prefix = is_negative ? "-" : form.sign == '+' ? "+" : form.sign == ' ' ? " " : "";
  prefix += base_mark;
  const bool is_by_four = is_one_of(form.type, "boxX");
  const std::size_t digits =
      is_by_four ? text.size() : std::min(text.find_first_not_of("0123456789"), text.size());
  if (form.grouping != 0 && digits != 0) {
    const std::size_t least = form.fill == "0" && form.align == '=' ? form.width : 0;
    if (least > most_digits) return unsupported("a number this wide");
    const std::size_t others = prefix.size() + text.size() - digits;
    std::string grouped;
    for (std::size_t done = 0; done < digits || others + grouped.size() < least; ++done) {
      if (done != 0 && done % (is_by_four ? 4 : 3) == 0) grouped += form.grouping;
      grouped += done < digits ? text[digits - 1 - done] : '0';
    }
    text.replace(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(digits), grouped.rbegin(),
                 grouped.rend());
  }
  if (is_one_of(form.type, "XEFG")) {
    for (char& letter : text) letter = letter >= 'a' ? static_cast<char>(letter - 0x20) : letter;
  }
  add_padded(to, prefix, text, prefix.size() + text.size(), form);
  return {};
}

// For 'g', and for a precision with no type, which keeps a point and so has room for a digit less.
std::string general_digits(double size, int precision, bool keeps_zeros, bool keeps_point) {
  std::string text = real_digits(size, 'e', precision - 1);
  const int exponent = std::stoi(text.substr(text.find('e') + 1));
  const bool is_fixed = exponent >= -4 && exponent < precision - keeps_point;
  if (is_fixed) text = real_digits(size, 'f', precision - 1 - exponent);
  if (const std::size_t end = std::min(text.find('e'), text.size());
      !keeps_zeros && text.find('.') != std::string::npos) {
    std::size_t last = text.find_last_not_of('0', end - 1);
    if (text[last] != '.') ++last;
    text.erase(last, end - last);
  }
  return keeps_point && is_fixed && text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string finite_digits(double size, const layout& form) {
  const auto precision = static_cast<int>(form.precision.value_or(6));
  std::string text =
      form.type == 0 && !form.precision ? *repr(size)
      : is_one_of(form.type, "eE")      ? real_digits(size, 'e', precision)
      : is_one_of(form.type, "fF%")
          ? real_digits(size, 'f', precision)
          : general_digits(size, std::max(precision, 1), form.is_alternate, form.type == 0);
  if (form.is_alternate && text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".");
  return text;
}

result<void> add_formatted(text_builder& to, const value& given, layout form) {
  const std::optional<int128> integer = integer_of(given);
  if (is_text(given) && (form.type == 0 || form.type == 's')) {
    if (form.sign != 0 || form.hides_negative_zero || form.is_alternate || form.align == '=')
      return fail(ValueError,
                  "a sign, 'z', '#' or '=' is not allowed in a string format specifier");
    add_text(to, bytes_of(given), form);
    return {};
  }
  if (integer && (form.type == 0 || is_one_of(form.type, "bcdoxXn"))) {
    if (form.precision || form.hides_negative_zero)
      return fail(ValueError, "Precision not allowed in integer format specifier");
    if (form.type != 'c') return add_integer(to, *integer, form);
    if (form.sign != 0 || form.is_alternate)
      return fail(ValueError, "Sign not allowed with integer format specifier 'c'");
    MORTISE_TRY_LET(character, character_for_format(*integer));
    add_text(to, bytes_of(character), form);
    return {};
  }
  if (!is_text(given) && (form.type == 0 || is_one_of(form.type, "eEfFgGn%")))
    return add_real(to, *to_real(given), form);
  return fail(ValueError, "Unknown format code '", form.type, "' for object of type '",
              type_name(given), '\'');
}

}  // namespace

result<value> character_for_format(int128 number) {
  result<value> made = character_for(number);
  return made ? std::move(made) : fail(OverflowError, "%c arg not in range(0x110000)");
}

result<std::optional<std::size_t>> take_count(std::string_view& text) {
  std::optional<std::size_t> count;
  for (std::string_view rest = text; !rest.empty(); text = rest) {
    const char32_t character = take_character(rest);
    if (!has_any(character, decimal)) break;
    if (character >= 0x80) return unsupported("a width in digits other than ASCII's");
    if (count > INT64_MAX / 10 - 1)
      return fail(ValueError, "Too many decimal digits in format string");
    count = count.value_or(0) * 10 + (character - '0');
  }
  return count;
}

std::string real_digits(double number, char type, int precision) {
  std::string text(static_cast<std::size_t>(precision) + 320, '\0');
  const char* const end =
      std::to_chars(text.data(), text.data() + text.size(), number,
                    type == 'e' ? std::chars_format::scientific : std::chars_format::fixed,
                    precision)
          .ptr;
  text.resize(static_cast<std::size_t>(end - text.data()));
  return text;
}

void add_text(text_builder& to, std::string_view text, const layout& form, bool is_bytes) {
  if (form.precision && is_bytes) text = text.substr(0, *form.precision);
  if (form.precision && !is_bytes) {
    std::string_view rest = text;
    for (std::size_t left = *form.precision; left != 0 && !rest.empty(); --left)
      take_character(rest);
    text.remove_suffix(rest.size());
  }
  add_padded(to, {}, text, is_bytes ? text.size() : count_characters(text), form);
}

result<void> add_integer(text_builder& to, int128 number, const layout& form) {
  if (form.precision > most_digits) return unsupported("a precision this large");
  const int base = form.type == 'b'             ? 2
                   : form.type == 'o'           ? 8
                   : is_one_of(form.type, "xX") ? 16
                                                : 10;
  char digits[64];
  std::string text{digits,
                   std::to_chars(digits, std::end(digits),
                                 static_cast<std::uint64_t>(number < 0 ? -number : number), base)
                       .ptr};
  text.insert(0, std::max(form.precision.value_or(0), text.size()) - text.size(), '0');
  return add_number(to, number < 0, form.is_alternate && base != 10 ? concat('0', form.type) : "",
                    std::move(text), form);
}

result<void> add_real(text_builder& to, double number, const layout& form) {
  if (form.precision > most_digits) return unsupported("a precision this large");
  const double size = std::fabs(form.type == '%' ? 100 * number : number);
  std::string text = std::isnan(size)   ? "nan"
                     : std::isinf(size) ? "inf"
                                        : finite_digits(size, form);
  const bool is_zero = text.find_first_not_of("0.") >= text.find('e');
  const bool is_negative =
      std::signbit(number) && !std::isnan(number) && !(is_zero && form.hides_negative_zero);
  if (form.type == '%') text += '%';
  return add_number(to, is_negative, {}, std::move(text), form);
}

result<value> format_value(const value& given, std::string_view specification) {
  if (specification.empty()) return converted(given, 's');
  if (!is_text(given) && !is_real(given) && !integer_of(given))
    return fail(TypeError, "unsupported format string passed to ", type_name(given), ".__format__");
  MORTISE_TRY_LET(form, read_layout(specification, !is_text(given)));
  text_builder made;
  MORTISE_TRY(add_formatted(made, given, form));
  return made.finish();
}

result<value> format_function(const invocation& call) {
  MORTISE_TRY_LET(specification, call.text(1));
  return format_value(call[0], specification);
}

}  // namespace MORTISE_NAMESPACE::script
