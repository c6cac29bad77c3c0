// With C++26 reflection, every plain struct, union and enum is described without a macro. The
// description has the same interface as one from MORTISE_STRUCT or MORTISE_ENUM, and a macro still
// takes precedence.
#pragma once

#include <mortise/base/compiler.h>

#ifdef MORTISE_DETAIL_HAS_REFLECTION

#include <meta>
#include <string>
#include <utility>
#include <vector>

#include <mortise/types/describe_enum.h>

// clang-format off
namespace MORTISE_NAMESPACE::detail {

struct reflected_member {
  std::meta::info member;
  const char* name;
  std::size_t offset;  // in the outermost struct
};

// Collects the named members of a type, including those of its bases and anonymous members.
consteval void collect_members(std::meta::info type, std::size_t offset,
                               std::meta::access_context access,
                               std::vector<reflected_member>& found) {
  for (const std::meta::info part : subobjects_of(type, access)) {
    const std::size_t own = offset + static_cast<std::size_t>(offset_of(part).bytes);
    const std::meta::info own_type = std::meta::type_of(part);
    if (is_base(part) || !has_identifier(part)) {
      if (!is_bit_field(part)) collect_members(own_type, own, access, found);
    } else if (!is_reference_type(own_type) && !is_member_pointer_type(own_type)) {
      found.push_back({part, std::define_static_string(identifier_of(part)), own});
    }
  }
}

consteval std::vector<reflected_member> members_in(std::meta::info type,
                                                   std::meta::access_context access) {
  std::vector<reflected_member> found;
  collect_members(type, 0, access, found);
  return found;
}

template <class T>
consteval bool are_all_members_among(const char* names) {
  for (const reflected_member& each : members_in(^^T, std::meta::access_context::unchecked())) {
    const char* rest = names;
    std::string_view listed;
    while (!(listed = take_name(rest)).empty() && listed != each.name) {}
    if (listed.empty()) return false;
  }
  return true;
}

template <class T>
concept reflected_as_struct = class_or_union<T> && copyable_in_c<T> && !is_record<T> &&
                              !is_big_endian<T> && !is_std_array<T> && scalar_of<T> == scalar::none;

template <reflected_as_struct T>
struct reflected_description<T> {
  static constexpr auto members =
      std::define_static_array(members_in(^^T, std::meta::access_context::unprivileged()));

  static constexpr const char* mortise_spelling = std::define_static_string(scoped_name_of<T>());
  static constexpr const char* mortise_names = [] consteval {
    std::string names;
    for (const reflected_member& each : members) names.append(each.name).push_back(',');
    return std::define_static_string(names);
  }();
  template <class>
  static constexpr std::size_t mortise_alignment = alignof(T);

  template <class Visitor>
  static constexpr void mortise_list([[maybe_unused]] const T* sample,
                                     [[maybe_unused]] Visitor& visitor) {
    template for (constexpr reflected_member each : members) {
      using declared = [:std::meta::type_of(each.member):];
      constexpr std::meta::info member = each.member;
      constexpr const char* name = each.name;
      constexpr std::size_t offset = each.offset;
      if constexpr (is_bit_field(member)) {
        visitor.template take_bit_field<declared>(
            Visitor::reads_sample && sample->[:member:] != declared{}, name);
      } else {
        visitor.template take_member<declared>(offset, name);
      }
    }
  }

  template <class Use, class Item, class... Value>
  MORTISE_ALWAYS_INLINE static constexpr decltype(auto) mortise_use(
      Item& item, [[maybe_unused]] const Value&... value) {
    constexpr std::meta::info member = members[Use::index].member;
    MORTISE_DETAIL_USE_MEMBER(Use, item.[:member:], value)
  }
};

template <class Enum>
  requires(std::is_enum_v<Enum> && is_enumerable_type(^^Enum) && !enumerators_of(^^Enum).empty())
struct reflected_description<Enum> {
  static constexpr const char* mortise_spelling = std::define_static_string(scoped_name_of<Enum>());
  static constexpr const char* mortise_names = [] consteval {
    std::string names;
    for (const std::meta::info each : enumerators_of(^^Enum))
      names.append(identifier_of(each)).push_back(',');
    return std::define_static_string(names);
  }();
  static constexpr auto mortise_values = [] consteval {
    std::vector<Enum> values;
    for (const std::meta::info each : enumerators_of(^^Enum))
      values.push_back(extract<Enum>(constant_of(each)));
    return std::define_static_array(values);
  }();
};

}  // namespace MORTISE_NAMESPACE::detail
// clang-format on

#endif
