// Gives the macros of an imported header their meanings.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "src/cdecl/header_source.h"
#include "src/cdecl/lexer.h"

namespace MORTISE_NAMESPACE::detail {

// With no `source`, a macro that only a compiler can use is set aside.
void import_macros(scope& names, const std::vector<macro_directive>& directives,
                   const c_compiler& expander, const std::string& include_lines,
                   const header_source* source);

// The tokens point into the text.
std::vector<token> tokens_of(scope& names, std::string_view text);

// member_macros.cc. A macro such as `st_mtime`, which expands to `st_mtim.tv_sec`.
struct member_macro {
  std::string_view name;
  std::vector<token> path;
};
bool is_member_path(std::span<const token> expansion);
// Adds each macro to the macro fields of every struct and union that has its path.
void add_macro_fields(scope& names, std::span<const member_macro> macros);

}  // namespace MORTISE_NAMESPACE::detail
