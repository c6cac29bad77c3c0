// The classifier of Microsoft's x64 convention, for Windows and for functions declared ms_abi.
//
// Each argument takes one word, and its *position* among the words alone decides its register. So
// only a type's size matters, never its members.
#pragma once

#include <algorithm>
#include <bit>

#include <mortise/abi/impl/plan.h>
#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE::detail {
namespace microsoft {
namespace {

bool has_size_of_word(const ctype& type) {
  return type.size() <= 8 && std::has_single_bit(type.size());
}

bool is_float_or_double(const ctype& type) {
  return type.scalar() == scalar::float32 || type.scalar() == scalar::float64 ||
         (type.scalar() == scalar::long_double && type.size() == 8);
}

// Whether the type is, or is wholly filled by, a vector.
MORTISE_COLD bool is_wrapped_vector(const ctype& type) {
  if (type.kind() == type_kind::array)
    return type.length() == 1 && is_wrapped_vector(type.element());
  return type.kind() == type_kind::vector ||
         (type.kind() == type_kind::struct_type &&
          std::ranges::any_of(type.members(), [&](const field_info& member) {
            return member.type->size() == type.size() && is_wrapped_vector(*member.type);
          }));
}

MORTISE_COLD bool has_flexible_array(const ctype& type) {
  return std::ranges::any_of(type.members(), [](const field_info& member) {
    return !member.type->is_complete() || has_flexible_array(*member.type);
  });
}

MORTISE_COLD result<void> check_agreed(const ctype& type) {
  if (type.kind() == type_kind::vector || type.scalar() == scalar::float16 ||
      type.scalar() == scalar::float128)
    return fail(errc::unsupported, "GCC and Clang pass ", type.name(), " differently on Windows");
  // Clang passes a struct with a flexible array by reference, whatever its size.
  if (has_size_of_word(type) && has_flexible_array(type)) return disputed();
  // GCC gives a struct with no data no place on the stack, and returns it nowhere.
  if (type.size() == 0 || is_only_padding(type)) return disputed();
  return {};
}

MORTISE_COLD result<void> plan_result(const ctype& type, call_plan& plan) {
  if (type.kind() == type_kind::void_type) return {};
  MORTISE_TRY(check_agreed(type));
  const bool is_windows = facts_of(type.target()).system == system_kind::windows;
  if (type.scalar() == scalar::long_double && !is_windows)
    return fail(errc::unsupported, "GCC and Clang return it differently from an ms_abi function");
  if (type.size() == 16 && is_wrapped_vector(type)) return disputed();
  const bool is_in_vector = is_float_or_double(type) || (type.is_integral() && type.size() == 16);
  plan.result_in_memory = !is_in_vector && !has_size_of_word(type);
  if (plan.result_in_memory) {
    plan.integer_registers = plan.positions = 1;
  } else {
    append(plan.result, {.where = is_in_vector ? place::vector_register : place::integer_register,
                         .is_signed = type.is_integral() && type.is_signed(),
                         .size = static_cast<std::uint32_t>(type.size())});
  }
  return {};
}

MORTISE_COLD result<void> plan_argument(const ctype& type, std::uint32_t argument,
                                        call_plan& plan) {
  MORTISE_TRY(check_agreed(type));
  piece whole{.where = place::integer_register,
              .is_signed = type.is_integral() && type.is_signed(),
              .is_reference = !has_size_of_word(type),
              .index = plan.positions++,
              .argument = argument,
              .size = static_cast<std::uint32_t>(type.size())};
  if (whole.index >= positional_registers) {
    whole.where = place::stack;
    whole.index = static_cast<std::uint32_t>(std::exchange(plan.stack_size, plan.stack_size + 8));
  } else if (plan.integer_registers = plan.positions; is_float_or_double(type)) {
    // A variadic callee finds its arguments by saving the integer registers, so a real is in both.
    if (plan.arity.is_variadic) append(plan.arguments, whole);
    whole.where = place::vector_register;
  }
  append(plan.arguments, whole);
  return {};
}

}  // namespace
}  // namespace microsoft

MORTISE_COLD result<void> plan_microsoft(const ctype& returns,
                                         std::span<const ctype* const> parameters,
                                         call_plan& plan) {
  return plan_with<microsoft::plan_result, microsoft::plan_argument>(returns, parameters, plan);
}

}  // namespace MORTISE_NAMESPACE::detail
