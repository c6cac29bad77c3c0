// This machine's argument registers, and the one way to call code through a prototype that is not
// its own.
//
// Standard C++ does not allow such a call, but the System V and AAPCS64 ABIs define it. Integer and
// vector arguments each fill their own registers in order, the remaining arguments go on the stack,
// the caller pops them, and a callee ignores arguments that it does not declare. So a call is
// correct whenever each register and stack word that the callee reads holds the value that a call
// through the callee's own prototype would have put there. The same holds on Windows, whose
// convention is *positional*: the nth word goes in the nth register of one kind or the other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <mortise/base/compiler.h>
#include <mortise/types/target.h>

namespace MORTISE_NAMESPACE::detail {

inline constexpr bool has_classifier = target::native != target::other;
inline constexpr bool is_positional = this_system == system_kind::windows;

inline constexpr std::size_t positional_registers = 4;
inline constexpr std::size_t integer_registers = is_positional ? positional_registers
                                                 : is_x86_64   ? 6
                                                               : 8;
inline constexpr std::size_t vector_registers = 8;
// The register in which a caller passes the address for a result in memory: the first, or x8.
inline constexpr std::size_t result_address_register = is_x86_64 ? 0 : 8;

// How a function was declared. A signature may list the extra arguments of one call too.
struct declared_arity {
  std::size_t fixed_count = 0;  // any later parameters are extra arguments, and are promoted
  bool is_variadic = false;
  bool is_unprototyped = false;
};

// A copy in memory of the argument or result registers. A call's *frame* is a register_image
// followed by the words of the stack arguments. This argument frame is unrelated to the cleanup
// frames of value/jumps.h.
struct register_image {
  std::uint64_t integers[10];
  alignas(16) unsigned char vectors[vector_registers][16];
};

// The first integer result register and the first vector result register, after C returns.
struct result_registers {
  std::uint64_t word(bool is_real) const noexcept {
    return is_real ? __builtin_bit_cast(std::uint64_t, real) : integer;
  }

  std::uint64_t integer;
  double real;
};

// Expands a pack of indices into one parameter of type T for each index.
template <class T, std::size_t>
using repeated = T;

// The type through which C is called with one word for each register. On x86-64 the call goes
// through `...`, which also sets `al`: a variadic callee needs that, and other callees ignore it.
// Apple's AArch64 would put such arguments on the stack, so there the words are declared.
//
// A thunk makes the call in its own return statement, since GCC would not turn a call in an inlined
// helper into a tail call.
template <class Result, class... Words>
using c_prototype = std::conditional_t<is_x86_64, Result (*)(...), Result (*)(Words...)>;

// Calls C on Windows. A double that is passed for `...` goes in both of its position's registers,
// so each word is passed as a double, and the callee finds it in whichever register it reads. GCC
// does that only after a declared parameter, so the first word goes in one register.
template <class Result>
MORTISE_DETAIL_ANY_PROTOTYPE MORTISE_ALWAYS_INLINE inline Result call_with_words(
    void* code, bool starts_with_real, std::uint64_t first, auto... rest) {
  if (starts_with_real) {
    return reinterpret_cast<Result (*)(double, ...)>(code)(__builtin_bit_cast(double, first),
                                                           __builtin_bit_cast(double, rest)...);
  }
  return reinterpret_cast<Result (*)(std::uint64_t, ...)>(code)(
      first, __builtin_bit_cast(double, rest)...);
}

// Whether a call that is declared to return result_registers also captures the first vector
// register. If not, a floating-point result needs a prototype of its own.
inline constexpr bool returns_both_kinds = is_x86_64 && !is_positional;

}  // namespace MORTISE_NAMESPACE::detail
