// One name that C declares, whether it was parsed at run time or bound at build time.
#pragma once

#include <cstdint>
#include <string_view>

#include <mortise/types/constant.h>

namespace MORTISE_NAMESPACE {

// GCC warns that the enumerator `function` shadows mortise::function.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
enum class declaration_kind : std::uint8_t {
  function,
  variable,
  type_name,  // a typedef
  tag,        // a struct, union or enum; its name includes that keyword
  constant,   // an enumerator, a macro or a static constant
  set_aside,  // a declaration that Mortise cannot use; see `reason`
  // A library gives these two a meaning, through a wrapper that the C compiler builds.
  macro,        // one that is called: a function-like macro, or a statement
  macro_value,  // one that is read: an expression that is not constant, or an initialiser
};
#pragma GCC diagnostic pop

struct declaration {
  declaration_kind kind = declaration_kind::set_aside;
  std::uint32_t line = 0;
  std::string_view file{};  // empty in generated bindings
  std::string_view name{};
  std::string_view symbol{};        // of a function or variable; an `asm` label changes it
  std::string_view reason{};        // why it was set aside
  const ctype* type = nullptr;      // null if it was set aside
  const constant* value = nullptr;  // null unless it is a constant
};

}  // namespace MORTISE_NAMESPACE
