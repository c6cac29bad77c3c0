// A call plan says which register or stack word carries each part of each argument and the result.
//
// A classifier makes the plan, and call/impl/layouts.ipp turns the plan into steps. Both back ends
// (assembly and libffi) follow the steps, so libffi never classifies an aggregate on an ABI that
// Mortise knows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>

#include <mortise/abi.h>
#include <mortise/base/result.h>
#include <mortise/types/scalars.h>

namespace MORTISE_NAMESPACE::detail {

inline constexpr std::size_t max_bytes_by_value = std::size_t{1} << 20;

enum class place : std::uint8_t { integer_register, vector_register, x87_register, stack };

enum class abi_kind : std::uint8_t { system_v, microsoft, aapcs64, apple_arm64, unknown };
abi_kind abi_of(const ctype& signature) noexcept;

// A range of bytes of one argument or result, and the register or stack slot that carries them.
struct piece {
  place where;
  bool is_signed = false;     // sign-extend an integer that is narrower than its word
  bool is_reference = false;  // the word is the address of a copy of these bytes
  std::uint32_t index = 0;    // the register's number, or the offset on the stack
  std::uint32_t argument = 0;
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

// The maximum number of pieces in one argument or result.
inline constexpr std::size_t most_pieces = 4;

// A call_plan does not own the memory that holds its pieces.
struct call_plan {
  // `storage` must have room for most_pieces pieces for the result, and as many for each argument.
  explicit call_plan(piece* storage) noexcept
      : arguments{storage + most_pieces, 0}, result{storage, 0} {}

  abi_kind abi = abi_kind::unknown;
  declared_arity arity;
  std::span<piece> arguments;
  std::span<piece> result;
  // The caller passes the result's address: on x86-64 in integer register 0, on AArch64 in x8.
  bool result_in_memory = false;
  std::uint32_t integer_registers = 0;
  std::uint32_t vector_registers = 0;
  std::uint32_t positions = 0;  // only in Microsoft's convention: all the words
  std::size_t stack_size = 0;   // a multiple of 8
  std::size_t stack_alignment = 8;
};

// The classifiers. Their errors name the argument or the result, but not the function.
result<void> plan_x86_64(const ctype& returns, std::span<const ctype* const> parameters,
                         call_plan& plan);
result<void> plan_aarch64(const ctype& returns, std::span<const ctype* const> parameters,
                          call_plan& plan);
result<void> plan_microsoft(const ctype& returns, std::span<const ctype* const> parameters,
                            call_plan& plan);

// Frees the single allocation that holds a plan and its pieces.
struct plan_deleter {
  void operator()(call_plan* plan) const noexcept { ::operator delete(plan); }
};
using owned_plan = std::unique_ptr<call_plan, plan_deleter>;
// Plans a call on this machine. With `for_c_types`, the
// plan follows no ABI: it only gives each argument a place in the frame, from which libffi will
// read the argument.
result<owned_plan> plan_call(const ctype& signature, const declared_arity& arity,
                             bool for_c_types = false);
// Plans a call for the signature's own target.
result<owned_plan> plan_for_any_target(const ctype& signature, const declared_arity& arity);

inline declared_arity arity_of(const ctype& signature) noexcept {
  return {signature.parameters().size(), signature.is_variadic(), signature.is_unprototyped()};
}
// The type in which C passes the argument at `index`.
inline const ctype& passed_type(std::span<const ctype* const> parameters,
                                const declared_arity& arity, std::size_t index) noexcept {
  return index < arity.fixed_count ? *parameters[index] : promoted(*parameters[index]);
}

// Prefixes the message, as in "argument 2 (struct point): ...". `index` counts from 0.
MORTISE_COLD error about_argument(std::size_t index, const ctype& type, error failure);
MORTISE_COLD error about_result(const ctype& type, error failure);

// Helpers that the classifiers share.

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
    const ctype& type = passed_type(parameters, plan.arity, index);
    if (auto done = PlanArgument(type, index, plan); !done)
      return about_argument(index, type, std::move(done).error());
  }
  return {};
}

error undescribed_by_value(const ctype& type);

// GCC and Clang interpret each ABI differently for a few unusual structs. We cannot know which
// compiler built the callee, so we classify a type by the rules of each, and refuse the type if the
// results differ. Such a type is *disputed*.
enum class compiler : std::uint8_t { gcc, clang };
error disputed();
bool is_disputed(const ctype& type);
// Whether the type has a size but no data. The compilers disagree on whether such an argument takes
// up a register or stack space.
bool is_only_padding(const ctype& type);

}  // namespace MORTISE_NAMESPACE::detail
