// The one place where code is called through a prototype that is not its own.
//
// Standard C++ does not allow that; the System V and AAPCS64 ABIs define it. Integer and vector
// arguments fill their own registers in order, the rest go on a stack that the caller clears, and
// a callee ignores what it does not declare. So a call is right whenever each register and stack
// word that the callee reads holds what its own prototype would have put there.
#pragma once

#include <mortise/call/binding.h>

namespace mortise::detail {

template <class Result, class Code, class... Arguments>
MORTISE_DETAIL_ANY_PROTOTYPE [[gnu::always_inline]] inline Result call_as(
    Code* code, const Arguments&... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(reinterpret_cast<void (*)()>(code))(
      arguments...);
}

// On x86-64 this also sets `al`, which a variadic callee needs and any other ignores.
template <class Result, class Code, class... Arguments>
MORTISE_DETAIL_ANY_PROTOTYPE [[gnu::always_inline]] inline Result call_as_variadic(
    Code* code, const Arguments&... arguments) {
  return reinterpret_cast<Result (*)(...)>(reinterpret_cast<void (*)()>(code))(arguments...);
}

}  // namespace mortise::detail
