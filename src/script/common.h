// What every part of the script layer uses.
#pragma once

#include <string_view>

#include <mortise/base/impl/failure.h>
#include <mortise/eval.h>

#include "src/eval/raising.h"
#include "src/eval/strings.h"

namespace MORTISE_NAMESPACE::script {

// The loop's names are this layer's vocabulary. These three are also mortise's own.
using namespace eval;
using eval::exception;
using eval::raise;
using eval::type_of;

using mortise::detail::counted;
using mortise::detail::is_among;

inline constexpr std::string_view outside_the_subset = " is outside Mortise's subset of Python";

// For what CPython would do and we do not. No handler catches it.
template <class... Parts>
MORTISE_COLD error unsupported(const Parts&... what) {
  return fail(UnsupportedError, what..., outside_the_subset);
}

inline bool is_dunder(std::string_view name) {
  return name.starts_with("__") && name.ends_with("__");
}

}  // namespace MORTISE_NAMESPACE::script
