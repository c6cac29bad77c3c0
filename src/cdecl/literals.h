// The values and types of C's number, character and string literals.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <mortise/base/result.h>
#include <mortise/types/scalars.h>

namespace MORTISE_NAMESPACE::detail {

struct number_literal {
  scalar type;
  bool is_real = false;
  std::uint64_t integer = 0;
  long double real = 0;
};

result<number_literal> read_number(std::string_view text, target machine);

struct string_literal {
  scalar unit = scalar::plain_char;
  std::string bytes;          // in UTF-8, if it is wide
  std::u32string characters;  // the same, one for each character or numeric escape
};

// Appends a quoted token, with its prefix. Gives a complaint, or null.
const char* append_literal(std::string_view quoted, string_literal& joined);

}  // namespace MORTISE_NAMESPACE::detail
