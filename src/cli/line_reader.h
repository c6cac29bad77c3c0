// Lines for the prompt: from a terminal through libedit, with history, where the system has that;
// or else as they come.
#pragma once

#include <mortise/call.h>

#include <optional>
#include <string>

namespace MORTISE_NAMESPACE::cli {

class line_reader {
 public:
  line_reader();
  line_reader(const line_reader&) = delete;
  ~line_reader();

  bool is_terminal() const noexcept { return is_terminal_; }

  // With its line feed. Empty at the end, and nothing if a signal came first.
  std::optional<std::string> read(const char* prompt);

 private:
  // libedit is opened only for a terminal, so that it adds nothing to the start of a script.
  struct editor {
    library code;
    typed_function<int(void*, int, ...)> set =
        code.function<int(void*, int, ...)>("el_set").value();
    typed_function<int(void*, void*, int, ...)> history =
        code.function<int(void*, void*, int, ...)>("history").value();
    void* state = nullptr;
    void* lines = nullptr;
  };

  bool is_terminal_;
  std::optional<editor> editor_;
  std::string history_file_;
};

}  // namespace MORTISE_NAMESPACE::cli
