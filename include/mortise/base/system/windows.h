// What the Windows implementations of impl/system.h share.
#pragma once

#include <mortise/base/platform.h>

#ifdef MORTISE_DETAIL_WINDOWS

#ifndef NOMINMAX
#define NOMINMAX
#endif
// Without the lean form, <windows.h> would keep a later <winsock2.h> from compiling. The headers
// that it leaves out can be included by name.
#pragma push_macro("WIN32_LEAN_AND_MEAN")
#undef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#pragma pop_macro("WIN32_LEAN_AND_MEAN")

#include <optional>
#include <string>
#include <string_view>

namespace MORTISE_NAMESPACE::detail::os {

// Returns nullopt unless the text is valid UTF-8.
inline std::optional<std::wstring> to_wide(std::string_view text) {
  std::wstring wide(text.size(), L'\0');
  const int size = static_cast<int>(text.size());
  wide.resize(static_cast<std::size_t>(
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text.data(), size, wide.data(), size)));
  return wide.empty() && !text.empty() ? std::nullopt : std::optional{wide};
}

inline std::string from_wide(std::wstring_view wide) {
  std::string text(3 * wide.size(), '\0');
  text.resize(static_cast<std::size_t>(
      WideCharToMultiByte(CP_UTF8, 0, wide.data(), static_cast<int>(wide.size()), text.data(),
                          static_cast<int>(text.size()), nullptr, nullptr)));
  return text;
}

// Calls a function that fills a buffer with a path and returns the path's length, or 0.
template <class Fill>
std::wstring filled_path(Fill fill) {
  constexpr DWORD longest_path = 32768;
  std::wstring path(longest_path, L'\0');
  const DWORD length = fill(path.data(), longest_path);
  path.resize(length < longest_path ? length : 0);
  return path;
}

// Null if the address is in no module.
inline HMODULE module_containing(const void* address) noexcept {
  HMODULE module = nullptr;
  GetModuleHandleExW(
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
      static_cast<const wchar_t*>(address), &module);
  return module;
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
