// Saying in a message which part of the data it concerns.
#pragma once

#include <string_view>

#include <mortise/data/slot.h>

namespace MORTISE_NAMESPACE::detail {

// Puts `place` before the message, so that places read "argument 1, field 'green': ...".
error located_in(error failure, std::string_view place);

}  // namespace MORTISE_NAMESPACE::detail
