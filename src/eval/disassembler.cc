// Prints bytecode as text.
#include <mortise/base/impl/failure.h>
#include <mortise/eval/code.h>
#include <mortise/eval/operations.h>

namespace MORTISE_NAMESPACE::eval {
namespace {

using mortise::detail::concat;

std::string operand_text(const code_description& in, operand_kind kind, std::int32_t given) {
  switch (kind) {
    case operand_kind::none: return {};
    case operand_kind::count: return concat(' ', given);
    case operand_kind::capture: return concat(" c", given);
    case operand_kind::child:
      return concat(" <", in.children[static_cast<std::size_t>(given)]->name, '>');
    case operand_kind::label: return concat(" ->", given);
    default:
      if (given >= 0) return concat(" r", given);
      return ' ' + repr(in.constants[constant_index(given)]).value_or("...");
  }
}

}  // namespace

std::string code::disassemble() const {
  const code_description& self = **this;
  std::string text;
  std::size_t index = 0;
  std::int32_t line = 0;
  for (const instruction& next : self.instructions) {
    const opcode_info& info = opcode_table[static_cast<std::size_t>(next.op)];
    text += concat(index++, ": ", info.name, operand_text(self, info.operands[0], next.a),
                   operand_text(self, info.operands[1], next.b),
                   operand_text(self, info.operands[2], next.c));
    if (next.mode != 0) text += concat(" mode ", next.mode);
    if (next.line != 0 && (std::exchange(line, next.line) != next.line || next.restarts_line))
      text += concat("  ; line ", next.line);
    text += '\n';
  }
  for (const handler_range& each : self.handlers)
    text += concat("from ", each.start, " until ", each.end, ": catch in r",
                   each.exception_register, " ->", each.target, '\n');
  for (const handling_range& each : self.handling)
    text += concat("from ", each.start, " until ", each.end, ": handling r",
                   each.exception_register, '\n');
  return text;
}

}  // namespace MORTISE_NAMESPACE::eval
