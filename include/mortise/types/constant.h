// The value of a C constant expression: an enumerator, or a macro such as O_RDONLY. A constant does
// not own its type or its string. It converts to a mortise::value.
#pragma once

#include <cstdint>
#include <string_view>

#include <mortise/types/kind.h>

namespace MORTISE_NAMESPACE {

enum class constant_kind : std::uint8_t { integer, real, string, pointer };

struct constant {
  constant_kind kind = constant_kind::integer;
  const ctype* type = nullptr;
  int128 integer = 0;  // or a pointer's address; for `unsigned __int128`, its bits
  long double real = 0;
  std::string_view string{};  // without its NUL; a wide string is in UTF-8
};

}  // namespace MORTISE_NAMESPACE
