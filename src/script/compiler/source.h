// One source text, and the first fault that any stage of the compiler finds in it.
//
// A stage that reports a fault winds down as it can, and no later stage runs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <mortise/script/compile.h>

#include "src/script/common.h"

namespace MORTISE_NAMESPACE::script {

struct position {
  std::int32_t line = 1;
  std::int32_t column = 0;  // in bytes
};

class source {
 public:
  source(std::string_view saved, std::string_view file);

  // UTF-8 with no NUL. Every line ends in a line feed alone.
  const std::string& text() const noexcept { return text_; }
  const std::string& file() const noexcept { return file_; }

  void report(position where, std::string_view message, exception_class kind = SyntaxError);
  void refuse(position where, std::string_view construct, std::string_view advice = {});
  // Says whether the stack has room for another level of recursion.
  bool can_nest(position where);

  bool has_failed() const noexcept { return fault_.has_value(); }
  const error& fault() const noexcept { return *fault_; }

  // The fault is only that the text stops inside a bracket or a string, or after a backslash.
  bool ends_early = false;

 private:
  void decode();

  std::string text_;
  std::string file_;
  std::optional<error> fault_;
};

result<code> compile(source& from, source_kind kind);

// Empty past the end.
std::string_view line_of(std::string_view text, std::int32_t line) noexcept;

// As Python prints it, with the line and a caret. Null unless the error is a source's fault.
const std::string* fault_report(const error& failure) noexcept;

}  // namespace MORTISE_NAMESPACE::script
