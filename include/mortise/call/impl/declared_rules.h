// Enforces what a declaration says about a function's arguments: their lengths, a sentinel, and a
// format. `nonnull` is part of each step instead, since most of the C library has it.
#pragma once

#include <span>

#include <mortise/call/binding.h>

namespace MORTISE_NAMESPACE::detail {

bool has_declared_rules(const ctype& signature) noexcept;

// `arguments` is the first of an array, with one for each parameter and each of `extra_types`.
// Sets those types that a format gives, and leaves the others null.
result<void> check_declared_rules(const ctype& signature, const host_value& arguments,
                                  std::span<const ctype*> extra_types);

}  // namespace MORTISE_NAMESPACE::detail
