// How a description reaches one member of its struct. The member is named in ordinary C++, so the
// access costs nothing extra, and works in constant expressions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <mortise/base/compiler.h>

// The body of mortise_use() for one member. `Use` selects the operation; see use_kind.
// clang-format off
#define MORTISE_DETAIL_USE_MEMBER(Use, member, values)                                           \
  if constexpr (Use::mortise_refers) return (member);                                            \
  else if constexpr (Use::mortise_copies) return static_cast<decltype(member)>(member);          \
  else if constexpr (sizeof...(values) != 0) (((member) = (values)), ...);                       \
  else return Use::template mortise_facts<decltype(member),                                      \
                                          requires { Use::mortise_bind(member); }>();
// clang-format on

namespace MORTISE_NAMESPACE::detail {

enum class use_kind : std::uint8_t { inquire, refer, copy, assign };

template <class Declared, bool Binds>
struct member_facts {
  using declared = Declared;
  static constexpr bool binds = Binds;  // whether the compiler lets a reference bind to the member
};

// Selects the member whose name, after macro expansion, is `Names::all.expanded[Index]`. The
// `mortise_` prefix protects the names below from a C header's macros, which are still defined
// where MORTISE_STRUCT expands.
template <use_kind Kind, class Names, std::size_t Index>
struct member_use {
  static constexpr std::size_t index = Index;
  static constexpr bool mortise_refers = Kind == use_kind::refer;
  static constexpr bool mortise_copies = Kind == use_kind::copy;

  static constexpr bool mortise_is_for(const char* name) noexcept {
    const char* wanted = Names::all.expanded[Index];
    for (; *name == *wanted && *name != '\0'; ++name) ++wanted;
    return *name == *wanted;
  }
  template <class Declared, bool Binds>
  static constexpr member_facts<Declared, Binds> mortise_facts() noexcept {
    return {};
  }
  // A volatile reference cannot bind to a temporary copy.
  template <class Member>
  static void mortise_bind(volatile Member& member);
};

}  // namespace MORTISE_NAMESPACE::detail
