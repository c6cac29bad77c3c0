// Making and passing on errors, for the compiled core.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include <mortise/base/result.h>

// Returns the error of a failed result from the enclosing function.
#define MORTISE_TRY(...)                                     \
  do {                                                       \
    if (auto attempt = (__VA_ARGS__); !attempt) [[unlikely]] \
      return std::move(attempt).error();                     \
  } while (false)

// Declares `name` as the value of a result, or returns its error.
#define MORTISE_TRY_LET(name, ...)            \
  auto name##_attempt = (__VA_ARGS__);        \
  if (!name##_attempt) [[unlikely]]           \
    return std::move(name##_attempt).error(); \
  auto& name = *name##_attempt /* NOLINT(bugprone-macro-parentheses): a declarator */

namespace mortise::detail {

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
// A message may quote anything that a user gave, so each part of one is cut at 1 MiB.
[[gnu::cold]] std::string join_message(std::initializer_list<text_part> parts);
[[gnu::cold]] error join_error(errc code, std::initializer_list<text_part> parts);

template <class... Parts>
std::string concat(const Parts&... parts) {
  return join({text_part{parts}...});
}

template <class... Parts>
[[gnu::cold, gnu::noinline]] error fail(errc code, const Parts&... parts) {
  return join_error(code, {text_part{parts}...});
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

}  // namespace mortise::detail
