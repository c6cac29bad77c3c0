// Typed access to the fields of a described struct or a record<>, by name.
//
// Each function compiles to the same code as a plain member access, needs only the headers, and
// works in constant expressions wherever the plain access does.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include <mortise/types/field_access.h>
#include <mortise/types/fixed_string.h>
#include <mortise/types/record.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// Returns `Fields::count` if there is no such field.
template <class Fields>
constexpr std::size_t index_of_field(std::string_view name) noexcept {
  std::size_t index = 0;
  while (index < Fields::count && Fields::info(index).name != name) ++index;
  return index;
}

// At most one assertion fails, so that a mistake gives one error.
template <class T, fixed_string... Name>
constexpr bool check_field() noexcept {
  if constexpr (!has_fields<T>) {
    static_assert(never<T>,
                  "mortise: the fields of this type are not known; add "
                  "MORTISE_STRUCT(Type, fields...) after its definition");
    return false;
  } else if constexpr (((index_of_field<fields_of<T>>(Name.view()) == fields_of<T>::count) ||
                        ...)) {
    static_assert(never<T>, "mortise: the description of this type has no field of that name");
    return false;
  } else {
    return true;
  }
}

}  // namespace detail

// Returns a reference to the field. Returns a copy instead for a bit-field, a packed member, a
// field of a temporary, or a field of a const record<>. The copy of an array is a std::array.
template <detail::fixed_string Name, class Item>
MORTISE_ALWAYS_INLINE constexpr decltype(auto) get(Item&& item) noexcept {
  using type = std::remove_cvref_t<Item>;
  if constexpr (detail::check_field<type, Name>()) {
    using fields = detail::fields_of<type>;
    constexpr std::size_t index = detail::index_of_field<fields>(Name.view());
    if constexpr (std::is_lvalue_reference_v<Item>) {
      return fields::template get<index>(item);
    } else if constexpr (detail::is_record<type>) {
      return item.template get<Name>();
    } else {
      return fields::template copy<index>(item);
    }
  } else {
    return 0;
  }
}

// Returns void where every From fits the field. Otherwise it returns a result<void>, and a value
// that does not fit leaves the field as it was.
template <detail::fixed_string Name, class Item, class From>
MORTISE_ALWAYS_INLINE constexpr auto set(Item& item, const From& from) {
  if constexpr (std::is_const_v<Item>) {
    static_assert(detail::never<Item>, "mortise: set<> cannot change a const object");
  } else if constexpr (detail::check_field<Item, Name>()) {
    using fields = detail::fields_of<Item>;
    return fields::template set<detail::index_of_field<fields>(Name.view())>(item, from);
  }
}

// Calls `visit(name, member)` for each field in order. `member` is what get<>() returns.
template <class Item, class Visit>
MORTISE_ALWAYS_INLINE constexpr void for_each_field(Item&& item, Visit&& visit) {
  if constexpr (detail::check_field<std::remove_cvref_t<Item>>()) {
    using fields = detail::fields_of<Item>;
    detail::for_each_index<fields>([&](auto index) MORTISE_ALWAYS_INLINE {
      constexpr std::string_view name = fields::info(index).name;
      visit(std::string_view{name}, fields::template get<index>(item));
    });
  }
}

}  // namespace MORTISE_NAMESPACE
