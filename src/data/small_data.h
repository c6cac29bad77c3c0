// Data whose storage shares one allocation with its object.
#pragma once

#include <mortise/data/storage.h>

namespace mortise::detail {

// `type` can exist.
bool is_small(const ctype& type) noexcept;
// make_data() for such a type, which has nothing left to check.
ref<data_object> make_small_data(const ctype& type);

}  // namespace mortise::detail
