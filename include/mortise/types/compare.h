// Whether two descriptions are of one C type, and if not, why.
#pragma once

#include <string>

#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// Ignores const on `a` and `b` themselves, as passing or assigning a value does.
bool compatible_unqualified(const ctype& a, const ctype& b);

}  // namespace detail

// C's rule for types declared in different files: the same tag, layout and members.
// Typedefs are transparent, and an enum, wchar_t or char16_t matches the integer beneath it.
// Incomplete and partly described types match by what is known of both; a struct with no name at
// all matches any tag. Answers are cached, and any thread may ask.
inline bool compatible(const ctype& a, const ctype& b) {
  return &a == &b || (a.is_const() == b.is_const() && detail::compatible_unqualified(a, b));
}

// One line for each difference between `a` and `b`. Empty exactly when they are compatible.
std::string diff(const ctype& a, const ctype& b);

}  // namespace MORTISE_NAMESPACE
