// A value that has no type until it is stored, as a macro in braces has none. Hosts hold it as a
// cdata that has no address, and whose keeper is a deferred_initialiser.
#pragma once

#include <string_view>

#include <mortise/data/storage.h>
#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE::detail {

struct deferred_initialiser : object {
  using object::object;

  // The name of its `operations`. Each shared object has its own copy of that table.
  static constexpr const char* name = "initialiser";

  result<ref<data_object>> (*make)(const deferred_initialiser& self, const ctype& type) = nullptr;
};

// Null for any other datum.
inline const deferred_initialiser* as_initialiser(const datum& given) noexcept {
  if (!is_placeless(given)) return nullptr;
  const object* const keeper = static_cast<const data_object*>(given.data)->keeper.get();
  return keeper != nullptr &&
                 std::string_view{keeper->operations->name} == deferred_initialiser::name
             ? static_cast<const deferred_initialiser*>(keeper)
             : nullptr;
}

}  // namespace MORTISE_NAMESPACE::detail
