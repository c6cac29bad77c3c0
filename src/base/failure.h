// Making and passing on errors, for the compiled core.
#pragma once

#include <concepts>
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

inline void append(std::string& text, std::string_view part) { text += part; }
inline void append(std::string& text, char part) { text += part; }
template <std::integral Number>
void append(std::string& text, Number part) {
  text += std::to_string(part);
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

template <class... Parts>
[[gnu::cold, gnu::noinline]] error fail(errc code, const Parts&... parts) {
  return error{code, concat(parts...)};
}

inline std::string_view first_line(std::string_view text) {
  return text.substr(0, text.find('\n'));
}

// "1 byte", "2 bytes".
inline std::string counted(std::size_t count, std::string_view noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

}  // namespace mortise::detail
