// This machine's argument registers, and the one way to call code through a prototype that is not
// its own.
//
// Standard C++ does not allow such a call, but the System V and AAPCS64 ABIs define it. Integer and
// vector arguments each fill their own registers in order, the remaining arguments go on the stack,
// the caller pops them, and a callee ignores arguments that it does not declare. So a call is
// correct whenever each register and stack word that the callee reads holds the value that a call
// through the callee's own prototype would have put there.
#pragma once

#include <cstddef>
#include <cstdint>

#include <mortise/base/compiler.h>
#include <mortise/types/target.h>

namespace MORTISE_NAMESPACE::detail {

inline constexpr bool is_x86_64 = target::native == target::x86_64_linux_gnu;
inline constexpr bool has_classifier = target::native != target::other;

inline constexpr std::size_t integer_registers = is_x86_64 ? 6 : 8;
inline constexpr std::size_t vector_registers = 8;
// The register in which a caller passes the address for a result in memory: rdi, or x8.
inline constexpr std::size_t result_address_register = is_x86_64 ? 0 : 8;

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

// Casts C code to a function that takes one word for each register. On x86-64 a call through `...`
// also sets `al`, which a variadic callee needs and other callees ignore. This helper only casts: a
// thunk makes the call in its own return statement, since GCC would not turn a call in an inlined
// helper into a tail call.
template <class Result = result_registers>
MORTISE_ALWAYS_INLINE inline auto as_c_function(void* code) noexcept {
  return reinterpret_cast<Result (*)(...)>(code);
}

// Whether a call that is declared to return result_registers also captures the first vector
// register. If not, a floating-point result needs a prototype of its own.
inline constexpr bool returns_both_kinds = is_x86_64;

}  // namespace MORTISE_NAMESPACE::detail
