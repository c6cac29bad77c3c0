// Text as C stores it.
#pragma once

#include <string>
#include <string_view>

#include <mortise/base/result.h>
#include <mortise/types/printing.h>
#include <mortise/value/datum.h>
#include <mortise/value/word_format.h>

namespace MORTISE_NAMESPACE::detail {

// wchar_t, char16_t or char32_t.
inline bool is_wide_character(const ctype& type) {
  const scalar id = type.scalar();
  return type.kind() == type_kind::integer && !type.is_big_endian() &&
         (id == scalar::wchar || id == scalar::char16 || id == scalar::char32);
}

// From UTF-8, to the bytes of such characters.
result<std::string> widen(std::string_view text, const ctype& unit);

// The bytes before the NUL of what a pointer or an array of characters holds, and their type.
struct c_string {
  std::string_view bytes;
  const ctype* unit;
};
result<c_string> c_string_in(const datum& inspected);

// How many units of `unit_size` bytes come before the first that is zero, up to `most`.
std::size_t count_to_nul(const unsigned char* start, std::size_t unit_size, std::size_t most);

// Fails if C would see only the start of `characters`.
result<void> check_no_nul(std::string_view characters);

// Whether the data is a struct's trailing array, in memory whose end only C knows.
inline bool is_endless(const typed_region& data) noexcept {
  return !data.has_bounds && data.type->kind() == type_kind::array && data.type->length() <= 1;
}

}  // namespace MORTISE_NAMESPACE::detail
