// Tests whether two descriptors describe the same C type, and explains any difference.
#pragma once

#include <string>

#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// Ignores const on `a` and `b` themselves, as passing or assigning a value does.
bool compatible_unqualified(const ctype& a, const ctype& b);

}  // namespace detail

// Applies C's rule for types declared in different files: the same tag, layout and members.
// Typedefs are transparent, and an enum, wchar_t or char16_t matches its underlying integer type.
// For incomplete and partly described types, only what is known of both types is compared; a struct
// with no name at all matches any tag. Results are cached. Thread-safe.
inline bool compatible(const ctype& a, const ctype& b) {
  return &a == &b || (a.is_const() == b.is_const() && detail::compatible_unqualified(a, b));
}

// One line for each difference between `a` and `b`. Empty exactly when they are compatible.
std::string diff(const ctype& a, const ctype& b);

}  // namespace MORTISE_NAMESPACE
