#include "src/script/numerals.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include <mortise/base/impl/text.h>

namespace MORTISE_NAMESPACE::script {

int digit_value(char letter) noexcept {
  if (letter >= '0' && letter <= '9') return letter - '0';
  const int lower = letter | 0x20;
  return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : 36;
}

std::optional<int128> read_integer(std::string_view text, int base) noexcept {
  const int mark = text.size() > 1 && text[0] == '0' ? text[1] | 0x20 : 0;
  const int marked = mark == 'x' ? 16 : mark == 'o' ? 8 : mark == 'b' ? 2 : -1;
  if (marked > 0 && (base == 0 || base == marked)) {
    base = marked;
    text.remove_prefix(text.substr(2).starts_with('_') ? 3 : 2);
  } else if (base == 0) {
    if (text.starts_with('0') && text.find_first_not_of("0_") != std::string_view::npos)
      return std::nullopt;
    base = 10;
  }
  int128 number = 0;
  bool needs_digit = true;
  for (const char letter : text) {
    if (letter == '_' ? needs_digit : digit_value(letter) >= base) return std::nullopt;
    needs_digit = letter == '_';
    if (!needs_digit) number = std::min(number * base + digit_value(letter), int128{1} << 65);
  }
  return needs_digit ? std::nullopt : std::optional{number};
}

std::optional<double> read_real(std::string_view text) {
  const auto is_digit = [text](std::size_t at) {
    return at < text.size() && digit_value(text[at]) < 10;
  };
  if (!is_digit(0) && !text.starts_with('.')) return std::nullopt;
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '_' && is_digit(at - 1) && is_digit(at + 1)) continue;
    plain += text[at];
  }
  if (plain.find_first_not_of("0123456789.eE+-") != std::string::npos) return std::nullopt;
  // Unlike from_chars, it gives infinity and zero for what is out of range.
  const std::size_t size = plain.size();
  std::size_t length = 0;
  const auto number = mortise::detail::parse_real<double>(std::move(plain), length);
  return length == size ? std::optional{number} : std::nullopt;
}

}  // namespace MORTISE_NAMESPACE::script
