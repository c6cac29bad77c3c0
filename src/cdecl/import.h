// Reads real headers into a scope: their declarations, and the values of their macros.
#pragma once

#include <string>
#include <vector>

#include "src/cdecl/c_compiler.h"
#include "src/cdecl/scope.h"

namespace MORTISE_NAMESPACE::detail {

// A source file that includes each of these.
result<std::string> include_lines(const std::vector<std::string>& headers);

// Judges by the macros in the output of `cc -E -dD`.
bool is_for_target(std::string_view preprocessed, target machine);

// Generated bindings have no wrappers, so a macro there must not hide a function of its name.
enum class macro_use : std::uint8_t { all, constants_and_aliases };

result<void> import_headers(scope& names, const std::vector<std::string>& headers,
                            const c_compiler& expander, macro_use macros = macro_use::all);

}  // namespace MORTISE_NAMESPACE::detail
