// Runs each feature, through each interface, at a usual size and at ten times that, each as a
// process. A time is the best of a few runs, less that of the same job at size 0. A job that grows
// as it should takes about ten times as long, and a little more once it outgrows the caches.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "benchmarks/growth_jobs.h"
#include "benchmarks/growth_programs.h"
#include "benchmarks/process.h"

namespace {

constexpr int rounds = 3;

using runner = std::function<void(int size, timing& best)>;

struct measurement {
  timing runs[3];  // at size 0, the usual size, and ten times that
  double milliseconds(int which) const {
    return (runs[which].nanoseconds - runs[0].nanoseconds) / 1e6;
  }
};

class report {
 public:
  explicit report(std::string_view wanted) : wanted_{wanted} {
    std::printf(
        "| %-58s | %9s | %7s | %9s | %6s | %5s | %7s | %9s |\n|---|--:|--:|--:|--:|--:|--:|--:|\n",
        "Job", "n", "ms", "ms, 10 n", "growth", "MiB", "at 10 n", "/ CPython");
  }

  void add(const std::string& name, int size, const runner& own, const runner& peer = {}) const {
    if (name.find(wanted_) == std::string::npos) return;
    measurement mine;
    measurement theirs;
    for (int turn = 0; turn < 3 * rounds; ++turn) {
      const int sizes[] = {0, size, 10 * size};
      own(sizes[turn % 3], mine.runs[turn % 3]);
      if (peer && turn % 3 != 1) peer(sizes[turn % 3], theirs.runs[turn % 3]);
    }
    if (peer && mine.runs[2].output != theirs.runs[2].output)
      throw std::runtime_error{name + ": CPython disagrees"};
    std::printf("| %-58s | %9d | %7.1f | %9.1f | %6.1f | %5.0f | %7.0f |", name.c_str(), size,
                mine.milliseconds(1), mine.milliseconds(2),
                mine.milliseconds(2) / mine.milliseconds(1), mine.runs[1].peak_mebibytes,
                mine.runs[2].peak_mebibytes);
    peer ? std::printf(" %9.2f |\n", mine.milliseconds(2) / theirs.milliseconds(2))
         : std::printf(" %9s |\n", "");
    std::fflush(stdout);
  }

 private:
  std::string_view wanted_;
};

runner python(const std::vector<std::string>& command, const char* start, std::string_view body) {
  std::string source = start + std::string{"def main(n):\n "};
  for (const char letter : body) source += letter == '\n' ? "\n " : std::string(1, letter);
  return [=](int size, timing& best) {
    time_script(command, source + "\nprint(main(" + std::to_string(size) + "))", best);
  };
}

void add_command_jobs(const report& table) {
  const auto header_of = [](int size, const char* before, const char* after) {
    std::string text = "struct first { int a; };";
    for (int index = 0; index < size; ++index) text += before + std::to_string(index) + after;
    return text;
  };
  table.add("command: layout of n structs", 3'000, [&](int size, timing& best) {
    time_script({"./mortise_cli", "layout", "-i"},
                header_of(size, "struct s", " { char a; int b; };\n"), best);
  });
  table.add("command: a call, with a header of n macros", 5'000, [&](int size, timing& best) {
    time_script({"./mortise_cli", "call", "c", "int abs(int)", "1", "-i"},
                header_of(size, "\n#define M", " (1 + 2)"), best);
  });
}

}  // namespace

// Any argument picks the jobs whose names have it. A C++ job's own process gets its number and
// size.
int main(int argc, char** argv) try {
  if (argc == 3) {
    growth_jobs()[std::stoul(argv[1])].run(std::stoi(argv[2]));
    return 0;
  }
  const report table{argc > 1 ? argv[1] : ""};
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  for (std::size_t number = 0; const growth_job& job : growth_jobs()) {
    table.add(std::string{"C++, "} + job.name, job.usual_size,
              [&, own = number++](int size, timing& best) {
                time_command({self, std::to_string(own), std::to_string(size)}, best);
              });
  }
  for (const growth_program& each : ffi_programs) {
    table.add(std::string{"script, "} + each.name, each.usual_size,
              python({"./mortise_cli", "run"}, ffi_start, each.body));
  }
  for (const growth_program& each : lua_programs) {
    table.add(std::string{"Lua, "} + each.name, each.usual_size, [&](int size, timing& best) {
      time_script({"lua5.4"}, lua_start + ("local n = " + std::to_string(size) + ' ' + each.body),
                  best);
    });
  }
  add_command_jobs(table);
  const char* const prefix = std::getenv("MORTISE_CPYTHON");
  for (const growth_program& each : python_programs) {
    table.add(std::string{"script, "} + each.name, each.usual_size,
              python({"./mortise_cli", "run"}, "", each.body),
              prefix != nullptr ? python({prefix + std::string{"/bin/python3"}}, "", each.body)
                                : runner{});
  }
  for (const growth_program& each : programs_with_no_peer) {
    table.add(std::string{"script, "} + each.name, each.usual_size,
              python({"./mortise_cli", "run"}, "", each.body));
  }
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
