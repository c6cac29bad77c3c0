// A string literal as a template argument, as in get<"name">().
#pragma once

#include <cstddef>
#include <string_view>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

template <std::size_t Size>
struct fixed_string {
  constexpr fixed_string(const char (&text)[Size]) noexcept {
    for (std::size_t at = 0; at < Size; ++at) letters[at] = text[at];
  }
  constexpr explicit fixed_string(std::string_view text) noexcept {
    for (std::size_t at = 0; at + 1 < Size; ++at) letters[at] = text[at];
  }
  constexpr std::string_view view() const noexcept { return {letters, Size - 1}; }

  char letters[Size]{};
};

}  // namespace MORTISE_NAMESPACE::detail
