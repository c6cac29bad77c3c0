// Reads bytes as a function and its children, and runs it if the verifier lets it by.
#include <array>

#include "test/fuzz/fuel.h"

using namespace mortise;
using namespace mortise::eval;

namespace {

// Gives zeros once the input has run out.
struct reader {
  std::string_view rest;

  std::size_t below(std::size_t limit) {
    if (rest.empty()) return 0;
    const auto next = static_cast<unsigned char>(rest.front());
    rest.remove_prefix(1);
    return next % limit;
  }
  // Mostly one from `first` that is likely to pass, so that the loop gets its share.
  std::int32_t number(std::size_t count, std::int32_t first = 0) {
    constexpr std::array wild{INT32_MIN, INT32_MAX, 65535, 1 << 27, -1, -9, 9, 64};
    const std::size_t next = below(256);
    return next >= 256 - wild.size() ? wild[255 - next]
                                     : first + static_cast<std::int32_t>(next % count);
  }
};

instruction read_instruction(reader& from, const code_description& in, std::size_t count) {
  instruction made{.op = static_cast<opcode>(from.below(opcode_count))};
  const opcode_info& info = opcode_table[static_cast<std::size_t>(made.op)];
  made.mode = static_cast<std::uint16_t>(from.number(std::min(info.largest_mode + 1, 10)));
  made.line = static_cast<std::int32_t>(from.below(3));
  const auto constants = static_cast<std::int32_t>(in.constants.size());
  std::int32_t* const operands[] = {&made.a, &made.b, &made.c};
  for (std::size_t which = 0; which < 3; ++which) {
    switch (info.operands[which]) {
      case operand_kind::none: break;
      case operand_kind::name:
      case operand_kind::global: *operands[which] = from.number(3, -3); break;
      case operand_kind::label: *operands[which] = from.number(count); break;
      case operand_kind::any:
        *operands[which] = from.number(in.constants.size() + 4, -constants);
        break;
      default: *operands[which] = from.number(4);
    }
  }
  return made;
}

result<code> read_code(reader& from, int depth) {
  code_description made{.name = "f", .file = "<fuzz>", .register_count = from.number(4, 8)};
  made.constants = {"f",
                    "args",
                    "append",
                    {},
                    0,
                    2,
                    -1,
                    INT64_MIN,
                    UINT64_MAX,
                    2.5,
                    true,
                    "t\xc3\xa9xt",
                    value::bytes("b"),
                    value::list({"args"}),
                    class_value(exception_class::Exception)};
  made.parameters.names.assign({"args", "b", "c"});
  made.parameters.names.resize(from.below(4));
  made.parameters.keyword_only = from.below(8) / 7;
  made.parameters.takes_rest = from.below(4) == 3;
  for (std::size_t left = depth == 0 ? 0 : from.below(3); left != 0; --left)
    made.captures.push_back({from.below(4) != 3, from.number(4)});
  for (std::size_t left = depth < 2 ? from.below(4) / 2 : 0; left != 0; --left) {
    if (const result<code> child = read_code(from, depth + 1)) made.children.push_back(*child);
  }
  const std::size_t count = 1 + from.below(24);
  while (made.instructions.size() + 1 < count && !from.rest.empty())
    made.instructions.push_back(read_instruction(from, made, count));
  made.instructions.resize(count, {.op = opcode::return_});
  for (std::size_t left = from.below(3); left != 0; --left)
    made.handlers.push_back(
        {from.number(2), from.number(count, 1), from.number(count), from.number(4)});
  for (std::size_t left = from.below(2); left != 0; --left)
    made.handling.push_back({from.number(2), from.number(count, 1), from.number(4)});
  return code::verify(std::move(made));
}

}  // namespace

bool fuzz_bytecode(std::string_view input) {
  reader from{input};
  const result<code> verified = read_code(from, 0);
  if (!verified) return false;
  (void)verified->disassemble();

  // So little that a value cannot double its way out of memory.
  const fuelled_interpreter host{8};
  runtime& vm = runtime::current().value();
  const value module = vm.make_module("main").value();
  const value called = vm.make_function(*verified, module).value();
  set_attribute(vm, module, "f", &called).value();
  const value arguments[] = {value::list({1, "a", 2.5}), 3, value::named({{"key", 1}})};
  const result<value> returned =
      vm.call(called, {{arguments, (*verified)->parameters.names.size()}});
  if (returned) (void)repr(*returned);
  return true;
}
