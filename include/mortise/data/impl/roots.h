// Making and recognising the roots of storage.
#pragma once

#include <mortise/data/slot.h>

namespace MORTISE_NAMESPACE::detail {

// A root over memory that it does not own, with the type `void`. The caller says what keeps it.
ref<data_object> make_bare_root(void* address, std::size_t size);

// The root that views of this memory share, so that what they store is pinned by it.
ref<data_object> root_behind(region& owner);

// Null if the object is not a cdata's.
data_object* as_data(region& candidate) noexcept;

// Fails unless the size of the type is known.
result<void> check_can_exist(const ctype& type);

}  // namespace MORTISE_NAMESPACE::detail
