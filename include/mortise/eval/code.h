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
  std::int32_t line = 0;  // 0 means that the instruction belongs to whichever line ran last
};

// Catches an exception raised by the instructions in [start, end): stores the exception in
// `exception_register` and jumps to `target`. The first entry that covers an instruction applies.
struct handler_range {
  std::int32_t start;
  std::int32_t end;
  std::int32_t target;
  std::int32_t exception_register;
};

// While the instructions in [start, end) run, `exception_register` holds the exception that is
// being handled.
struct handling_range {
  std::int32_t start;
  std::int32_t end;
  std::int32_t exception_register;
};

// Where the enclosing function holds a cell that a closure captures.
struct capture_source {
  bool is_register;  // if false, `index` is one of the enclosing function's own captures
  std::int32_t index;
};

// Parameters occupy the first registers: the positional ones, the keyword-only ones, and then the
// tuple of any extra positional arguments.
struct parameter_list {
  std::vector<std::string> names{};
  std::size_t keyword_only = 0;  // how many names, at the end of `names`, are keyword-only
  bool takes_rest = false;
};

struct code_description;

// Verified, immutable bytecode. Copies share it, and any interpreter can run it.
class code {
 public:
  // Code that passes verification cannot corrupt memory. Other code gets errc::invalid_argument,
  // with a message that names the first fault.
  static result<code> verify(code_description description);

  const code_description& operator*() const noexcept;
  const code_description* operator->() const noexcept { return &**this; }

  // Returns one line for each instruction, followed by the handler and handling ranges.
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
  // No constant may be a container. A value::list stands for a tuple.
  std::vector<value> constants{};
  std::vector<code> children{};
  std::vector<capture_source> captures{};
  std::vector<handler_range> handlers{};
  std::vector<handling_range> handling{};
};

}  // namespace MORTISE_NAMESPACE::eval
