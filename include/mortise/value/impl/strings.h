// Helpers for C strings, both narrow and wide.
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

// Converts UTF-8 to the bytes of a string of `unit`, which is a wide character type.
result<std::string> widen(std::string_view text, const ctype& unit);
// The reverse, from UTF-16 or UTF-32, whose units have `size` bytes.
result<std::string> narrow(std::string_view wide, std::size_t size, bool takes_surrogates);

// The string in a character array or behind a character pointer: its bytes, without the NUL, and
// its character type.
struct c_string {
  std::string_view bytes;
  const ctype* unit;
};
result<c_string> c_string_in(const datum& inspected);

// Counts the units of `unit_size` bytes before the first zero unit, up to `max_units`.
std::size_t count_to_nul(const unsigned char* start, std::size_t unit_size, std::size_t max_units);

// Fails if `characters` contains a NUL, since C would see only the part before the NUL.
result<void> check_no_nul(std::string_view characters);

// Whether the data is a struct's trailing array, in memory whose end only C knows.
inline bool is_unbounded_array(const typed_region& data) noexcept {
  return !data.has_bounds && data.type->kind() == type_kind::array && data.type->length() <= 1;
}

}  // namespace MORTISE_NAMESPACE::detail
