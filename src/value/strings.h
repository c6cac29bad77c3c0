// Text as C stores it.
#pragma once

#include <string>
#include <string_view>

#include <mortise/base/result.h>
#include <mortise/value/datum.h>

namespace mortise::detail {

// char, or another integer of one byte.
inline bool is_byte(const ctype& type) {
  return type.kind() == type_kind::integer && type.size() == 1;
}

// From UTF-8.
result<std::wstring> widen(std::string_view text);

// Fails if C would see only the start of `characters`.
result<void> check_no_nul(std::string_view characters);

// Appends `characters` in double quotes, with C's escapes for all that is not printable ASCII or,
// in text, UTF-8.
void print_quoted(std::string_view characters, bool is_text, std::string& out);

}  // namespace mortise::detail
