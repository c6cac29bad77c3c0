// MORTISE_ENUM(Type, names...) lists the enumerators of an existing enum, at global scope. The
// compiler supplies their values. A name may be qualified, which an `enum class` requires.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <mortise/types/describe.h>

// clang-format off
#define MORTISE_ENUM(Type, ...)                                                                  \
  MORTISE_DETAIL_DESCRIBE(MORTISE_DETAIL_TYPE(Type),                                             \
    static constexpr const char* mortise_spelling = #Type;                                       \
    static constexpr const char* mortise_names = #__VA_ARGS__;                                   \
    static constexpr std::remove_cv_t<MORTISE_DETAIL_TYPE(Type)> mortise_values[] = {__VA_ARGS__};); \
  static_assert(std::is_enum_v<MORTISE_DETAIL_TYPE(Type)>, "mortise: MORTISE_ENUM takes an enum")
// clang-format on

namespace MORTISE_NAMESPACE::detail {

// `Key` hashes the list of names, so that files that list different names get separate tables.
template <class Enum, std::uint64_t Key>
struct listed_enum_descriptor {
  using listed = description<Enum>;
  static constexpr std::size_t count = std::size(listed::mortise_values);

  struct table {
    enumerator all[count];
  };
  static constexpr table collected = [] {
    table made{};
    const char* names = listed::mortise_names;
    for (std::size_t index = 0; index < count; ++index) {
      const std::string_view written = take_name(names);
      std::size_t start = written.size();
      while (start != 0 && written[start - 1] != ':' && written[start - 1] != ' ') --start;
      made.all[index] = {written.substr(start), static_cast<int128>(listed::mortise_values[index])};
    }
    return made;
  }();

  static constexpr ctype type{[] {
    type_data data = data_of(enum_descriptor<Enum>);
    data.is_partial = true;
    data.name = unwrapped_spelling(listed::mortise_spelling);
    data.enumerators = collected.all;
    data.member_count = count;
    return data;
  }()};
};

template <class Enum>
struct described_enum {
  static constexpr const ctype& type() noexcept {
    return listed_enum_descriptor<Enum, hash_of(description<Enum>::mortise_names)>::type;
  }
};

}  // namespace MORTISE_NAMESPACE::detail
