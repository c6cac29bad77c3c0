#include <string_view>

#include "src/cli/bind/command.h"
#include "src/cli/commands.h"
#include "src/cli/run.h"
#include "src/cli/terminal.h"

extern const char mortise_version[];  // The build writes it.

namespace {

using namespace mortise::cli;

constexpr const char* overview =
    R"(Usage: mortise layout [DECLS] [--target TRIPLE] [--json] [TYPE...]
       mortise call LIB [DECLS] [--backend native|libffi] [--json] [--explain]
                    CALL [--then CALL]...
       mortise bench LIB [DECLS] [--backend native|libffi] [--json] CALL [--then CALL]...
       mortise bind HEADER... [-I DIR] [-D NAME[=VALUE]] [--library NAME] [-o FILE]
       mortise run [--trace] FILE [ARG...]
       mortise
       mortise --version

A CALL is NAME-or-PROTOTYPE [--] [ARG...].

Shows how C lays out a type, calls or times a function in a shared library, writes C++ bindings
for a header, or runs a script. Alone, it gives a prompt. For more, put --help after a command.

Examples:
  mortise call m 'double pow(double, double)' 2 10
  mortise call c -i stdlib.h ldiv 17 5
  mortise layout -i sys/epoll.h 'struct epoll_event'
  mortise bind sqlite3.h -o sqlite3_bindings.h
)";

constexpr const char* declarations_help = R"(
DECLS, in any number:
  -d TEXT           C declarations; no preprocessor, but #pragma pack is understood
  -i HEADER         a path, or a name such as sys/stat.h, read through `$CC -E`
  -I DIR            where to look for headers
  -D NAME[=VALUE]   a macro to define before them
)";

constexpr const char* layout_help =
    R"(Usage: mortise layout [DECLS] [--target TRIPLE] [--json] [TYPE...]

Draws each TYPE, or every struct and union that has a name: offsets, bits, holes and padding.

  --target TRIPLE   x86_64-, aarch64- or i686-linux-gnu, x86_64- or aarch64-linux-musl,
                    x86_64-windows-gnu or -msvc, x86_64- or aarch64-macos
  --json            print an array of {"name", "size", "align", "fields"}
)";

constexpr const char* layout_examples = R"(
Examples:
  mortise layout -i sys/epoll.h 'struct epoll_event'
  mortise layout -d 'struct s { char c; long n : 3; };' --target x86_64-windows-msvc
)";

constexpr const char* call_help =
    R"(Usage: mortise call LIB [DECLS] [--backend native|libffi] [--json] [--explain]
                    CALL [--then CALL]...

Calls a function, an inline function or a macro, and prints its result and what it wrote.
LIB is a short name (m), a file name (libm.so.6) or a path. A CALL is NAME-or-PROTOTYPE [--] [ARG...].
An ARG is a number, a constant (O_RDWR|O_CREAT), null, text for a `char *`, or JSON: an object by
field name, or an array in C's initializer order. For a pointer, JSON gives what it points to, or
an array of those. An ARG may also be one of these:

  --buffer COUNT    a zeroed array of what the parameter points to
  --new TYPE        zeroed data of that type
  --from N          the result of the Nth call
  --from N.K        the Kth argument of the Nth call, or the handle that C wrote there
  --text WORD       text, whatever it looks like

  --backend NAME    what makes the call
  --json            print {"result": ..., "errno": N, "outputs": {...}} for each call
  --explain         show the register or stack slot of each argument, and call nothing
)";

constexpr const char* call_examples = R"(
Examples:
  mortise call m 'double pow(double, double)' 2 10
  mortise call c -i stdlib.h ldiv 17 5
  mortise call c -i arpa/inet.h inet_ntoa '{"s_addr": 16777343}'
  mortise call c -i stdio.h printf '%s has %d legs. ' spider 8
  mortise call c -i unistd.h getcwd --buffer 256 256
  mortise call c -i stdio.h fopen /etc/passwd r --then fgets --buffer 80 80 --from 1
)";

constexpr const char* bench_help =
    R"(Usage: mortise bench LIB [DECLS] [--backend native|libffi] [--json] CALL [--then CALL]...

Times the last CALL: directly from C, through call_raw, through a checked call, and through libffi's
ffi_call. It is made over and over for half a second, with the same arguments. Any CALL before it is
made once. LIB and CALL are as for `mortise call`.

  --backend NAME    time call_raw and the checked call with only this one
  --json            print an array of {"path", "backend", "nanoseconds", "overhead", "spread"}
)";

constexpr const char* bench_examples = R"(
Examples:
  mortise bench m 'double pow(double, double)' 2 10
  mortise bench c -i stdlib.h ldiv 17 5
  mortise bench c -i time.h clock_gettime CLOCK_MONOTONIC '{}'
  mortise bench c -i stdio.h tmpfile --then fileno --from 1
)";

constexpr struct {
  std::string_view name;
  command chosen;
  const char* help;
  const char* examples;
  std::string (*run)(const options&);
} commands[] = {{"layout", command::layout, layout_help, layout_examples, &run_layout},
                {"call", command::call, call_help, call_examples, &run_call},
                {"bench", command::bench, bench_help, bench_examples, &run_bench}};

std::string output_of(std::span<char*> words) {
  const std::string name = words[0];
  if (name == "--help" || name == "-h" || name == "help") return overview;
  if (name == "--version") return std::string{"mortise "} + mortise_version + '\n';
  if (name == "bind") return run_bind(words);
  for (const auto& each : commands) {
    if (name != each.name) continue;
    const options given = read_options(each.chosen, words);
    return given.wants_help ? std::string{each.help} + declarations_help + each.examples
                            : each.run(given);
  }
  throw usage_error{"there is no command '" + name +
                    "'; there are layout, call, bench, bind and run"};
}

int run(std::span<char*> words) {
  if (words.empty()) return run_prompt();
  return words[0] == std::string_view{"run"} ? run_script(words) : print_output(output_of(words));
}

}  // namespace

int main(int argc, char** argv) { return run_program(run, start_terminal(argc, argv).subspan(1)); }
