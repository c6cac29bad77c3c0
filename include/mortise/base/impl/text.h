// Small helpers for building and searching text.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// One piece of a message. Joining is compiled once, or it would be a tenth of the library.
class text_part {
 public:
  text_part(std::string_view text) noexcept : letters_{text.data()}, number_{text.size()} {}
  text_part(const std::string& text) noexcept : text_part{std::string_view{text}} {}
  text_part(const char* text) noexcept : letters_{text}, form_{form::c_string} {}
  text_part(const char& letter) noexcept : letters_{&letter}, number_{1} {}
  template <std::integral Number>
    requires(sizeof(Number) <= 8 && !std::same_as<Number, char>)
  text_part(Number number) noexcept
      : number_{static_cast<std::uint64_t>(number)},
        form_{std::is_signed_v<Number> ? form::signed_number : form::unsigned_number} {}

  void append_to(std::string& text, std::size_t most) const;

 private:
  enum class form : std::uint8_t { sized, c_string, signed_number, unsigned_number };

  const char* letters_ = nullptr;
  std::uint64_t number_ = 0;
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

// Each of `words` has a space on both sides.
inline bool is_among(std::string_view words, std::string_view word) {
  return word.size() < words.size() && word.find(' ') == std::string_view::npos &&
         words.find(concat(' ', word, ' ')) != std::string_view::npos;
}

// "1 byte", "2 bytes".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace MORTISE_NAMESPACE::detail
