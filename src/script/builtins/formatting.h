// format(), str.format() and `%`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "src/script/builtins/signature.h"
#include "src/script/builtins/text_builder.h"

namespace MORTISE_NAMESPACE::script {

// A format specification. A letter that was not given is 0.
struct layout {
  std::string_view fill = " ";
  char align = 0;
  char sign = 0;
  bool hides_negative_zero = false;
  bool is_alternate = false;
  std::size_t width = 0;
  char grouping = 0;
  std::optional<std::size_t> precision{};
  char type = 0;
};

// format_spec.cc. For an integer the precision is the least count of digits, as with `%`.
void add_text(text_builder& to, std::string_view text, const layout& form, bool is_bytes = false);
result<void> add_integer(text_builder& to, int128 number, const layout& form);
result<void> add_real(text_builder& to, double number, const layout& form);
result<value> character_for_format(int128 number);
// Takes the digits at the start of `text`, if there are any.
result<std::optional<std::size_t>> take_count(std::string_view& text);
// Of a finite number with no sign. `type` is 'e' or 'f'.
std::string real_digits(double number, char type, int precision);

result<value> format_value(const value& given, std::string_view specification);
result<value> format_function(const invocation& call);

// format_templates.cc. `letter` is 'r', 's' or 'a'.
result<value> converted(const value& given, char letter);
result<value> format_method(const invocation& call);
result<value> format_with_percent(runtime& in, const value& pattern, const value& given);

// converted(), as a builtin.
template <char Letter>
result<value> convert(const invocation& call) {
  return converted(call[0], Letter);
}

}  // namespace MORTISE_NAMESPACE::script
