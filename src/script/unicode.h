// What Python knows of each character.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <mortise/base/impl/utf8.h>

namespace MORTISE_NAMESPACE::script {

enum property : std::uint16_t {
  alphabetic = 1 << 0,
  decimal = 1 << 1,
  digit = 1 << 2,
  numeric = 1 << 3,
  space = 1 << 4,
  lowercase = 1 << 5,
  uppercase = 1 << 6,
  titlecase = 1 << 7,
  case_ignorable = 1 << 8,
  starts_name = 1 << 9,
  continues_name = 1 << 10,
  normal_in_name = 1 << 11,  // NFKC leaves it alone, whatever is beside it
  cased = lowercase | uppercase | titlecase,
};

enum class letter_case : std::uint8_t { lower, upper, title, folded };

bool has_any(char32_t character, unsigned properties) noexcept;
// Of one that is `decimal`.
int decimal_value(char32_t character) noexcept;
std::string in_case(char32_t character, letter_case wanted);

// Takes the first off `text`, which is not empty. A stray byte stands for itself.
inline char32_t take_character(std::string_view& text) noexcept {
  const mortise::detail::utf8_step next = mortise::detail::read_utf8(text, true);
  const char32_t taken =
      next.fault == nullptr ? next.character : static_cast<unsigned char>(text[0]);
  text.remove_prefix(next.fault == nullptr ? next.size : 1);
  return taken;
}
char32_t take_last_character(std::string_view& text) noexcept;

using mortise::detail::contains_surrogate;
using mortise::detail::count_characters;

bool is_name(std::string_view text) noexcept;

}  // namespace MORTISE_NAMESPACE::script
