// The slots of an aggregate's parts, where the caller knows that the part exists.
#pragma once

#include <cstddef>
#include <string_view>

#include <mortise/data/storage.h>

namespace mortise::detail {

slot member_slot(const slot& record, const field_info& member) noexcept;
slot element_slot(const slot& array, std::size_t index) noexcept;

// Puts `place` before the message, so that places read "argument 1, field 'green': ...".
error located_in(error failure, std::string_view place);

}  // namespace mortise::detail
