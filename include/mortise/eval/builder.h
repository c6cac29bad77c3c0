// Writes bytecode, with labels, constants and line numbers. Mistakes show in finish().
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <mortise/eval/code.h>

namespace MORTISE_NAMESPACE::eval {

struct label {
  std::int32_t number;
};

// A register or a count, what constant() or child() gave, or a label.
struct operand {
  operand(std::int32_t given = 0) noexcept : number{given} {}
  operand(label target) noexcept : number{target.number}, is_label{true} {}

  std::int32_t number;
  bool is_label = false;
};

class code_builder {
 public:
  // The parameters take the first registers.
  explicit code_builder(std::string name, parameter_list parameters = {},
                        std::string file = "<bytecode>", std::int32_t first_line = 1);

  // The first of `count` in a row.
  std::int32_t new_registers(std::int32_t count = 1);
  // Equal numbers of one type, and equal strings, share an operand.
  std::int32_t constant(const value& given);
  std::int32_t child(code nested);
  // The operand by which this code reaches that cell of the code that has it as a child.
  std::int32_t capture(capture_source source);

  label new_label();
  // At the next instruction.
  void place(label target);
  label here();

  // For the instructions from here on.
  void at_line(std::int32_t line) noexcept { line_ = line; }
  // For the next one.
  void restart_line() noexcept { restarts_line_ = true; }

  void emit(opcode op, operand a = {}, operand b = {}, operand c = {}, std::uint16_t mode = 0);

  std::size_t instruction_count() const noexcept { return made_.instructions.size(); }

  // Inner ranges must come before the ones around them.
  void add_handler(label start, label end, label target, std::int32_t exception_register);
  void add_handling(label start, label end, std::int32_t exception_register);

  result<code> finish() &&;

 private:
  code_description made_;
  std::int32_t line_;
  bool restarts_line_ = false;
  std::string mistake_;
  std::vector<std::size_t> jumps_;
  std::vector<std::int32_t> places_;  // of the labels; negative until placed
  std::unordered_map<std::string, std::int32_t> known_constants_;  // by tag and contents
};

}  // namespace MORTISE_NAMESPACE::eval
