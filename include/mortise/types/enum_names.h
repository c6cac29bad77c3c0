// Converts between a described enum's values and their names.
#pragma once

#include <string>
#include <string_view>

#include <mortise/base/result.h>
#include <mortise/types/describe_enum.h>
#include <mortise/types/printing.h>
#include <mortise/types/reflection.h>

namespace MORTISE_NAMESPACE {
namespace detail {

template <class Enum>
constexpr const ctype& enum_with_names() noexcept {
  static_assert(described_as_enum<Enum>,
                "mortise: this type's names are not known; add MORTISE_ENUM(Type, names...)");
  return lenient_type_of<Enum>();
}

MORTISE_SLOW_PATH inline error no_such_enumerator(const ctype& type, std::string_view name) {
  return {errc::not_found, type.name() + " has no enumerator '" + std::string{name} + '\''};
}

}  // namespace detail

// The first listed name that has the value. Empty if there is none, as for a combination of flags.
template <class Enum>
constexpr std::string_view enum_name(Enum value) noexcept {
  return detail::name_of_value(detail::enum_with_names<Enum>(), static_cast<int128>(value));
}

template <class Enum>
constexpr result<Enum> enum_from_name(std::string_view name) {
  for (const enumerator& each : detail::enum_with_names<Enum>().enumerators()) {
    if (each.name == name) return static_cast<Enum>(each.value);
  }
  return detail::no_such_enumerator(detail::lenient_type_of<Enum>(), name);
}

}  // namespace MORTISE_NAMESPACE
