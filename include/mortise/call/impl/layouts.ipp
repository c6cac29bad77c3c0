// Checks a signature, and turns the classifier's plan for it into steps.
#pragma once

#include <mortise/call/impl/layouts.h>

#include <algorithm>
#include <vector>

#include <mortise/abi/impl/probe.h>
#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/libffi.h>
#include <mortise/types/layout.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t max_stack_alignment = 4096;

void destroy_layout(object& dead) noexcept {
  delete static_cast<call_layout&>(dead).how.libffi;
  delete_object<call_layout>(dead);
}

constexpr object_operations layout_operations{"call layout", &destroy_layout, nullptr, nullptr};

MORTISE_COLD result<void> check_by_value(const ctype& type) {
  if (!type.is_complete())
    return fail(errc::incomplete_type, "its size is not known; pass a pointer");
  if (type.is_big_endian())
    return fail(errc::unsupported, "C passes no number in big-endian order");
  if (type.is_partial() && type.fields().empty() && !has_probe(type))
    return undescribed_by_value(type);
  if (has_probe(type) && data_of(type.canonical()).probe().is_disputed) return disputed();
  return {};
}

// Refuses a function type that no back end could call.
MORTISE_COLD result<void> check_signature(const ctype& signature) {
  if (!signature.is_native()) {
    return fail(errc::unsupported, "its types are laid out for ",
                facts_of(signature.target()).triple, ", not for this machine");
  }
  const ctype& returns = signature.element();
  if (returns.kind() == type_kind::host_object) {
    return about_result(
        returns, fail(errc::unsupported, "nothing shows that C's pointer is a host's value"));
  }
  if (returns.kind() != type_kind::void_type) {
    if (auto valid = check_by_value(returns); !valid)
      return about_result(returns, std::move(valid).error());
  }
  std::size_t total = 0;
  for (std::size_t index = 0; index < signature.parameters().size(); ++index) {
    const ctype& parameter = *signature.parameters()[index];
    if (auto valid = check_by_value(parameter); !valid)
      return about_argument(index, parameter, std::move(valid).error());
    total += parameter.size();
    if (total > max_bytes_by_value) {
      return fail(errc::limit_exceeded,
                  "its arguments take more than 1 MiB by value; pass a pointer");
    }
  }
  return {};
}

MORTISE_COLD bool is_scalar_word(const ctype* type) { return format_of(*type).is_scalar(); }

// `type` is the declared type. `part` is a piece of the promoted type, and may be wider.
step make_step(const ctype& type, const piece& part, bool is_promoted) {
  step made{step_for(type)};
  made.offset = part.offset;
  made.size = static_cast<std::uint32_t>(smaller(part.size, type.size()));
  if (made.format.is_real()) made.form = step_form::real_word;
  if (made.size > 8 || made.size == 0 || part.is_reference) made.form = step_form::block;
  made.is_whole = made.size == type.size();
  made.end = made.offset + made.size;
  made.argument = part.argument;
  made.value_offset = 16 * part.argument;
  made.place = place_of(part);
  if (is_promoted && made.format.kind == word_kind::float32)
    made.format.kind = word_kind::promoted_float32;
  if (type.is_integral() && type.is_signed() && type.size() < 8) {
    made.format.mask = low_bits<std::uint64_t>(8 * type.size());
    made.format.sign_bit = made.format.mask ^ made.format.mask >> 1;
  }
  // The upper half of a 4-byte argument's word is unspecified.
  made.is_plain = made.format.kind != word_kind::promoted_float32 &&
                  (made.size >= 4 || made.format.sign_bit == 0);
  return made;
}

