// The C source of a macro's wrapper.
//
// C cannot name the type of a statement expression outside a function, and so not as a function's
// result. So a wrapper has an *entry* for each common kind of result, and a probe that says which
// entry to call. Only another kind of result, such as a struct, needs the entry "exact".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "src/cdecl/header_source.h"

namespace MORTISE_NAMESPACE::detail {

// What may differ between the attempts to compile one wrapper.
struct macro_attempt {
  // Bit N says that the Nth object among the arguments is given by its address.
  std::uint64_t as_pointers = 0;
  std::string exact{};  // the result type of that entry, or empty for none
  // At file scope, padding is zero and a compound literal outlives the call, but only a constant
  // expression compiles.
  bool is_at_file_scope = false;
  std::vector<const definition*> shared{};  // taken from their own wrappers
};

// Tells the request from any other for the same headers.
std::string macro_cache_key(const definition& macro, const wrapper_request& request);
std::string macro_source(const definition& macro, const wrapper_request& request,
                         const macro_attempt& attempt);

// The symbol of the entry that can return this type.
std::string_view entry_for(const ctype& returns);
inline constexpr std::string_view exact_entry = "mortise_exact";
inline constexpr std::string_view initialiser_entry = "mortise_fill";

// What the compiler made of the macro, which the source has put in the wrapper.
std::string_view expansion_in(std::string_view wrapper_bytes);

}  // namespace MORTISE_NAMESPACE::detail
