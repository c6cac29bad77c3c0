// Small helpers for building and searching text.
#pragma once

#include <concepts>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <string_view>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// One piece of a message, with its type erased so that the joining code is compiled once. Inlined,
// that code would be a tenth of the library.
class text_part {
 public:
  text_part(std::string_view text) noexcept : characters_{text.data()}, number_{text.size()} {}
  text_part(const std::string& text) noexcept : text_part{std::string_view{text}} {}
  text_part(const char* text) noexcept : characters_{text}, form_{form::c_string} {}
  text_part(const char& character) noexcept : characters_{&character}, number_{1} {}
  template <std::integral Number>
    requires(sizeof(Number) <= 8 && !std::same_as<Number, char>)
  text_part(Number number) noexcept
      : number_{static_cast<std::uint64_t>(number)},
        form_{std::is_signed_v<Number> ? form::signed_number : form::unsigned_number} {}

  void append_to(std::string& text, std::size_t max_bytes) const;

 private:
  enum class form : std::uint8_t { sized, c_string, signed_number, unsigned_number };

  const char* characters_ = nullptr;
  std::uint64_t number_ = 0;  // the number to print, or the length for form::sized
  form form_ = form::sized;
};

std::string join(std::initializer_list<text_part> parts);

template <class... Parts>
std::string concat(const Parts&... parts) {
  return join({text_part{parts}...});
}

inline std::string_view first_line(std::string_view text) {
  return text.substr(0, text.find('\n'));
}

// Whether `word` is in the list `words`, where every entry must have a space on both sides.
inline bool is_among(std::string_view words, std::string_view word) {
  return word.size() < words.size() && word.find(' ') == std::string_view::npos &&
         words.find(concat(' ', word, ' ')) != std::string_view::npos;
}

// As strtof(), strtod() or strtold(), but the decimal point is '.' in every locale. Sets `length`
// to the number of characters read. The text must have no comma.
template <class Real>
Real parse_real(std::string text, std::size_t& length) {
  const auto parse = [&text, &length] {
    char* end = nullptr;
    Real number{};
    if constexpr (std::is_same_v<Real, float>) number = std::strtof(text.c_str(), &end);
    if constexpr (std::is_same_v<Real, double>) number = std::strtod(text.c_str(), &end);
    if constexpr (std::is_same_v<Real, long double>) number = std::strtold(text.c_str(), &end);
    length = static_cast<std::size_t>(end - text.c_str());
    return number;
  };
  const Real number = parse();
  const std::size_t point = text.find('.');
  if (point == std::string::npos || length > point) return number;
  // localeconv() is not thread-safe, so this prints a number to learn the locale's point.
  char half[16];
  const auto point_size =
      static_cast<std::size_t>(std::snprintf(half, sizeof half, "%.1f", 0.5) - 2);
  text.replace(point, 1, half + 1, point_size);
  const Real in_locale = parse();
  if (length > point) length -= point_size - 1;
  return in_locale;
}

// A count with its noun: "1 byte", "2 bytes".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace MORTISE_NAMESPACE::detail
