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
  bool is_output = false;   // C writes through the argument, as for scanf and `%n`
  std::size_t size = 0;     // bytes in the number, the pointer or one character
  std::size_t count = 1;    // how many of them C may write, if the format says
  std::string_view text{};  // the conversion as written, such as "%5s"
};

// Fills in one element of `conversions` for each extra argument. The elements must start as
// `unused`, and afterwards point into `format`. Returns how many arguments the format needs, which
// may be more than `conversions` can hold. `was_wide` says that C gets the format as wide text.
result<std::size_t> read_format(std::string_view format, format_style style,
                                std::span<conversion> conversions, bool was_wide = false);

}  // namespace MORTISE_NAMESPACE
