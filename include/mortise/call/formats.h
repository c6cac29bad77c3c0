// Reads the formats of printf and scanf, to learn what their extra arguments must be.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <mortise/base/result.h>
#include <mortise/types/function_traits.h>

namespace MORTISE_NAMESPACE {

enum class conversion_kind : std::uint8_t {
  unused,  // the format skips this argument
  signed_integer,
  unsigned_integer,
  real,
  character,
  string,
  pointer,
};

// What a format does with one argument.
struct conversion {
  conversion_kind kind = conversion_kind::unused;
  bool is_output = false;   // C writes such an object through the argument, as scanf and `%n` do
  std::size_t size = 0;     // of the number or pointer, or of one character
  std::size_t count = 1;    // of those that C may write, where the format says
  std::string_view text{};  // in the format: "%5s"
};

// Fills `conversions`, which start as unused, with one for each extra argument. They refer to
// `format`. Gives how many arguments the format needs, which may be more than there was room for.
result<std::size_t> read_format(std::string_view format, format_style style,
                                std::span<conversion> conversions);

}  // namespace MORTISE_NAMESPACE
