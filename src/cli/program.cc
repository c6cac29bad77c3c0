#include "src/cli/program.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <exception>

namespace MORTISE_NAMESPACE::cli {

int print_output(const std::string& output) {
  if (std::fwrite(output.data(), 1, output.size(), stdout) == output.size() &&
      std::fflush(stdout) == 0)
    return 0;
  std::fprintf(stderr, "mortise: cannot write the output: %s\n", std::strerror(errno));
  return 1;
}

int run_program(int (*run)(std::span<char*> words), std::span<char*> words) try {
  return run(words);
} catch (const usage_error& mistake) {
  std::fprintf(stderr, "mortise: %s\nTry `mortise --help`.\n", mistake.message.c_str());
  return 2;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "mortise: %s\n", failure.what());
  return 1;
}

usage_error bad_option(int answer, const std::string& word) {
  if (answer == ':') return {"'" + word + "' needs a value"};
  return {"there is no option '" + word + "'; put -- before an argument that starts with a dash"};
}

}  // namespace MORTISE_NAMESPACE::cli
