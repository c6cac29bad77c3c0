// What the `mortise` command and the stand-alone `mortise-bind` share: output and exit statuses.
#pragma once

#include <span>
#include <string>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::cli {

// A mistake in how the command was written, which exits with status 2.
struct usage_error {
  std::string message;
};

// These give the exit status. `run` may throw usage_error or a std::exception.
int run_program(int (*run)(std::span<char*> words), std::span<char*> words);
int print_output(const std::string& output);

// For what getopt answers with ':' or '?' about `word`.
usage_error bad_option(int answer, const std::string& word);

}  // namespace MORTISE_NAMESPACE::cli
