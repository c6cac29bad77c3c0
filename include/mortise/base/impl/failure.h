// Helpers that create and propagate errors, for Mortise's compiled code.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>

#include <mortise/base/impl/text.h>
#include <mortise/base/result.h>

// If the result is a failure, returns its error from the enclosing function.
#define MORTISE_TRY(...)                                     \
  do {                                                       \
    if (auto attempt = (__VA_ARGS__); !attempt) [[unlikely]] \
      return std::move(attempt).error();                     \
  } while (false)

// Declares `name` as the value of a result, or returns the error from the enclosing function.
#define MORTISE_TRY_LET(name, ...)            \
  auto name##_attempt = (__VA_ARGS__);        \
  if (!name##_attempt) [[unlikely]]           \
    return std::move(name##_attempt).error(); \
  auto& name = *name##_attempt /* NOLINT(bugprone-macro-parentheses): a declarator */

namespace MORTISE_NAMESPACE::detail {

// A message may quote a user's input of any length, so each part is truncated to 1 MiB.
MORTISE_COLD std::string join_message(std::initializer_list<text_part> parts);
MORTISE_COLD error join_error(errc code, std::initializer_list<text_part> parts);

template <class... Parts>
MORTISE_SLOW_PATH error fail(errc code, const Parts&... parts) {
  return join_error(code, {text_part{parts}...});
}

}  // namespace MORTISE_NAMESPACE::detail
