// Making and recognising the roots of storage.
#pragma once

#include <mortise/data/slot.h>

namespace MORTISE_NAMESPACE::detail {

// A root of type `void` over memory that it does not own. The caller sets what keeps the memory
// alive.
ref<data_object> make_bare_root(void* address, std::size_t size);

// A read-only cdata that has no address, and so stands for `keeper` in any host.
ref<data_object> make_placeless_data(ref<object> keeper);

// The root for views of `owner`'s memory, which holds the pins of pointers stored through those
// views. For text, it creates a read-only root.
ref<data_object> root_for_owner(region& owner);

// Null if the region is not a cdata.
data_object* as_data(region& candidate) noexcept;

// Fails unless the size of the type is known.
result<void> check_can_exist(const ctype& type);

}  // namespace MORTISE_NAMESPACE::detail
