// Describes in text which registers or stack slots a call's arguments and result take.
#pragma once

#include <mortise/call/binding.h>

#include <mortise/abi/impl/plan.h>
#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

MORTISE_COLD std::string name_of_register(const piece& part, abi_kind abi, bool is_result) {
  constexpr const char* system_v_registers[] = {"rdi", "rsi", "rdx", "rcx", "r8", "r9"};
  constexpr const char* microsoft_registers[] = {"rcx", "rdx", "r8", "r9"};
  const bool is_microsoft = abi == abi_kind::microsoft;
  switch (part.where) {
    case place::stack:
      return concat("stack+", part.index + (is_microsoft ? 8 * positional_registers : 0));
    case place::x87_register: return concat("st", part.index);
    case place::vector_register: return concat(is_x86_64 ? "xmm" : "v", part.index);
    case place::integer_register: break;
  }
  if (!is_x86_64) return concat('x', part.index);
  if (is_result) return part.index == 0 ? "rax" : "rdx";
  return is_microsoft ? microsoft_registers[part.index] : system_v_registers[part.index];
}

MORTISE_COLD std::string places_of(std::span<const piece> parts, const ctype& type, abi_kind abi,
                                   bool is_result) {
  std::string text;
  for (const piece& part : parts) {
    text += concat(text.empty() ? "" : ", ", name_of_register(part, abi, is_result));
    if (part.is_reference) {
      text += " (the address of a copy)";
    } else if (part.size != type.size()) {
      text += concat(" (bytes ", part.offset, '-', part.offset + part.size - 1, ')');
    } else if (part.where == place::stack) {
      text += concat(" (", counted(part.size, "byte"), ')');
    }
  }
  return text.empty() ? "nowhere" : text;
}

}  // namespace
}  // namespace detail

MORTISE_COLD result<std::string> detail::explain(const binding& bound) {
  const ctype& signature = *bound.signature;
  MORTISE_TRY_LET(plan, plan_call(signature, bound.arity));

  std::string text;
  std::span<const piece> rest = plan->arguments;
  for (std::size_t index = 0; index < signature.parameters().size(); ++index) {
    const ctype& type = passed_type(signature.parameters(), bound.arity, index);
    std::size_t count = 0;
    while (count < rest.size() && rest[count].argument == index) ++count;
    text += concat("argument ", index + 1, " (", type.name(),
                   "): ", places_of(rest.first(count), type, plan->abi, false), '\n');
    rest = rest.subspan(count);
  }
  const piece result_address{.where = place::integer_register, .index = result_address_register};
  return concat(
      text, "result (", signature.element().name(), "): ",
      plan->result_in_memory
          ? concat("memory, at the address in ", name_of_register(result_address, plan->abi, false))
          : places_of(plan->result, signature.element(), plan->abi, true),
      '\n');
}

}  // namespace MORTISE_NAMESPACE
