// The bytecode of one function or module. Only verified code can be run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <mortise/eval/opcodes.h>
#include <mortise/value/value.h>

namespace MORTISE_NAMESPACE::eval {

inline constexpr std::int32_t max_registers = 1 << 16;
inline constexpr std::size_t max_instructions = std::size_t{1} << 24;

struct instruction {
  opcode op = opcode::nop;
  // A line event fires here even if the line has not changed, as at the test of a loop.
  bool restarts_line = false;
  std::uint16_t mode = 0;
  std::int32_t a = 0;
  std::int32_t b = 0;
  std::int32_t c = 0;
  std::int32_t line = 0;  // 0 for one that stays on whatever line ran last
};

// For an exception raised from `start` up to `end`: puts it in a register, and goes to `target`.
// The first entry that covers an instruction is taken.
struct handler_range {
  std::int32_t start;
  std::int32_t end;
  std::int32_t target;
  std::int32_t exception_register;
};

// From `start` up to `end`, this register has the exception that is being handled.
struct handling_range {
  std::int32_t start;
  std::int32_t end;
  std::int32_t exception_register;
};

// Where the function that makes a closure has one of its cells.
struct capture_source {
  bool is_register;  // or else one of that function's own captures
  std::int32_t index;
};

// They arrive in the first registers: positional, keyword-only, and then the tuple of the rest.
struct parameter_list {
  std::vector<std::string> names{};
  std::size_t keyword_only = 0;  // how many of the last names are
  bool takes_rest = false;
};

struct code_description;

// Immutable. Copies share it, and it may be run in any interpreter.
class code {
 public:
  // Whatever passes this cannot corrupt memory. errc::invalid_argument names the first fault.
  static result<code> verify(code_description description);

  const code_description& operator*() const noexcept;
  const code_description* operator->() const noexcept { return &**this; }

  // One line for each instruction, then its handlers.
  std::string disassemble() const;

 private:
  explicit code(ref<object> verified) noexcept : verified_{std::move(verified)} {}

  ref<object> verified_;
};

struct code_description {
  std::string name;
  std::string file;
  std::int32_t first_line = 1;
  parameter_list parameters{};
  std::int32_t register_count = 1;
  std::vector<instruction> instructions{};
  std::vector<value> constants{};  // a value::list stands for a tuple; none is a container
  std::vector<code> children{};
  std::vector<capture_source> captures{};
  std::vector<handler_range> handlers{};
  std::vector<handling_range> handling{};
};

}  // namespace MORTISE_NAMESPACE::eval
