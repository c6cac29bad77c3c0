// Where each part of each argument, and of the result, travels in one call.
//
// A classifier makes the plan once, when a function is bound. Both back ends follow it, so libffi
// never classifies an aggregate on an ABI that we know.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <mortise/base/result.h>
#include <mortise/types/ctype.h>

namespace mortise::detail {

inline constexpr std::size_t max_bytes_by_value = std::size_t{1} << 20;

enum class place : std::uint8_t { integer_register, vector_register, x87_register, stack };

// Some bytes of one argument or result.
struct piece {
  place where;
  bool is_signed = false;     // an integer narrower than its word is extended
  bool is_reference = false;  // the word is the address of a copy of these bytes
  std::uint32_t index = 0;    // of the register, or the offset on the stack
  std::uint32_t argument = 0;
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

struct call_plan {
  std::vector<piece> arguments;
  std::vector<piece> result;
  // The caller passes the result's address: on x86-64 in integer register 0, on AArch64 in x8.
  bool result_in_memory = false;
  std::uint32_t integer_registers = 0;
  std::uint32_t vector_registers = 0;
  std::size_t stack_size = 0;  // a multiple of 8
  std::size_t stack_alignment = 8;
};

// An error names the argument or the result, but not the function.
result<call_plan> plan_x86_64(const ctype& returns, std::span<const ctype* const> parameters);
result<call_plan> plan_aarch64(const ctype& returns, std::span<const ctype* const> parameters);

// Whichever of those is this machine's.
result<call_plan> plan_call(const ctype& returns, std::span<const ctype* const> parameters);

// What the classifiers share.
using result_planner = result<void> (*)(const ctype& type, call_plan& plan);
using argument_planner = result<void> (*)(const ctype& type, std::uint32_t index, call_plan& plan);
result<call_plan> plan_with(result_planner plan_result, argument_planner plan_argument,
                            const ctype& returns, std::span<const ctype* const> parameters);
error undescribed_by_value(const ctype& type);

// GCC and Clang read each ABI differently for a few odd structs. We cannot know which built the
// callee, so we classify as each does, and refuse a type on which they differ.
enum class compiler : std::uint8_t { gcc, clang };
error disputed();
// Has a size, but no data. The compilers differ on whether it takes any room.
bool is_only_padding(const ctype& type);

// "argument 2 (struct point): ...". `index` counts from 0.
error about_argument(std::size_t index, const ctype& type, error failure);
error about_result(const ctype& type, error failure);

}  // namespace mortise::detail
