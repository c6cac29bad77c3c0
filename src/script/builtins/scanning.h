// Taking the parts of a format from its front.
#pragma once

#include <optional>
#include <string_view>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::script {

inline constexpr std::size_t nowhere = std::string_view::npos;

inline std::string_view take_until(std::string_view& text, std::string_view stops) {
  const std::string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

inline bool take_if(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

// Up to the bracket that closes one that is open already, which it takes too.
inline std::optional<std::string_view> take_enclosed(std::string_view& text, char opener,
                                                     char closer) {
  std::size_t depth = 1;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == opener) ++depth;
    if (text[at] == closer && --depth == 0)
      return std::exchange(text, text.substr(at + 1)).substr(0, at);
  }
  return std::nullopt;
}

}  // namespace MORTISE_NAMESPACE::script
