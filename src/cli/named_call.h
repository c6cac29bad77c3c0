// The functions and the arguments that `mortise call` and `mortise bench` are given.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "src/cli/options.h"

namespace MORTISE_NAMESPACE::cli {

struct named_call {
  // With a macro's types, or a variadic function's extra ones.
  function exact() const { return called.for_arguments(arguments).value(); }

  type_ref returns() const {
    return (called.address() != nullptr ? called : exact()).type().element();
  }

  function called;
  std::vector<value> arguments;
  std::vector<std::size_t> outputs{};  // the data that was asked for, and that C may write to
};

// The calls that --then separates. A call may use what those before it returned or wrote, so each
// is read only once those have been made. All members throw mortise::exception or usage_error.
class call_sequence {
 public:
  explicit call_sequence(const options& given);

  bool is_at_last() const { return made_.size() + 1 == words_.size(); }
  named_call read_next(backend wanted);
  // Makes the call that read_next() gave, and returns its result.
  value make(const named_call& next);

 private:
  struct made_call {
    std::vector<value> arguments;
    value returned;
    type_ref returns;
  };

  value read_operand(const operand& given, const ctype* parameter) const;
  std::optional<value> read_symbol(const std::string& name, const ctype* parameter) const;
  value from_earlier(const std::string& place, const ctype* parameter) const;

  declarations known_;
  std::optional<library> opened_;
  std::vector<std::span<const operand>> words_;  // of each call: its name, and its arguments
  std::vector<made_call> made_;
};

}  // namespace MORTISE_NAMESPACE::cli
