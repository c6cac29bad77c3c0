// The bytecode verifier, which checks each operand against its kind in opcodes.h.
#include <algorithm>

#include <mortise/base/impl/failure.h>
#include <mortise/eval/code.h>
#include <mortise/eval/objects.h>

namespace MORTISE_NAMESPACE::eval {
namespace {

using mortise::detail::concat;

struct verified_code : object {
  explicit verified_code(code_description checked)
      : object{table}, description{std::move(checked)} {}

  static constexpr object_operations table{"code", &mortise::detail::delete_object<verified_code>,
                                           nullptr, nullptr};
  const code_description description;
};

bool is_index(std::int64_t given, std::size_t size) {
  return given >= 0 && std::cmp_less(given, size);
}

bool ends_flow(opcode op) {
  return op == opcode::jump || op == opcode::return_ || op == opcode::raise ||
         op == opcode::reraise || op == opcode::reraise_handled;
}

// Constants must be immutable, because interpreters share code and no collector sees its constants.
bool are_immutable(std::span<const value> constants) {
  for (std::vector<std::span<const value>> pending{constants}; !pending.empty();) {
    const std::span<const value> next = pending.back();
    pending.pop_back();
    for (const value& each : next) {
      if (each.kind() == value_kind::named || as_container(each) != nullptr) return false;
      if (each.kind() == value_kind::list) pending.push_back(each.items());
    }
  }
  return true;
}

// run() and check() return a description of the first fault, or an empty string.
class verifier {
 public:
  explicit verifier(const code_description& checked) : code_{checked} {}

  std::string run() const {
    const parameter_list& parameters = code_.parameters;
    if (code_.register_count < 1 || code_.register_count > max_registers)
      return concat("it must have from 1 to ", max_registers, " registers");
    if (code_.instructions.size() > max_instructions || code_.constants.size() > max_instructions)
      return concat("it has more than ", max_instructions, " instructions or constants");
    if (parameters.keyword_only > parameters.names.size() ||
        std::cmp_greater(parameters.names.size() + parameters.takes_rest, code_.register_count)) {
      return "its parameters do not fit";
    }
    if (!are_immutable(code_.constants))
      return "a constant is a dict, or one of an interpreter's objects";
    if (code_.instructions.empty() || !ends_flow(code_.instructions.back().op))
      return "it can run past its last instruction";
    for (std::size_t index = 0; index < code_.instructions.size(); ++index) {
      if (const std::string fault = check(code_.instructions[index]); !fault.empty())
        return concat("instruction ", index, ": ", fault);
    }
    for (const code& child : code_.children) {
      if (!std::ranges::all_of(child->captures, [this](capture_source from) { return has(from); }))
        return concat("it lacks a cell that ", child->name, " captures");
    }
    const auto is_good_handler = [this](const handler_range& each) {
      return is_good(each) && is_label(each.target);
    };
    if (!std::ranges::all_of(code_.handlers, is_good_handler) ||
        !std::ranges::all_of(code_.handling,
                             [this](const handling_range& each) { return is_good(each); })) {
      return "a handler's range, target or register is outside it";
    }
    return {};
  }

 private:
  bool has_registers(std::int64_t first, std::int64_t count) const {
    return first >= 0 && count >= 0 &&
           first + std::max<std::int64_t>(count, 1) <= code_.register_count;
  }
  bool is_label(std::int32_t given) const { return is_index(given, code_.instructions.size()); }
  bool is_constant(std::int32_t given) const { return is_index(~given, code_.constants.size()); }
  bool has(capture_source from) const {
    return from.is_register ? has_registers(from.index, 1)
                            : is_index(from.index, code_.captures.size());
  }
  template <class Range>
  bool is_good(const Range& range) const {
    return range.start >= 0 && range.start <= range.end &&
           std::cmp_less_equal(range.end, code_.instructions.size()) &&
           has_registers(range.exception_register, 1);
  }

  bool is_good(operand_kind kind, std::int32_t given, std::int64_t count) const {
    switch (kind) {
      case operand_kind::none: return given == 0;
      case operand_kind::reg: return has_registers(given, 1);
      case operand_kind::any: return has_registers(given, 1) || is_constant(given);
      case operand_kind::pair: return has_registers(given, 2);
      case operand_kind::triple: return has_registers(given, 3);
      case operand_kind::span: return has_registers(given, count);
      case operand_kind::callee: return has_registers(given, count + 1);
      case operand_kind::count: return given >= 0;
      case operand_kind::name:
      case operand_kind::global:
        return is_constant(given) && is_text(code_.constants[constant_index(given)]);
      case operand_kind::capture: return is_index(given, code_.captures.size());
      case operand_kind::child: return is_index(given, code_.children.size());
      case operand_kind::label: return is_label(given);
    }
    return false;
  }

  std::string check(const instruction& next) const {
    if (static_cast<std::size_t>(next.op) >= opcode_count) return "there is no such opcode";
    const opcode_info& info = opcode_table[static_cast<std::size_t>(next.op)];
    const std::int32_t operands[] = {next.a, next.b, next.c};
    for (std::size_t which = 0; which < 3; ++which) {
      if (!is_good(info.operands[which], operands[which], next.c))
        return concat(info.name, " cannot take ", operands[which], " as ", "ABC"[which]);
    }
    if (next.mode > info.largest_mode || (next.op == opcode::unpack && next.mode > next.c))
      return concat(info.name, " has no mode ", next.mode);
    if (next.op == opcode::make_dict && next.c % 2 != 0) return "make_dict has a key with no item";
    if (next.op == opcode::make_function &&
        std::cmp_greater(
            next.c, code_.children[static_cast<std::size_t>(next.a)]->parameters.names.size())) {
      return "make_function has more defaults than parameters";
    }
    return next.line < 0 ? "its line is negative" : "";
  }

  const code_description& code_;
};

}  // namespace

result<code> code::verify(code_description description) {
  if (const std::string fault = verifier{description}.run(); !fault.empty())
    return mortise::detail::fail(errc::invalid_argument, "the code of ", description.name,
                                 " is not valid: ", fault);
  return code{ref<object>::adopt(new verified_code{std::move(description)})};
}

const code_description& code::operator*() const noexcept {
  return static_cast<const verified_code&>(*verified_).description;
}

}  // namespace MORTISE_NAMESPACE::eval
