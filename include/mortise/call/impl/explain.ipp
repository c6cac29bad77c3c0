// Describes in text which registers or stack slots a call's arguments and result take.
#pragma once

#include <mortise/call/binding.h>

#include <vector>

#include <mortise/abi/impl/plan.h>
#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

MORTISE_COLD std::string name_of_register(const piece& part, bool is_result) {
  constexpr const char* argument_registers[] = {"rdi", "rsi", "rdx", "rcx", "r8", "r9"};
  switch (part.where) {
    case place::stack: return concat("stack+", part.index);
    case place::x87_register: return concat("st", part.index);
    case place::vector_register: return concat(is_x86_64 ? "xmm" : "v", part.index);
    case place::integer_register: break;
  }
  if (!is_x86_64) return concat('x', part.index);
  return !is_result ? argument_registers[part.index] : part.index == 0 ? "rax" : "rdx";
}

MORTISE_COLD std::string places_of(std::span<const piece> parts, const ctype& type,
                                   bool is_result) {
  std::string text;
  for (const piece& part : parts) {
    text += concat(text.empty() ? "" : ", ", name_of_register(part, is_result));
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
  if (!has_classifier)
    return fail(errc::unsupported, "on this machine only libffi knows where arguments go");
  const ctype& signature = *bound.signature;
  std::vector<const ctype*> types{signature.parameters().begin(), signature.parameters().end()};
  for (std::size_t index = bound.fixed_count; index < types.size(); ++index)
    types[index] = &promoted(*types[index]);
  MORTISE_TRY_LET(plan, plan_call(signature.element(), types));

  std::string text;
  std::span<const detail::piece> rest = plan->arguments;
  for (std::size_t index = 0; index < types.size(); ++index) {
    std::size_t count = 0;
    while (count < rest.size() && rest[count].argument == index) ++count;
    text += detail::concat("argument ", index + 1, " (", types[index]->name(),
                           "): ", detail::places_of(rest.first(count), *types[index], false), '\n');
    rest = rest.subspan(count);
  }
  return detail::concat(
      text, "result (", signature.element().name(), "): ",
      plan->result_in_memory
          ? detail::concat("memory, at the address in ", detail::is_x86_64 ? "rdi" : "x8")
          : detail::places_of(plan->result, signature.element(), true),
      '\n');
}

}  // namespace MORTISE_NAMESPACE
