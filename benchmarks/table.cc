#include "benchmarks/table.h"

#include <regex.h>
#include <sys/single_threaded.h>

#include <algorithm>
#include <cstdio>
#include <latch>
#include <map>
#include <set>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "benchmarks/report.h"

namespace {

constexpr int job_repetitions = 12;

struct registry {
  std::vector<measured> cells;
  std::map<std::string, std::function<void(benchmark::State&)>> bodies;
  std::vector<quotient> quotients;
};

registry& all() {
  static registry added;
  return added;
}

class recording_reporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    if (!std::exchange(has_printed_context_, true)) PrintBasicContext(&GetErrorStream(), context);
    return true;
  }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (measured& entry : all().cells) {
      const std::string name = entry.place.name();
      for (const Run& run : runs) {
        if (run.run_type == Run::RT_Iteration && run.run_name.function_name == name)
          record(entry, run);
      }
    }
  }

 private:
  static void record(measured& entry, const Run& run) {
    const auto items = static_cast<double>(std::max<std::size_t>(entry.place.job_items, 1));
    if (entry.place.threads != thread_use::contended || run.counters.at("overlapped") != 0)
      entry.nanoseconds.push_back(run.GetAdjustedRealTime() / items);
    entry.allocations = std::max(entry.allocations, run.counters.at("allocations") / items);
    entry.is_right &= run.counters.at("is_right") != 0;
    entry.has_run = true;
  }

  bool has_printed_context_ = false;
};

// Keeps the cells that match, and their bases. As in the library, a leading '-' inverts the filter.
void select_cells(std::string filter) {
  if (filter.empty() || filter == "all") return;
  const bool is_inverted = filter.starts_with('-');
  if (is_inverted) filter.erase(0, 1);
  regex_t pattern;
  if (regcomp(&pattern, filter.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    throw std::runtime_error{"the filter is not a regular expression: " + filter};
  std::set<std::string> wanted;
  for (const measured& entry : all().cells) {
    const std::string name = entry.place.name();
    if ((regexec(&pattern, name.c_str(), 0, nullptr, 0) == 0) != is_inverted)
      wanted.insert({name, entry.place.base});
  }
  regfree(&pattern);
  if (wanted.empty()) throw std::runtime_error{"no cell matches the filter: " + filter};
  std::erase_if(all().cells,
                [&](const measured& entry) { return !wanted.contains(entry.place.name()); });
}

bool needs_second_thread(const measured& entry) { return entry.place.threads != thread_use::one; }

void run_phase(recording_reporter& reporter, bool has_second_thread) {
  bool is_empty = true;
  for (const measured& entry : all().cells) {
    if (needs_second_thread(entry) != has_second_thread) continue;
    const std::string name = entry.place.name();
    auto* const added = benchmark::RegisterBenchmark(name.c_str(), all().bodies.at(name));
    if (entry.place.job_items != 0) added->Iterations(1)->Repetitions(job_repetitions);
    is_empty = false;
  }
  if (!is_empty) benchmark::RunSpecifiedBenchmarks(&reporter, "all");
  benchmark::ClearRegisteredBenchmarks();
}

void run_phases() {
  recording_reporter reporter;
  run_phase(reporter, false);
  if (std::ranges::none_of(all().cells, needs_second_thread)) return;
  if (__libc_single_threaded == 0)
    throw std::runtime_error{"a second thread started before the cells of one thread had run"};
  // The thread stays, in case glibc should ever notice that the process is alone again.
  std::latch finished{1};
  std::thread idle{[&] { finished.wait(); }};
  run_phase(reporter, true);
  finished.count_down();
  idle.join();
}

}  // namespace

void add_benchmark(const cell& place, std::function<void(benchmark::State&)> body) {
  std::vector<measured>& cells = all().cells;
  cells.push_back({place});
  all().bodies[place.name()] = std::move(body);
  if (!place.base.empty()) return;
  const auto first = std::ranges::find_if(cells, [&](const measured& entry) {
    return entry.place.table == place.table && entry.place.column == place.column;
  });
  cells.back().place.base = first->place.name();
}

void add_quotient(const cell& place, const cell& dividend, const cell& divisor) {
  all().quotients.push_back({place, dividend.name(), divisor.name()});
}

int run_benchmarks(int argc, char** argv) try {
  // The user's own flags come later, and so override these.
  std::string defaults[] = {"--benchmark_enable_random_interleaving=true",
                            "--benchmark_repetitions=40", "--benchmark_min_time=0.0015"};
  std::vector<char*> arguments{argv[0]};
  for (std::string& flag : defaults) arguments.push_back(flag.data());
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;
  select_cells(benchmark::GetBenchmarkFilter());
  run_phases();

  std::vector<measured>& cells = all().cells;
  std::erase_if(cells, [](const measured& entry) { return !entry.has_run; });
  if (!cells.empty()) print_report(cells, all().quotients);
  return std::ranges::all_of(
             cells, [](const measured& entry) { return entry.is_right || entry.place.is_peer; })
             ? 0
             : 1;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
