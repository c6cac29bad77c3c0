// Runs the same programs on Mortise, Lua 5.4, `luajit -joff`, ctypes and cffi, each as a process. A
// time is the best of several interleaved runs, less that of the same program with no steps.
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

#include "benchmarks/everyday_programs.h"
#include "benchmarks/process.h"
#include "benchmarks/script_programs.h"

namespace {

constexpr int rounds = 7;
constexpr int starts_per_round = 30;

struct runner {
  const char* name;
  std::vector<std::string> command;
  bool is_lua;
  std::string start;
  bool has_callbacks = true;
};

void run(const runner& on, const std::string& source, timing& best) {
  time_script(on.command, source, best);
}

std::string source_of(const program& chosen, const runner& on, long steps) {
  const std::string n = std::to_string(steps);
  return on.start + (on.is_lua ? "local function main(n) " + std::string{chosen.lua} +
                                     " end print(string.format('%.0f', main(" + n + ")))"
                               : "def main(n):" + std::string{chosen.python} +
                                     "\nprint('%.0f' % main(" + n + "))");
}

void print_row(const char* name, const std::vector<double>& times) {
  std::printf("| %-24s |", name);
  for (const double time : times) {
    std::isnan(time) ? std::printf(" %17s |", "")
                     : std::printf(" %8.1f (%5.2fx) |", time, time / times[0]);
  }
  std::printf("\n");
  std::fflush(stdout);
}

std::vector<double> measure(const program& chosen, const std::vector<runner>& runners) {
  std::vector<timing> full(runners.size());
  std::vector<timing> empty(runners.size());
  std::vector<double> times(runners.size(), NAN);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t index = 0; index < runners.size(); ++index) {
      const runner& on = runners[index];
      if (chosen.needs_callbacks && !on.has_callbacks) continue;
      run(on, source_of(chosen, on, chosen.steps), full[index]);
      run(on, source_of(chosen, on, 0), empty[index]);
      if (full[index].output != full[0].output)
        throw std::runtime_error{std::string{on.name} + " disagrees"};
      times[index] = (full[index].nanoseconds - empty[index].nanoseconds) /
                     (static_cast<double>(chosen.steps) * chosen.units_per_step);
    }
  }
  return times;
}

void compare_starts(const std::vector<runner>& runners) {
  std::vector<timing> best(runners.size());
  for (std::size_t turn = 0; turn < runners.size() * rounds * starts_per_round; ++turn)
    run(runners[turn % runners.size()], "print(1)", best[turn % runners.size()]);
  std::vector<double> times(best.size());
  std::ranges::transform(best, times.begin(),
                         [](const timing& each) { return each.nanoseconds / 1000; });
  print_row("start and exit, in µs", times);
}

// Each host beside its peer. A row's name must have `wanted`, unless that is "everyday".
void compare_everyday(std::string_view wanted) {
  const std::string text{everyday_declarations};
  const std::string in_lua =
      " ffi.cdef[[" + text + "]] local lib = ffi.load('benchmarks/libcallees.so') ";
  const std::string in_python =
      "\nffi.cdef('''" + text + "''')\nlib = ffi.dlopen('benchmarks/libcallees.so')\n";
  const char* const cffi = std::getenv("MORTISE_CFFI");
  if (cffi == nullptr) throw std::runtime_error{"run this through tools/bazel, which finds cffi"};
  const std::vector<runner> runners = {
      {"Lua module",
       {"lua5.4"},
       true,
       "package.cpath = 'examples/lua/?.so' local ffi = require 'mortise'" + in_lua},
      {"luajit -joff", {"luajit", "-joff"}, true, "local ffi = require 'ffi'" + in_lua},
      {"script", {"./mortise_cli", "run"}, false, "import ffi" + in_python},
      {"cffi",
       {cffi + std::string{"/bin/python3"}},
       false,
       "import cffi\nffi = cffi.FFI()" + in_python}};
  std::printf(
      "\n| ns for each step | Lua module | `luajit -joff` | times as fast | script | cffi | times "
      "as fast |\n|---|--:|--:|--:|--:|--:|--:|\n");
  for (const program& each : everyday_programs) {
    if (wanted != "everyday" && std::string_view{each.name}.find(wanted) == std::string_view::npos)
      continue;
    const std::vector<double> times = measure(each, runners);
    std::printf("| %s | %.0f | %.0f | %.1f | %.0f | %.0f | %.1f |\n", each.name, times[0], times[1],
                times[1] / times[0], times[2], times[3], times[3] / times[2]);
    std::fflush(stdout);
  }
}

void compare_in_python() {
  std::fflush(stdout);
  const char* const checkout = std::getenv("BUILD_WORKSPACE_DIRECTORY");
  const std::string runner =
      std::string{checkout != nullptr ? checkout : "."} + "/tools/with_wheel";
  execl(runner.c_str(), runner.c_str(), "new", "benchmarks/python_peers.py", nullptr);
  throw std::runtime_error{"cannot run " + runner};
}

}  // namespace

// Any argument picks the programs whose names have it, and "python" picks the module for CPython.
int main(int argc, char** argv) try {
  const std::string_view wanted = argc > 1 ? argv[1] : "";
  if (wanted == "python") compare_in_python();
  std::vector<runner> runners = {
      {"Mortise", {"./mortise_cli", "run"}, false, std::string{mortise_start}},
      {"Lua 5.4, by hand", {"lua5.4"}, true, std::string{by_hand_start}, false},
      {"Lua 5.4, Mortise",
       {"lua5.4"},
       true,
       "package.cpath = 'examples/lua/?.so' local ffi = require 'mortise'" +
           std::string{lua_ffi_start}},
      {"luajit -joff",
       {"luajit", "-joff"},
       true,
       "local ffi = require 'ffi'" + std::string{lua_ffi_start}}};
  if (const char* const prefix = std::getenv("MORTISE_CPYTHON"))
    runners.push_back({"CPython, ctypes",
                       {prefix + std::string{"/bin/python3"}},
                       false,
                       std::string{ctypes_start}});

  std::printf("| %-24s |", "ns for each step");
  for (const runner& each : runners) std::printf(" %17s |", each.name);
  std::printf("\n|--------------------------|");
  for (std::size_t left = runners.size(); left != 0; --left) std::printf("------------------:|");
  std::printf("\n");
  for (const program& each : programs) {
    if (std::string_view{each.name}.find(wanted) != std::string_view::npos)
      print_row(each.name, measure(each, runners));
  }
  if (wanted.empty() || wanted == "start") compare_starts(runners);
  compare_everyday(wanted);
  if (wanted.empty()) compare_in_python();
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
