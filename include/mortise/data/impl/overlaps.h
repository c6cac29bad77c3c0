// Named items that share storage, such as all the members of a union that was read out field by
// field. They are accepted if they agree. Otherwise the result would depend on their order, and a
// host's table may have no order.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include <mortise/data/slot.h>

namespace MORTISE_NAMESPACE::detail {

struct stored_field {
  // Finds the field `name` of `record`, and makes zeroed data for that field alone.
  static result<stored_field> make(const slot& record, std::string_view name);

  std::string name;
  slot place;  // in the struct or union
  slot alone;  // in `storage`; the caller stores the item here
  ref<data_object> storage;
};

// Stores every field in its place. Fails unless each place then reads as its own item.
result<void> merge_fields(std::span<const stored_field> fields);

}  // namespace MORTISE_NAMESPACE::detail
