// MORTISE_ENUM(Type, names...) gives an existing enum's descriptor its enumerators, at global
// scope. The compiler supplies their values. A name may be qualified, as an `enum class` needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <mortise/types/describe.h>

// clang-format off
#define MORTISE_ENUM(Type, ...)                                                                  \
  _Pragma("GCC diagnostic push")                                                                 \
  _Pragma("GCC diagnostic ignored \"-Wignored-attributes\"")                                     \
  _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")                                \
  template <>                                                                                    \
  struct mortise_description<std::remove_cv_t<__typeof__(Type)>> {                               \
    static constexpr const char* mortise_spelling = #Type;                                       \
    static constexpr const char* mortise_names = #__VA_ARGS__;                                   \
    static constexpr std::remove_cv_t<__typeof__(Type)> mortise_values[] = {__VA_ARGS__};        \
  };                                                                                             \
  _Pragma("GCC diagnostic pop")                                                                  \
  static_assert(std::is_enum_v<__typeof__(Type)>, "mortise: MORTISE_ENUM takes an enum")
// clang-format on

namespace mortise::detail {

// Keyed by the list of names, so that two files that list different ones share no table.
template <class Enum, std::uint64_t Key>
struct listed_enum_descriptor {
  using listed = description<Enum>;
  static constexpr std::size_t count = std::extent_v<decltype(listed::mortise_values)>;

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
    data.name = listed::mortise_spelling;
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

}  // namespace mortise::detail
