// Translates LuaJIT's additions to C into text that the parser reads.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "src/cdecl/scope.h"

namespace MORTISE_NAMESPACE::detail {

// Stands for `static` inside a struct, which plain C must not accept.
inline constexpr std::string_view member_constant_word = "__static";

// The caller holds the scope's lock, and has no change or question open.
result<std::string> translate_luajit(scope& names, std::string_view text,
                                     std::span<const text_parameter> parameters);

}  // namespace MORTISE_NAMESPACE::detail
