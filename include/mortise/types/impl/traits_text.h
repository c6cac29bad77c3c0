// A function's traits as one string, which costs a generated header little to compile.
//
// Each parameter is written as its name, then "!" if it is nonnull, "[4" for a length of 4 or "#0"
// if parameter 0 holds the length, and then ",". The traits of the whole function follow: "%p2" for
// a printf format in parameter 2, "@0" for a sentinel, "." for noreturn and "+" for returns_twice.
#pragma once

#include <string>
#include <string_view>

#include <mortise/types/impl/arena.h>

namespace MORTISE_NAMESPACE::detail {

// Empty if no trait is set.
std::string text_of(const function_traits& traits);
// `text` must outlive `type_arena`.
const ctype& with_traits_in(arena& type_arena, const ctype& function, std::string_view text);

}  // namespace MORTISE_NAMESPACE::detail
