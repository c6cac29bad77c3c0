// `mortise bind` as a program of its own, for build systems: it needs neither libffi nor JSON.
#include "src/cli/bind/command.h"
#include "src/cli/program.h"
#include "src/cli/terminal.h"

int main(int argc, char** argv) {
  using namespace mortise::cli;
  return run_program([](std::span<char*> words) { return print_output(run_bind(words)); },
                     start_terminal(argc, argv));
}
