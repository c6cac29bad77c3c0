// Runs the system's C compiler, from a list of arguments and never through a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <mortise/cdecl/declarations.h>

namespace MORTISE_NAMESPACE::detail {

struct compiler_output {
  std::string text;
  std::string complaints;
  bool succeeded = false;

  // The first of the complaints, to quote in a message.
  std::string_view excerpt() const noexcept;
};

class c_compiler {
 public:
  static result<c_compiler> configure(const import_options& options, target machine);

  // The compiler that an import has configured, to build wrappers. It runs in `directory`, keeps
  // its warnings on, and complains in English, since some of its complaints are searched for.
  static c_compiler for_wrappers(std::vector<std::string> command, std::string directory);

  // Fails if it cannot start, or writes more than max_declaration_text. Warnings are off.
  // `libraries` are files to link the source to.
  result<compiler_output> run(std::string_view source, const std::vector<std::string>& flags,
                              const std::vector<std::string>& libraries = {}) const;
  // As C. Also fails if the compiler does.
  result<std::string> preprocess(std::string_view source, std::vector<std::string> flags) const;

  const std::string& name() const noexcept { return command_.front(); }
  const std::vector<std::string>& command() const noexcept { return command_; }

 private:
  std::vector<std::string> command_;
  std::string directory_;  // empty for the current one
  bool builds_wrappers_ = false;
};

}  // namespace MORTISE_NAMESPACE::detail
