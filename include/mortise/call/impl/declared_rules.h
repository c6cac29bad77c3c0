// Enforces what a declaration says about a function's arguments: array lengths, a sentinel, and a
// format string. `nonnull` is checked by each step instead, since most of the C library declares
// it.
#pragma once

#include <span>

#include <mortise/call/binding.h>

namespace MORTISE_NAMESPACE::detail {

bool has_declared_rules(const ctype& signature) noexcept;

// `arguments` is the first element of an array that has an element for each parameter and for each
// of `extra_types`. Sets the extra types that a format string determines, and leaves the others
// null.
result<void> check_declared_rules(const ctype& signature, const host_value& arguments,
                                  std::span<const ctype*> extra_types);

}  // namespace MORTISE_NAMESPACE::detail