MORTISE_COLD void set_result(call_layout& layout, const ctype& signature, const call_plan& plan) {
  const ctype& returns = signature.element();
  layout.result = step_for(returns);
  layout.returns_in_memory = plan.result_in_memory;
  for (const piece& part : plan.result)
    layout.result_steps.push_back(make_step(returns, part, false));
  if (plan.result.size() == 1 && plan.result[0].size == returns.size() && returns.size() <= 8) {
    layout.result_word_size = static_cast<std::uint8_t>(returns.size());
    layout.returns_real = plan.result[0].where == place::vector_register;
    layout.result = static_cast<const word_step&>(layout.result_steps[0]);
  }
  // This makes a callback refuse to return a string that has no owner.
  layout.result.format.needs_string_owner = true;
  if (!plan.result.empty() && plan.result[0].where == place::x87_register)
    layout.how.x87_results = plan.result.size();
  const auto is_pointer = [](const ctype* type) { return type->kind() == type_kind::pointer; };
  layout.may_return_argument =
      (is_pointer(&returns) || returns.is_record()) &&
      (plan.arity.is_variadic || std::ranges::any_of(signature.parameters(), is_pointer));
  layout.may_write_pointers = std::ranges::any_of(
      signature.parameters(), [](const ctype* type) { return may_receive_pointer(*type); });
}

MORTISE_COLD void list_steps(call_layout& layout, const ctype& signature, const call_plan& plan) {
  std::vector<step>& steps = layout.steps;
  steps.reserve(plan.arguments.size());
  auto next = plan.arguments.begin();
  for (std::uint32_t index = 0; index < layout.parameter_count; ++index) {
    const ctype& type = *signature.parameters()[index];
    const std::size_t first = steps.size();
    for (; next != plan.arguments.end() && next->argument == index; ++next) {
      step& made = steps.emplace_back(make_step(type, *next, index >= plan.arity.fixed_count));
      made.is_first = steps.size() == first + 1;
      if (type.kind() == type_kind::pointer && signature.traits().parameter(index).is_nonnull) {
        made.format.lowest = 1;
        layout.refuses_nulls = true;
      }
      made.format.needs_string_owner = signature.element().is_record();
      made.format.takes_buffers = type.is_record() || !layout.may_return_argument;
      layout.may_return_string |= made.format.strings != string_rule::refused;
      if (!next->is_reference) continue;
      // The argument's copy is stored in the frame, after the stack words.
      const std::size_t alignment = larger(type.alignment(), layout.is_microsoft ? 16 : 1);
      made.is_reference = true;
      made.reference_place = made.place;
      made.place = static_cast<std::uint32_t>(round_up(layout.frame_size, alignment));
      layout.frame_size = made.place + type.size();
      layout.frame_alignment = larger(layout.frame_alignment, type.alignment());
    }
    // An empty struct takes no register, but its argument is still checked.
    if (steps.size() == first)
      steps.push_back(
          make_step(type, {.where = place::integer_register, .argument = index}, false));
  }
}

// A register thunk applies only if every word is in a register, and no register is skipped. On
// Windows it also takes the first words of the stack.
MORTISE_COLD void choose_thunk(call_layout& layout, const call_plan& plan) {
  if (layout.frame_size <= sizeof(register_image) + 8 * small_frame_stack_words &&
      layout.frame_alignment == alignof(register_image) && plan.stack_alignment <= 16)
    layout.shape = small_frame;
  const std::size_t integers = is_positional ? plan.positions : plan.integer_registers;
  const std::size_t words = integers + plan.vector_registers;
  const auto is_thunk_word = [](const step& each) {
    return !each.is_block() && (is_positional || each.place < sizeof(register_image));
  };
  if (layout.is_microsoft != is_positional || words > max_thunk_words ||
      plan.vector_registers > max_thunk_vectors ||
      (!is_positional && layout.steps.size() != words) || plan.result_in_memory ||
      !std::ranges::all_of(layout.steps, is_thunk_word))
    return;
  layout.takes_only_numbers =
      std::ranges::all_of(layout.steps, [](const step& each) { return each.format.is_number(); });
  layout.shape = thunk_shape(integers, plan.vector_registers);
  constexpr std::size_t vectors = offsetof(register_image, vectors);
  for (const step& each : layout.steps) {
    const std::size_t index = is_positional ? position_at(each.place)
                              : each.place < vectors
                                  ? each.place / 8
                                  : plan.integer_registers + (each.place - vectors) / 16;
    layout.register_steps[index] = each;
  }
}

