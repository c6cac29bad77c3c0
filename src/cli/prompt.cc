// The REPL.
#include <mortise/eval.h>
#include <mortise/state.h>

#include "src/cli/line_reader.h"
#include "src/cli/run.h"
#include "src/cli/script_process.h"

extern const char mortise_version[];  // The build writes it.

namespace MORTISE_NAMESPACE::cli {
namespace {

using eval::exception_class;

// One statement. Empty at the end of the input, and nothing after a signal.
std::optional<std::string> read_statement(line_reader& input) {
  const detached waiting;
  std::fflush(stdout);
  std::string typed;
  do {
    const std::optional<std::string> line = input.read(typed.empty() ? ">>> " : "... ");
    if (input.is_terminal() && (!line || line->empty())) std::fputc('\n', stderr);
    if (!line) return std::nullopt;
    if (line->empty()) break;
    typed += *line;
  } while (typed.size() <= script::max_source_size && script::is_unfinished(typed));
  return typed;
}

result<void> converse(const script::session& in) {
  line_reader input;
  if (input.is_terminal())
    std::fprintf(stderr, "Mortise %s: a subset of Python. `import ffi` reaches C; Ctrl-D leaves.\n",
                 mortise_version);
  bool has_failed = false;
  for (std::size_t number = 1;; ++number) {
    const std::optional<std::string> typed = read_statement(input);
    result<void> done = thread_state::current()->checkpoint();
    if (done && typed && typed->empty()) break;
    if (done && typed) {
      const result<value> ran = in.run(*typed, "<stdin-" + std::to_string(number) + '>',
                                       script::source_kind::interactive);
      if (!ran) done = ran.error();
    }
    if (done) continue;
    const error failure = eval::raise(to_exception(*eval::runtime::current(), done.error()));
    if (is_raised(failure, exception_class::SystemExit) ||
        (is_raised(failure, exception_class::KeyboardInterrupt) && !input.is_terminal()))
      return failure;
    in.report(done.error().code() == errc::interrupted ? failure : done.error());
    has_failed = true;
  }
  // Nobody is watching a pipe, so its status must tell.
  const value status = has_failed && !input.is_terminal() ? 1 : 0;
  return eval::raise(
      eval::exception::make(*eval::runtime::current(), exception_class::SystemExit, {&status, 1}));
}

}  // namespace

int run_prompt() { return run_in_session({.folder = "."}, &converse); }

}  // namespace MORTISE_NAMESPACE::cli
