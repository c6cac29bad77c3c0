// The bytecode builder: collects instructions, resolves labels, and passes the result to the
// verifier.
#include <mortise/base/impl/failure.h>
#include <mortise/eval/builder.h>

#include "src/eval/words.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

template <class T>
std::int32_t add_to(std::vector<T>& items, T item) {
  items.push_back(std::move(item));
  return static_cast<std::int32_t>(items.size() - 1);
}

}  // namespace

code_builder::code_builder(std::string name, parameter_list parameters, std::string file,
                           std::int32_t first_line)
    : description_{std::move(name), std::move(file), first_line, std::move(parameters)},
      line_{first_line} {
  description_.register_count = static_cast<std::int32_t>(description_.parameters.names.size() +
                                                          description_.parameters.takes_rest);
}

std::int32_t code_builder::new_registers(std::int32_t count) {
  // The count saturates just above the limit, so that the verifier rejects the code.
  const std::int64_t total = std::int64_t{description_.register_count} + std::max(count, 0);
  return std::exchange(description_.register_count,
                       static_cast<std::int32_t>(std::min<std::int64_t>(total, max_registers + 1)));
}

std::int32_t code_builder::constant(const value& given) {
  const value_words& words = words_of(given);
  std::string key = is_text(given) || is_bytes(given)
                        ? mortise::detail::concat(words.tag, ' ', bytes_of(given))
                        : mortise::detail::concat(words.tag, ' ', words.payload);
  const auto [known, is_new] = known_constants_.try_emplace(std::move(key), 0);
  if (is_new) known->second = ~add_to(description_.constants, given);
  return known->second;
}

std::int32_t code_builder::child(code nested) {
  return add_to(description_.children, std::move(nested));
}

std::int32_t code_builder::capture(capture_source source) {
  return add_to(description_.captures, source);
}

label code_builder::new_label() { return {add_to(label_positions_, -1)}; }

void code_builder::place(label target) {
  const auto index = static_cast<std::size_t>(target.number);
  if (index >= label_positions_.size() || label_positions_[index] >= 0) {
    error_message_ = "a label is placed twice, or is another builder's";
    return;
  }
  label_positions_[index] = static_cast<std::int32_t>(description_.instructions.size());
}

label code_builder::here() {
  const label made = new_label();
  place(made);
  return made;
}

void code_builder::emit(opcode op, operand a, operand b, operand c, std::uint16_t mode) {
  const bool jumps = static_cast<std::size_t>(op) < opcode_count &&
                     opcode_table[static_cast<std::size_t>(op)].operands[0] == operand_kind::label;
  if (a.is_label != jumps || b.is_label || c.is_label)
    error_message_ = mortise::detail::concat("instruction ", description_.instructions.size(),
                                             " has a label in the wrong place");
  description_.instructions.push_back(
      {op, std::exchange(restarts_line_, false), mode, a.number, b.number, c.number, line_});
  if (a.is_label) jumps_.push_back(description_.instructions.size() - 1);
}

void code_builder::add_handler(label start, label end, label target,
                               std::int32_t exception_register) {
  description_.handlers.push_back({start.number, end.number, target.number, exception_register});
}

void code_builder::add_handling(label start, label end, std::int32_t exception_register) {
  description_.handling.push_back({start.number, end.number, exception_register});
}

result<code> code_builder::finish() && {
  const auto resolve = [this](std::int32_t& number) {
    const auto index = static_cast<std::size_t>(number);
    number = index < label_positions_.size() ? label_positions_[index] : -1;
    if (number < 0 && error_message_.empty()) error_message_ = "a label was never placed";
  };
  for (const std::size_t jump : jumps_) resolve(description_.instructions[jump].a);
  for (handler_range& each : description_.handlers) {
    for (std::int32_t* number : {&each.start, &each.end, &each.target}) resolve(*number);
  }
  for (handling_range& each : description_.handling) {
    for (std::int32_t* number : {&each.start, &each.end}) resolve(*number);
  }
  if (!error_message_.empty())
    return mortise::detail::fail(errc::invalid_argument, "the code of ", description_.name,
                                 " is not valid: ", error_message_);
  description_.register_count = std::max(description_.register_count, 1);
  return code::verify(std::move(description_));
}

}  // namespace MORTISE_NAMESPACE::eval
