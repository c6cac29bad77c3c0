// Adds to an error message the part of the data that it concerns.
#pragma once

#include <string_view>

#include <mortise/data/slot.h>

namespace MORTISE_NAMESPACE::detail {

// Prefixes the message with `place`. Nested places read "argument 1, field 'green': ...".
error with_place_prefix(error failure, std::string_view place);

}  // namespace MORTISE_NAMESPACE::detail
