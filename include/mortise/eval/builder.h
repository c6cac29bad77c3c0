// Builds bytecode, with labels, constants and line numbers. Errors are reported by finish().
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

// A register, a count, a label, or the result of constant(), child() or capture().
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

  // Allocates `count` consecutive registers, and returns the first.
  std::int32_t new_registers(std::int32_t count = 1);
  // Returns the constant's operand. Equal numbers of the same type share an operand, as do equal
  // strings.
  std::int32_t constant(const value& given);
  std::int32_t child(code nested);
  // Captures a cell of the enclosing function, and returns the operand by which this code refers to
  // the cell.
  std::int32_t capture(capture_source source);

  label new_label();
  // Binds the label to the next instruction emitted.
  void place(label target);
  label here();

  // Sets the line of the instructions emitted from now on.
  void at_line(std::int32_t line) noexcept { line_ = line; }
  // Makes the next instruction fire a line event even if the line has not changed.
  void restart_line() noexcept { restarts_line_ = true; }

  void emit(opcode op, operand a = {}, operand b = {}, operand c = {}, std::uint16_t mode = 0);

  std::size_t instruction_count() const noexcept { return description_.instructions.size(); }

  // Add inner ranges before the ranges that enclose them.
  void add_handler(label start, label end, label target, std::int32_t exception_register);
  void add_handling(label start, label end, std::int32_t exception_register);

  result<code> finish() &&;

 private:
  code_description description_;
  std::int32_t line_;
  bool restarts_line_ = false;
  std::string error_message_;
  std::vector<std::size_t> jumps_;
  std::vector<std::int32_t> label_positions_;  // each label's instruction; negative until placed
  std::unordered_map<std::string, std::int32_t> known_constants_;  // keyed by tag and contents
};

}  // namespace MORTISE_NAMESPACE::eval