call_layout::invoker invoker_for([[maybe_unused]] const call_layout& layout) {
  if constexpr (is_x86_64) {
    if (layout.is_microsoft) return microsoft_invoker();
  }
  if constexpr (has_classifier && !is_positional) return native_invoker();
  return nullptr;
}

}  // namespace

MORTISE_COLD result<ref<call_layout>> make_layout(const ctype& signature,
                                                  const declared_arity& arity, passing how) {
  MORTISE_TRY(check_signature(signature));
  const ctype& returns = signature.element();
  const bool is_microsoft = abi_of(signature) == abi_kind::microsoft;
  if (!has_classifier || (how == passing::libffi && !is_microsoft && is_scalar_word(&returns) &&
                          std::ranges::all_of(signature.parameters(), is_scalar_word)))
    how = passing::portable;
  MORTISE_TRY_LET(plan, plan_call(signature, arity, how == passing::portable));
  if (how == passing::native && plan->stack_alignment > max_stack_alignment) {
    return fail(errc::limit_exceeded, "an argument is aligned to more than ", max_stack_alignment,
                " bytes; pass a pointer");
  }
  if (how == passing::libffi && plan->stack_alignment > 16) {
    return fail(errc::unsupported,
                "libffi cannot align an argument to more than 16 bytes; use the native back end, "
                "or pass a pointer");
  }

  auto layout = ref<call_layout>::adopt(new call_layout{layout_operations});
  layout->parameter_count = static_cast<std::uint32_t>(signature.parameters().size());
  layout->is_microsoft = is_microsoft;
  layout->may_return_string = arity.is_variadic;
  // A step writes a whole word, even to the last of the bytes that Apple packs on the stack.
  layout->frame_size += plan->stack_size + (plan->abi == abi_kind::apple_arm64 ? 8 : 0);
  layout->how.stack_size = plan->stack_size;
  layout->how.stack_alignment = larger(plan->stack_alignment, 16);
  set_result(*layout, signature, *plan);
  list_steps(*layout, signature, *plan);
  layout->may_return_string &= returns.kind() == type_kind::pointer;
  layout->has_plain_result = layout->result.format.is_scalar() && !layout->may_return_string;
  choose_thunk(*layout, *plan);

  // The frame is filled and then copied, and libffi or the callee may copy it once more.
  layout->stack_needed = 3 * layout->frame_size + layout->frame_alignment + plan->stack_alignment;
  if (how == passing::native) {
    layout->invoke = invoker_for(*layout);
    layout->starts_with_real = std::ranges::any_of(plan->arguments, [](const piece& part) {
      return part.where == place::vector_register && part.index == 0;
    });
    // A thunk cannot put the first word in both of its registers, as a variadic callee may need.
    layout->can_jump = (layout->result_word_size != 0 || plan->result.empty()) &&
                       !(is_microsoft && arity.is_variadic && layout->starts_with_real);
  } else if (how == passing::portable) {
    MORTISE_TRY(prepare_c_types(*layout, signature, arity));
  } else {
    MORTISE_TRY(prepare_stand_ins(*layout, *plan));
  }
  prepare_raw_calls(*layout, *plan);
  return layout;
}

MORTISE_NOINLINE void copy_block(const step& next, const void* from,
                                 unsigned char* frame) noexcept {
  const auto* const bytes = static_cast<const unsigned char*>(from) + next.offset;
  unsigned char* const to = frame + next.place;
  if (next.is_reference)
    write_word(frame + next.reference_place, 8, reinterpret_cast<std::uintptr_t>(to));
  if (next.size != 0) std::memcpy(to, bytes, next.size);
}

}  // namespace MORTISE_NAMESPACE::detail
