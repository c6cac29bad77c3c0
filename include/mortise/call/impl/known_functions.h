// What is known of the C library's functions. Declarations that people type, and those that
// compilers have built in, carry no attributes to say so.
#pragma once

#include <string_view>

#include <mortise/base/result.h>
#include <mortise/types/type_ref.h>

namespace MORTISE_NAMESPACE::detail {

bool is_known_to_return_twice(std::string_view name, const void* address);
// The refusal of such a function.
error returns_twice(std::string_view name);

// The signature, with the traits of the C library's function of that name or at that address.
type_ref with_known_traits(const ctype& signature, std::string_view name, const void* address);

}  // namespace MORTISE_NAMESPACE::detail
