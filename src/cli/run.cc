#include "src/cli/run.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "src/cli/program.h"
#include "src/cli/script_process.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

constexpr const char* help = R"(Usage: mortise run [--trace] FILE [ARG...]

Runs a script in a subset of Python, in which `import ffi` reaches C. FILE may be - for standard
input. The ARGs are the script's own, in sys.argv. `mortise` alone gives a prompt.

  --trace           log each call of a C function, with its arguments and result, to standard error

Example:
  import ffi
  ffi.header("math.h")
  print(ffi.dlopen("m").hypot(3, 4))
)";

}  // namespace

int run_script(std::span<char*> words) {
  script::options chosen;
  for (words = words.subspan(1); !words.empty() && words[0][0] == '-' && words[0][1] != '\0';) {
    const std::string option = std::exchange(words, words.subspan(1))[0];
    if (option == "--") break;
    if (option == "--help" || option == "-h") return print_output(help);
    if (option != "--trace") throw bad_option('?', option);
    chosen.logs_foreign_calls = true;
  }
  if (words.empty()) throw usage_error{"`run` needs a FILE"};
  chosen.arguments.assign(words.begin(), words.end());

  const bool is_piped = chosen.arguments[0] == "-";
  const std::string path =
      is_piped ? "/dev/stdin" : std::filesystem::current_path() / chosen.arguments[0];
  if (access(path.c_str(), R_OK) != 0)
    throw usage_error{"cannot open '" + chosen.arguments[0] + "': " + std::strerror(errno)};
  // As in Python, the files beside a link are those beside its target.
  std::error_code ignored;
  chosen.folder = is_piped ? "." : std::filesystem::canonical(path, ignored).parent_path().string();
  return run_in_session(std::move(chosen),
                        [&](const script::session& in) { return in.run_file(path); });
}

}  // namespace MORTISE_NAMESPACE::cli
