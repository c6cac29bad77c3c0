// Reads real headers into a scope: their declarations, and the values of their macros.
#pragma once

#include <string>
#include <vector>

#include "src/cdecl/scope.h"

namespace mortise::detail {

result<void> import_headers(scope& names, const std::vector<std::string>& headers,
                            const import_options& options);

}  // namespace mortise::detail
