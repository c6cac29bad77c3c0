// A function's traits as one string, which costs a generated header little to compile.
//
// Each parameter is its name, then "!" if it is nonnull, "[4" for a length or "#0" for the
// parameter that gives one, and then ",". The function's own follow: such as "%p2" for the style
// and the place of a format, "@0" for a sentinel, "." for noreturn and "+" for returns_twice.
#pragma once

#include <string>
#include <string_view>

#include <mortise/types/impl/arena.h>

namespace MORTISE_NAMESPACE::detail {

// Empty if the traits say nothing.
std::string text_of(const function_traits& traits);
// `text` must outlive `type_arena`.
const ctype& with_traits_in(arena& type_arena, const ctype& function, std::string_view text);

}  // namespace MORTISE_NAMESPACE::detail
