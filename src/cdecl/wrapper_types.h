// Types in a wrapper's source: how to spell them, and how to ask the compiler for a macro's type.
//
// A type's own name is never written, since that could be any text. Only the names that the headers
// declare are.
#pragma once

#include <string>
#include <string_view>

#include "src/cdecl/header_source.h"

namespace MORTISE_NAMESPACE::detail {

inline constexpr std::string_view unknown_type = "struct mortise_not_in_the_header";

// A spelling that a name or a `*` can follow. A type that the headers do not declare is spelled as
// `unknown_type`, which is incomplete.
std::string spell_in(const header_source& source, const ctype& type);
// Empty unless the type is a number, in this machine's byte order.
std::string spell_number(const ctype& type);

// The statements that end a function, and put facts about the type `mortise_type` in the wrapper.
// `guess` is a type, or empty.
std::string type_probe(const header_source& source, std::string_view guess);

struct probed_type {
  // A short text for type_described().
  std::string description;
  bool is_guess;
};
// Reads the facts from the compiled wrapper.
result<probed_type> read_type_probe(const header_source& source, std::string_view wrapper_bytes);
result<type_ref> type_described(const header_source& source, std::string_view description);

// What a declaration of this function type must start with.
inline const char* convention_of(const ctype& function) noexcept {
  return function.convention() == calling_convention::microsoft ? "__attribute__((ms_abi)) " : "";
}

}  // namespace MORTISE_NAMESPACE::detail
