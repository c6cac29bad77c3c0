// Finds what would make a macro mean something else inside a wrapper than in a caller's own code.
#pragma once

#include <string_view>
#include <vector>

#include "src/cdecl/header_source.h"

namespace MORTISE_NAMESPACE::detail {

// Starts the name of each of a wrapper's parameters.
inline constexpr std::string_view argument_prefix = "mortise_argument_";

struct expansion_facts {
  // It makes a pointer to a compound literal, which would end with the wrapper's call.
  bool points_to_literal = false;
  bool only_passes_literals = true;  // Each such pointer is among the arguments of a call.
  // It names an array in a struct that a call or a literal makes, which would end likewise.
  bool names_temporary_array = false;
  // The header's static definitions of which the wrapper must not have its own copy.
  std::vector<const definition*> shared;
};

// `expansion` is what the compiler made of the macro. Fails for what no wrapper can do.
result<expansion_facts> examine_expansion(const header_source& source, std::string_view expansion);

}  // namespace MORTISE_NAMESPACE::detail
