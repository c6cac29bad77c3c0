// Runs the system's C preprocessor, from a list of arguments and never through a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <mortise/cdecl/declarations.h>

namespace mortise::detail {

struct preprocessed {
  std::string text;
  std::string complaints;
  bool succeeded = false;
};

class preprocessor {
 public:
  static result<preprocessor> configure(const import_options& options, target machine);

  // Fails if it cannot start, or writes more than max_declaration_text.
  result<preprocessed> run(std::string_view source, std::string_view flag) const;

  const std::string& name() const noexcept { return command_.front(); }

 private:
  std::vector<std::string> command_;
};

}  // namespace mortise::detail
