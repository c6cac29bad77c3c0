// Where each part of each argument, and of the result, travels in one call.
//
// A classifier makes the plan, and layouts.ipp turns it into steps. Both back ends follow those, so
// libffi never classifies an aggregate on an ABI that we know.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>

#include <mortise/abi.h>
#include <mortise/base/result.h>
#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE::detail {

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

// No argument or result has more.
inline constexpr std::size_t most_pieces = 4;

// It borrows the memory of its pieces.
struct call_plan {
  // `room` is for most_pieces of the result, and as many of each argument.
  explicit call_plan(piece* room) noexcept : arguments{room + most_pieces, 0}, result{room, 0} {}

  std::span<piece> arguments;
  std::span<piece> result;
  // The caller passes the result's address: on x86-64 in integer register 0, on AArch64 in x8.
  bool result_in_memory = false;
  std::uint32_t integer_registers = 0;
  std::uint32_t vector_registers = 0;
  std::size_t stack_size = 0;  // a multiple of 8
  std::size_t stack_alignment = 8;
};

// An error names the argument or the result, but not the function.
result<void> plan_x86_64(const ctype& returns, std::span<const ctype* const> parameters,
                         call_plan& plan);
result<void> plan_aarch64(const ctype& returns, std::span<const ctype* const> parameters,
                          call_plan& plan);

// Whichever of those is this machine's, in memory that the plan owns. A plan `for_c_types` follows
// no ABI: it only gives each argument a place in the frame, from which libffi will take it.
struct plan_deleter {
  void operator()(call_plan* plan) const noexcept { ::operator delete(plan); }
};
using owned_plan = std::unique_ptr<call_plan, plan_deleter>;
result<owned_plan> plan_call(const ctype& returns, std::span<const ctype* const> parameters,
                             bool for_c_types = false);

// "argument 2 (struct point): ...". `index` counts from 0.
MORTISE_COLD error about_argument(std::size_t index, const ctype& type, error failure);
MORTISE_COLD error about_result(const ctype& type, error failure);

// What the classifiers share.

inline void append(std::span<piece>& pieces, const piece& next) noexcept {
  ::new (pieces.data() + pieces.size()) piece{next};
  pieces = {pieces.data(), pieces.size() + 1};
}

template <auto PlanResult, auto PlanArgument>
result<void> plan_with(const ctype& returns, std::span<const ctype* const> parameters,
                       call_plan& plan) {
  if (auto done = PlanResult(returns, plan); !done)
    return about_result(returns, std::move(done).error());
  for (std::uint32_t index = 0; index < parameters.size(); ++index) {
    if (auto done = PlanArgument(*parameters[index], index, plan); !done)
      return about_argument(index, *parameters[index], std::move(done).error());
  }
  return {};
}

error undescribed_by_value(const ctype& type);

// GCC and Clang read each ABI differently for a few odd structs. We cannot know which built the
// callee, so we classify as each does, and refuse a type on which they differ.
enum class compiler : std::uint8_t { gcc, clang };
error disputed();
bool is_disputed(const ctype& type);
// Has a size, but no data. The compilers differ on whether it takes any room.
bool is_only_padding(const ctype& type);

}  // namespace MORTISE_NAMESPACE::detail
