// Mortise keeps paths as UTF-8 text. On Windows, std::filesystem may take a plain string for text
// in another encoding, so paths go through these two functions.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <mortise/base/platform.h>

namespace MORTISE_NAMESPACE::detail {

inline std::filesystem::path to_path(std::string_view text) {
  // Elsewhere a name is any bytes, which need not be UTF-8.
  if constexpr (this_system != system_kind::windows) return text;
  return std::u8string{text.begin(), text.end()};
}

// With forward slashes, which every system and every C compiler accepts.
inline std::string text_of(const std::filesystem::path& path) {
  if constexpr (this_system != system_kind::windows) return path.string();
  const std::u8string text = path.generic_u8string();
  return {text.begin(), text.end()};
}

}  // namespace MORTISE_NAMESPACE::detail
