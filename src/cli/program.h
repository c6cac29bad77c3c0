// What the `mortise` command and the stand-alone `mortise-bind` share: output and exit statuses.
#pragma once

#include <span>
#include <string>

namespace mortise::cli {

// A mistake in how the command was written, which exits with status 2.
struct usage_error {
  std::string message;
};

// `run` gives what to print, and throws usage_error or a std::exception. Gives the exit status.
int run_program(std::string (*run)(std::span<char*> words), std::span<char*> words);

// For what getopt answers with ':' or '?' about `word`.
usage_error bad_option(int answer, const std::string& word);

}  // namespace mortise::cli
