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
    : made_{std::move(name), std::move(file), first_line, std::move(parameters)},
      line_{first_line} {
  made_.register_count =
      static_cast<std::int32_t>(made_.parameters.names.size() + made_.parameters.takes_rest);
}

std::int32_t code_builder::new_registers(std::int32_t count) {
  // Past the limit it stays there, for the verifier to refuse.
  const std::int64_t total = std::int64_t{made_.register_count} + std::max(count, 0);
  return std::exchange(made_.register_count,
                       static_cast<std::int32_t>(std::min<std::int64_t>(total, max_registers + 1)));
}

std::int32_t code_builder::constant(const value& given) {
  const value_words& words = words_of(given);
  std::string key = is_text(given) || is_bytes(given)
                        ? mortise::detail::concat(words.tag, ' ', bytes_of(given))
                        : mortise::detail::concat(words.tag, ' ', words.payload);
  const auto [known, is_new] = known_constants_.try_emplace(std::move(key), 0);
  if (is_new) known->second = ~add_to(made_.constants, given);
  return known->second;
}

std::int32_t code_builder::child(code nested) { return add_to(made_.children, std::move(nested)); }

std::int32_t code_builder::capture(capture_source source) { return add_to(made_.captures, source); }

label code_builder::new_label() { return {add_to(places_, -1)}; }

void code_builder::place(label target) {
  const auto index = static_cast<std::size_t>(target.number);
  if (index >= places_.size() || places_[index] >= 0) {
    mistake_ = "a label is placed twice, or is another builder's";
    return;
  }
  places_[index] = static_cast<std::int32_t>(made_.instructions.size());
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
    mistake_ = mortise::detail::concat("instruction ", made_.instructions.size(),
                                       " has a label in the wrong place");
  made_.instructions.push_back(
      {op, std::exchange(restarts_line_, false), mode, a.number, b.number, c.number, line_});
  if (a.is_label) jumps_.push_back(made_.instructions.size() - 1);
}

void code_builder::add_handler(label start, label end, label target,
                               std::int32_t exception_register) {
  made_.handlers.push_back({start.number, end.number, target.number, exception_register});
}

void code_builder::add_handling(label start, label end, std::int32_t exception_register) {
  made_.handling.push_back({start.number, end.number, exception_register});
}

result<code> code_builder::finish() && {
  const auto resolve = [this](std::int32_t& number) {
    const auto index = static_cast<std::size_t>(number);
    number = index < places_.size() ? places_[index] : -1;
    if (number < 0 && mistake_.empty()) mistake_ = "a label was never placed";
  };
  for (const std::size_t jump : jumps_) resolve(made_.instructions[jump].a);
  for (handler_range& each : made_.handlers) {
    for (std::int32_t* number : {&each.start, &each.end, &each.target}) resolve(*number);
  }
  for (handling_range& each : made_.handling) {
    for (std::int32_t* number : {&each.start, &each.end}) resolve(*number);
  }
  if (!mistake_.empty())
    return mortise::detail::fail(errc::invalid_argument, "the code of ", made_.name,
                                 " is not valid: ", mistake_);
  made_.register_count = std::max(made_.register_count, 1);
  return code::verify(std::move(made_));
}

}  // namespace MORTISE_NAMESPACE::eval
