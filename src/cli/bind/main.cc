// `mortise bind` as a program of its own, for build systems: it needs neither libffi nor JSON.
#include "src/cli/bind/command.h"
#include "src/cli/program.h"

int main(int argc, char** argv) {
  return mortise::cli::run_program(mortise::cli::run_bind, {argv, argv + argc});
}
