// Numbers as Python writes them, in source and for int() and float(). They have no sign.
#pragma once

#include <optional>
#include <string_view>

#include <mortise/types/kind.h>

namespace MORTISE_NAMESPACE::script {

// 36 for what is no digit in any base.
int digit_value(char letter) noexcept;

// Base 0 goes by the prefix. Whatever is past 2^64 comes as a number that is past it too.
std::optional<int128> read_integer(std::string_view text, int base) noexcept;
std::optional<double> read_real(std::string_view text);

}  // namespace MORTISE_NAMESPACE::script
