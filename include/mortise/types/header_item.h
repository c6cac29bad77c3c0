// What a header defines and no library has a symbol for: inline functions, static variables and
// macros. The system's C compiler builds a *wrapper* for each, a small shared library.
//
// This is the interface between the layer `cdecl`, which builds wrappers, and the layer `call`,
// which loads them. An item is immutable, and lives as long as the type whose symbol_rename has it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mortise/base/result.h>
#include <mortise/types/type_ref.h>

namespace MORTISE_NAMESPACE::detail {

// One argument of a macro.
struct macro_argument {
  enum class form : std::uint8_t {
    value,     // The macro gets the parameter, and cannot change it.
    object,    // It gets what the parameter points to or, if that does not compile, the pointer.
    elements,  // It gets an array of unknown length, so that `sizeof` cannot be silently wrong.
  };

  type_ref parameter;  // of the wrapper
  form given_as = form::value;
};

struct wrapper_request {
  std::span<const std::string> libraries;  // the files to link to
  std::span<const macro_argument> arguments{};
  // For an initialiser macro. The wrapper's first parameter then points to the data to fill.
  const ctype* initialised = nullptr;
};

// Starts every symbol that a wrapper exports.
inline constexpr std::string_view wrapper_prefix = "mortise_";

struct wrapper {
  std::string file;
  std::string symbol;
  type_ref signature{};                    // only for a macro
  std::vector<wrapper> linked_wrappers{};  // to load first
  // A wrapper with several definitions may need symbols that this one does not. If set, only these
  // must be in the library.
  std::optional<std::vector<std::string_view>> required{};
};

struct header_item {
  enum class form : std::uint8_t {
    static_object,    // a function or a variable
    inline_function,  // not static, so a library may have its symbol after all
    macro,
    initialiser,  // a macro in braces, which has no type until it initialises something
  };

  bool is_macro() const noexcept { return kind == form::macro || kind == form::initialiser; }

  // Finds the wrapper in the cache, or else runs the compiler. Any thread may call it.
  result<wrapper> (*build)(const header_item& item, const wrapper_request& request);
  form kind;
  bool is_compound_literal = false;
};

}  // namespace MORTISE_NAMESPACE::detail
