// What the calls of variadic functions and of macros share. Defined in variadic.ipp.
#pragma once

#include <mortise/call/binding.h>

namespace MORTISE_NAMESPACE::detail {

// The first of the 64-bit and 128-bit types that holds the number.
const ctype& integer_for(wide_integer number);
// Adds the binding to the cache, unless that is full.
void remember(variations& known, std::uint64_t key, ref<binding> made);
MORTISE_COLD error in_argument_of(const binding& function, std::size_t index, error failure);

}  // namespace MORTISE_NAMESPACE::detail
