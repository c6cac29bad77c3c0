#include <functional>
#include <random>

#include "test/eval/programs.h"
#include "test/support/process.h"

namespace {

result<code> one_instruction(instruction only) {
  return code::verify({.name = "f",
                       .file = {},
                       .register_count = 4,
                       .instructions = {only, {.op = return_}},
                       .constants = {"name", 1}});
}

void mutate(code_description& target, std::minstd_rand& random) {
  const auto pick = [&](std::size_t count) { return random() % count; };
  const auto number = [&] {
    constexpr std::int32_t extremes[] = {INT32_MIN, INT32_MAX, 65535, 1 << 27};
    return pick(20) == 0 ? extremes[pick(4)] : static_cast<std::int32_t>(pick(14)) - 5;
  };
  instruction& chosen = target.instructions[pick(target.instructions.size())];
  std::int32_t* const operands[] = {&chosen.a, &chosen.b, &chosen.c};
  switch (pick(10)) {
    case 0: chosen.mode = static_cast<std::uint16_t>(pick(10)); break;
    case 1: std::swap(chosen, target.instructions[pick(target.instructions.size())]); break;
    case 2: target.handlers.push_back({number(), number(), number(), number()}); break;
    case 3: target.register_count = number(); break;
    case 4:
    case 5: *operands[pick(3)] = number(); break;
    default: {
      // Another opcode, with operands that are likely to pass, so that most of these get to run.
      chosen = {.op = static_cast<opcode>(pick(opcode_count)), .line = 1};
      const opcode_info& info = opcode_table[static_cast<std::size_t>(chosen.op)];
      chosen.mode = static_cast<std::uint16_t>(pick(std::min(info.largest_mode + 1, 10)));
      for (std::size_t which = 0; which < 3; ++which) {
        const operand_kind kind = info.operands[which];
        const bool is_constant = kind == operand_kind::name || kind == operand_kind::global ||
                                 (kind == operand_kind::any && pick(2) == 0);
        const auto small = static_cast<std::int32_t>(
            pick(kind == operand_kind::label ? target.instructions.size() : 4));
        *operands[which] = kind == operand_kind::none ? 0 : is_constant ? ~small : small;
      }
    }
  }
}

}  // namespace

TEST_CASE("the verifier names the first fault") {
  CHECK(one_instruction({.op = add, .a = 3, .b = 0, .c = ~1}));
  CHECK_FAILS(one_instruction({.op = add, .a = 4}), invalid_argument,
              "instruction 0: add cannot take 4 as A");
  CHECK_FAILS(one_instruction({.op = add, .c = ~2}), invalid_argument, "as C");
  CHECK_FAILS(one_instruction({.op = load_global, .b = ~1}), invalid_argument, "as B");
  CHECK_FAILS(one_instruction({.op = call, .b = 1, .c = 3}), invalid_argument, "as B");
  CHECK_FAILS(one_instruction({.op = make_list, .b = 1, .c = INT32_MAX}), invalid_argument, "as B");
  CHECK_FAILS(one_instruction({.op = begin_loop, .b = 2}), invalid_argument, "as B");
  CHECK_FAILS(one_instruction({.op = jump, .a = 2}), invalid_argument, "as A");
  CHECK_FAILS(one_instruction({.op = load_capture, .c = ~0}), invalid_argument, "as B");
  CHECK_FAILS(one_instruction({.op = unpack, .mode = 3, .c = 2}), invalid_argument, "no mode 3");
  CHECK_FAILS(one_instruction({.op = static_cast<opcode>(200)}), invalid_argument,
              "no such opcode");
  CHECK_FAILS(code::verify({.name = "f", .file = {}, .instructions = {{}}}), invalid_argument,
              "run past");

  code_description with_dict = *counting();
  with_dict.constants.push_back(value::list({value::named({{"key", 1}})}));
  CHECK_FAILS(code::verify(with_dict), invalid_argument, "a constant is a dict");

  code_description orphaned = *counting();
  orphaned.children.push_back(code::verify({.name = "inner",
                                            .file = {},
                                            .instructions = {{.op = return_}},
                                            .captures = {{false, 0}}})
                                  .value());
  CHECK_FAILS(code::verify(orphaned), invalid_argument, "a cell that inner captures");
}

TEST_CASE("the builder refuses labels that lead nowhere") {
  code_builder unplaced{"f"};
  unplaced.emit(jump, unplaced.new_label());
  CHECK_FAILS(std::move(unplaced).finish(), invalid_argument, "never placed");
  code_builder numbered{"f"};
  numbered.emit(jump, 0);
  CHECK_FAILS(std::move(numbered).finish(), invalid_argument, "label in the wrong place");
}

TEST_CASE("equal constants share an operand only if they have one type") {
  code_builder b{"f"};
  CHECK(b.constant("a") == b.constant("a"));
  CHECK(b.constant(1) != b.constant(true));
  CHECK(b.constant(0.0) != b.constant(-0.0));
  CHECK(b.constant("a") != b.constant(value::bytes("a")));
}

TEST_CASE("the disassembler shows operands by their kinds") {
  CHECK(
      fibonacci().disassemble().starts_with("0: jump_if_less ->2 r0 2 mode 1  ; line 2\n"
                                            "1: return_ r0\n"
                                            "2: load_global r1 'fib'  ; line 3\n"));
  CHECK(contains(catching(exception_class::OSError).disassemble(),
                 "from 1 until 4: catch in r0 ->4\n"));
}

// MORTISE_SEED picks the mutations. The sanitizers are most of the check.
TEST_CASE("mutated bytecode is refused or runs, and leaves the thread as it was") {
  std::minstd_rand random{setting("MORTISE_SEED", 1)};
  const code originals[] = {fibonacci(), summing(), catching(exception_class::Exception),
                            counting(), shuffling()};
  int runs = 0;
  for (int round = 0; round < 200; ++round) {
    with_runtime host;
    host.interp.set_recursion_limit(20).value();
    host.define(raising());
    // Endless loops are ended by a pending call that counts checkpoints.
    int fuel = 0;
    const std::function<result<void>()> burn = [&]() -> result<void> {
      (void)host.interp.add_pending_call(burn);
      if (--fuel > 0 || host.interp.is_closed()) return {};
      return eval::raise(exception_class::InterpreterClosed, "out of fuel");
    };
    host.interp.add_pending_call(burn).value();
    for (int turn = 0; turn < 200; ++turn) {
      code_description mutated = *originals[random() % std::size(originals)];
      for (auto left = 1 + random() % 3; left != 0; --left) mutate(mutated, random);
      const result<code> verified = code::verify(mutated);
      if (!verified) continue;
      ++runs;
      fuel = 12;
      const value arguments[] = {3, value::list({1, "a", 2.5}), "t\xc3\xa9xt"};
      const result<value> returned = host.vm.call(
          host.define(*verified), {{arguments + random() % 3, mutated.parameters.names.size()}});
      if (returned) (void)repr(*returned);
      REQUIRE(host.scope.thread().recursion_depth() == 0);
      REQUIRE(host.scope.thread().running_frame() == nullptr);
    }
    host.interp.close();
  }
  CHECK(runs > 10000);
}
