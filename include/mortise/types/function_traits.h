// What a declaration says about a function beyond its signature. Checked calls enforce it.
//
// Traits are stored in a variant of the function's type, so they do not affect type comparisons.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE {

// With `strings`, as for execl(), the extra arguments before the sentinel are all C strings.
// `ms_printf` and `ms_scanf` are the dialects of Microsoft's C runtime.
enum class format_style : std::uint8_t {
  none,
  printf,
  scanf,
  strfmon,
  strings,
  ms_printf,
  ms_scanf
};

constexpr bool is_scanf(format_style style) noexcept {
  return style == format_style::scanf || style == format_style::ms_scanf;
}

struct parameter_traits {
  static constexpr std::size_t no_parameter = ~std::size_t{};

  std::string_view name{};
  bool is_nonnull = false;
  // For a parameter declared as an array: its length, or the parameter that holds the length.
  std::size_t length = 0;
  std::size_t length_parameter = no_parameter;

  // The name without the two leading underscores that system headers add.
  constexpr std::string_view plain_name() const noexcept {
    return name.substr(name.starts_with("__") ? 2 : 0);
  }
  constexpr bool has_length() const noexcept {
    return length != 0 || length_parameter != no_parameter;
  }
  bool operator==(const parameter_traits&) const = default;
};

// Positions count from 0.
struct function_traits {
  std::span<const parameter_traits> parameters{};  // one for each parameter, or empty
  format_style format = format_style::none;        // determines the extra arguments' types
  std::size_t format_parameter = 0;
  bool has_sentinel = false;          // an extra argument must be a null pointer
  std::size_t sentinel_from_end = 0;  // the sentinel's position, counted from the last argument
  bool is_noreturn = false;
  bool returns_twice = false;

  constexpr parameter_traits parameter(std::size_t index) const noexcept {
    return index < parameters.size() ? parameters[index] : parameter_traits{};
  }
};

namespace detail {
inline constexpr function_traits no_traits{};
}  // namespace detail

}  // namespace MORTISE_NAMESPACE
