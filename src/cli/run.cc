#include "src/cli/run.h"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include <mortise/base/impl/file.h>
#include <mortise/base/impl/paths.h>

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
  std::error_code missing;
  const std::filesystem::path file = absolute(detail::to_path(chosen.arguments[0]), missing);
  const std::string path = is_piped ? detail::os::standard_input : detail::text_of(file);
  // As in Python, the files beside a link are those beside its target.
  std::error_code ignored;
  chosen.folder = is_piped ? "." : detail::text_of(canonical(file, ignored).parent_path());
  // Opening a pipe here would lose what it holds.
  if (!is_piped && !is_other(status(file, ignored)) && !detail::read_start(path, 0) &&
      errno != EISDIR)
    throw usage_error{"cannot open '" + chosen.arguments[0] + "': " + std::strerror(errno)};
  return run_in_session(std::move(chosen),
                        [&](const script::session& in) { return in.run_file(path); });
}

}  // namespace MORTISE_NAMESPACE::cli
