// Walks text by characters, or bytes by bytes, so that one method serves both.
#pragma once

#include <string_view>

#include "src/script/common.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {

struct characters {
  explicit characters(const value& string)
      : rest{bytes_of(string)}, is_text{eval::is_text(string)} {}

  char32_t take() noexcept {
    if (is_text) return take_character(rest);
    return static_cast<unsigned char>(std::exchange(rest, rest.substr(1)).front());
  }
  char32_t take_last() noexcept {
    if (is_text) return take_last_character(rest);
    return static_cast<unsigned char>(std::exchange(rest, rest.substr(0, rest.size() - 1)).back());
  }

  // Gives what it took, from one end.
  template <class Test>
  std::string_view take_while(bool from_end, Test holds) {
    const std::string_view before = rest;
    for (characters ahead = *this;
         !rest.empty() && holds(from_end ? ahead.take_last() : ahead.take());)
      rest = ahead.rest;
    return from_end ? before.substr(rest.size()) : before.substr(0, before.size() - rest.size());
  }

  // In bytes, only ASCII has any.
  bool has(char32_t character, unsigned properties) const noexcept {
    return (is_text || character < 0x80) && has_any(character, properties);
  }

  std::string_view rest;
  bool is_text;
};

}  // namespace MORTISE_NAMESPACE::script
