// This machine's argument registers, and the one way to call code through a prototype that is not
// its own.
//
// Standard C++ does not allow such a call; the System V and AAPCS64 ABIs define it. Integer and
// vector arguments fill their own registers in order, the rest go on a stack that the caller
// clears, and a callee ignores what it does not declare. So a call is right whenever each register
// and stack word that the callee reads holds what its own prototype would have put there.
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
// Where a caller passes the address for a result in memory: rdi, or x8.
inline constexpr std::size_t result_address_register = is_x86_64 ? 0 : 8;

// The argument or result registers, in memory. A *frame* is an image followed by the stack's words.
struct register_image {
  std::uint64_t integers[10];
  alignas(16) unsigned char vectors[vector_registers][16];
};

// What C left in its first integer and first vector result register.
struct result_registers {
  std::uint64_t word(bool is_real) const noexcept {
    return is_real ? __builtin_bit_cast(std::uint64_t, real) : integer;
  }

  std::uint64_t integer;
  double real;
};

// For a list of parameters of one type, with one for each index.
template <class T, std::size_t>
using repeated = T;

// C code, to be called with one word for each register. On x86-64 a call through `...` also sets
// `al`, which a variadic callee needs and any other ignores. A thunk makes the call in its own
// return statement, since GCC would not turn a call in an inlined helper into a jump.
template <class Result = result_registers>
MORTISE_ALWAYS_INLINE inline auto as_c_function(void* code) noexcept {
  return reinterpret_cast<Result (*)(...)>(code);
}

// Whether a result_registers that C returns has the first vector register in it. If not, a real
// result needs a prototype of its own.
inline constexpr bool returns_both_kinds = is_x86_64;

}  // namespace MORTISE_NAMESPACE::detail
