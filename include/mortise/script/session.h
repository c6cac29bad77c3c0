// An interpreter that has been given Python's builtins, an importer and a main module.
//
// This is a handle; the interpreter owns the rest. Any thread that is attached to it may use one.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include <mortise/script/compile.h>

namespace MORTISE_NAMESPACE::script {

struct options {
  std::vector<std::string> arguments{""};  // sys.argv
  // Where `import` and ffi.header() look for files. If it is empty, no file is imported.
  std::string folder{};
  // They must stay open until the interpreter has closed.
  std::FILE* input = stdin;
  std::FILE* output = stdout;
  std::FILE* errors = stderr;
  bool logs_foreign_calls = false;  // to `errors`
};

class session {
 public:
  // In the calling thread's interpreter, which has at most one.
  static result<session> start(options chosen = {});

  // These run in the main module. A failure has the exception; see eval::exception_in().
  result<value> run(std::string_view text, std::string_view file = "<string>",
                    source_kind kind = source_kind::module) const;
  result<value> evaluate(std::string_view expression) const {
    return run(expression, "<string>", source_kind::expression);
  }
  result<void> run_file(const std::string& path) const;

  // The main module's globals.
  result<value> get(std::string_view name) const;
  result<void> set(std::string_view name, const value& item) const;

  // Prints a failure as Python would, source lines and all, and gives Python's exit status.
  int report(const error& failure) const;

 private:
  explicit session(std::uint64_t interpreter_id) noexcept : interpreter_id_{interpreter_id} {}

  std::uint64_t interpreter_id_;
};

}  // namespace MORTISE_NAMESPACE::script
