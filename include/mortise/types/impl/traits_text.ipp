// Writes and parses the text form of a function's traits; see traits_text.h.
#pragma once

#include <mortise/types/impl/traits_text.h>

#include <charconv>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/types/impl/factory.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::string_view format_marks[] = {"",   "%p", "%s", "%m",
                                             "%t", "%P", "%S"};  // by format_style

// Returns whether `text` contains `mark`. If so, parses the number after the mark into `number`.
MORTISE_COLD bool read_after(std::string_view text, std::string_view mark, std::size_t& number) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return false;
  std::from_chars(text.data() + at + mark.size(), text.data() + text.size(), number);
  return true;
}

}  // namespace

MORTISE_COLD std::string text_of(const function_traits& traits) {
  std::string text;
  for (const parameter_traits& each : traits.parameters) {
    text += concat(each.name, each.is_nonnull ? "!" : "");
    if (each.length != 0) text += concat('[', each.length);
    if (each.length_parameter != parameter_traits::no_parameter)
      text += concat('#', each.length_parameter);
    text += ',';
  }
  if (traits.format != format_style::none)
    text += concat(format_marks[static_cast<std::size_t>(traits.format)], traits.format_parameter);
  if (traits.has_sentinel) text += concat('@', traits.sentinel_from_end);
  return concat(text, traits.is_noreturn ? "." : "", traits.returns_twice ? "+" : "");
}

MORTISE_COLD const ctype& with_traits_in(arena& type_arena, const ctype& function,
                                         std::string_view text) {
  std::vector<parameter_traits> parameters;
  for (std::size_t end = 0; (end = text.find(',')) != std::string_view::npos;
       text.remove_prefix(end + 1)) {
    const std::string_view own = text.substr(0, end);
    parameter_traits& made = parameters.emplace_back();
    made.name = own.substr(0, own.find_first_of("![#"));
    made.is_nonnull = own.find('!') != std::string_view::npos;
    read_after(own, "[", made.length);
    read_after(own, "#", made.length_parameter);
  }
  function_traits traits{parameters};
  for (std::size_t style = 1; style < std::size(format_marks); ++style) {
    if (read_after(text, format_marks[style], traits.format_parameter))
      traits.format = static_cast<format_style>(style);
  }
  traits.has_sentinel = read_after(text, "@", traits.sentinel_from_end);
  traits.is_noreturn = text.find('.') != std::string_view::npos;
  traits.returns_twice = text.ends_with('+');
  return make_with_traits(type_arena, function, traits);
}

}  // namespace MORTISE_NAMESPACE::detail
