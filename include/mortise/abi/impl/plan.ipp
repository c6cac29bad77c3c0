// Chooses the classifier for a call, and makes the ABI-independent plans that libffi follows.
#pragma once

#include <mortise/abi/impl/plan.h>

#include <algorithm>
#include <array>
#include <set>

#include <mortise/base/impl/failure.h>
#include <mortise/types/layout.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// `searched` prevents repeated visits: nested unions can reach a type by exponentially many paths.
MORTISE_COLD bool has_data(const ctype& type, std::set<const ctype*>& searched) {
  const ctype& item = type.item().canonical();
  if (type.size() == 0) return false;
  if (!item.is_record() || item.is_partial()) return true;
  return std::ranges::any_of(item.members(), [&](const field_info& member) {
    if (member.is_bit_field) return !member.name.empty();
    const ctype& inner = member.type->item().canonical();
    const bool is_new =
        member.type->size() != 0 && (!inner.is_record() || searched.insert(&inner).second);
    return is_new && has_data(*member.type, searched);
  });
}

MORTISE_COLD result<void> place_result(const ctype& type, call_plan& plan) {
  // libffi writes a small result as whole registers, so a small result needs spare room after it.
  plan.result_in_memory = type.size() > passing_probe::largest_in_registers;
  if (plan.result_in_memory) {
    plan.integer_registers = result_address_register == 0 ? 1 : 0;
  } else if (type.size() != 0) {
    append(plan.result,
           {.where = place::integer_register, .size = static_cast<std::uint32_t>(type.size())});
  }
  return {};
}

// Scalars get register slots until those run out, so that the same thunks work with libffi.
MORTISE_COLD result<void> place_argument(const ctype& type, std::uint32_t argument,
                                         call_plan& plan) {
  const bool is_word = type.size() <= 8 && !type.is_big_endian();
  const bool is_real = type.scalar() == scalar::float32 || type.scalar() == scalar::float64;
  std::uint32_t& used = is_real ? plan.vector_registers : plan.integer_registers;
  piece whole{.where = is_real ? place::vector_register : place::integer_register,
              .argument = argument,
              .size = static_cast<std::uint32_t>(type.size())};
  if (is_word && (is_real || type.is_integral() || type.kind() == type_kind::pointer) &&
      used < integer_registers) {
    whole.index = used++;
  } else {
    whole.where = place::stack;
    whole.index = static_cast<std::uint32_t>(plan.stack_size);
    // Some libffi ports read a struct in whole words.
    plan.stack_size += round_up(type.size(), 16);
  }
  append(plan.arguments, whole);
  return {};
}

// Without `IsAnyTarget`, a program does not carry the classifiers of other processors.
template <bool IsAnyTarget>
result<void> classify_for_abi(const ctype& returns, std::span<const ctype* const> parameters,
                              call_plan& plan) {
  if constexpr (IsAnyTarget || is_x86_64) {
    if (plan.abi == abi_kind::microsoft) return plan_microsoft(returns, parameters, plan);
    if (plan.abi == abi_kind::system_v) return plan_x86_64(returns, parameters, plan);
  }
  if constexpr (IsAnyTarget || !is_x86_64) {
    if (plan.abi != abi_kind::unknown) return plan_aarch64(returns, parameters, plan);
  }
  return fail(errc::unsupported, "on this machine only libffi knows where arguments go");
}

owned_plan make_plan(const ctype& signature, const declared_arity& arity) {
  auto* const memory = static_cast<call_plan*>(::operator new(
      sizeof(call_plan) + (signature.parameters().size() + 1) * most_pieces * sizeof(piece)));
  owned_plan plan{::new (memory) call_plan{reinterpret_cast<piece*>(memory + 1)}};
  plan->abi = abi_of(signature);
  plan->arity = arity;
  return plan;
}

}  // namespace

MORTISE_COLD bool is_only_padding(const ctype& type) {
  if (type.is_partial()) return false;
  std::set<const ctype*> searched;
  return type.size() != 0 && !has_data(type, searched);
}

MORTISE_COLD error disputed() {
  return fail(errc::unsupported,
              "GCC and Clang pass this type differently, because of an odd bit-field, an array "
              "of no length, a misaligned member or _Atomic; pass a pointer");
}

MORTISE_COLD bool is_disputed(const ctype& type) {
  const ctype* const parameters[] = {&type};
  std::array<piece, 2 * most_pieces> storage{};
  call_plan plan{storage.data()};
  plan.abi = abi_of(type);
  plan.arity.fixed_count = 1;
  const result<void> done = classify_for_abi<true>(type, parameters, plan);
  return !done && done.error().message().ends_with(disputed().message());
}

abi_kind abi_of(const ctype& signature) noexcept {
  const target_facts facts = facts_of(signature.target());
  if (facts.processor == processor_kind::aarch64)
    return facts.system == system_kind::macos ? abi_kind::apple_arm64 : abi_kind::aapcs64;
  if (facts.processor != processor_kind::x86_64) return abi_kind::unknown;
  return facts.system == system_kind::windows ||
                 signature.convention() == calling_convention::microsoft
             ? abi_kind::microsoft
             : abi_kind::system_v;
}

MORTISE_COLD result<owned_plan> plan_call(const ctype& signature, const declared_arity& arity,
                                          bool for_c_types) {
  owned_plan plan = make_plan(signature, arity);
  if (for_c_types) plan->abi = abi_kind::unknown;
  const auto place_all =
      for_c_types ? &plan_with<place_result, place_argument> : &classify_for_abi<false>;
  MORTISE_TRY(place_all(signature.element(), signature.parameters(), *plan));
  return plan;
}

MORTISE_COLD result<owned_plan> plan_for_any_target(const ctype& signature,
                                                    const declared_arity& arity) {
  owned_plan plan = make_plan(signature, arity);
  MORTISE_TRY(classify_for_abi<true>(signature.element(), signature.parameters(), *plan));
  return plan;
}

MORTISE_COLD error about_argument(std::size_t index, const ctype& type, error failure) {
  return std::move(failure).prefixed(concat("argument ", index + 1, " (", type.name(), "): "));
}

MORTISE_COLD error about_result(const ctype& type, error failure) {
  return std::move(failure).prefixed(concat("the result (", type.name(), "): "));
}

MORTISE_COLD error undescribed_by_value(const ctype& type) {
  return fail(errc::incomplete_type, "the members of ", type.name(),
              " are not known; its MORTISE_STRUCT must be visible wherever it is used");
}

}  // namespace MORTISE_NAMESPACE::detail
