#include "benchmarks/table.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <utility>
#include <vector>

namespace {

struct measured {
  cell place;
  double nanoseconds = HUGE_VAL;
  double allocations = 0;
  bool is_right = true;
};

std::vector<measured>& all_cells() {
  static std::vector<measured> cells;
  return cells;
}

std::string name_of(const cell& place) {
  return place.table + '/' + place.row + '/' + place.column;
}

// Noise only ever adds time, so the least of the repetitions is the best estimate.
class least_time_reporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override {
    PrintBasicContext(&GetErrorStream(), context);
    return true;
  }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      for (measured& entry : all_cells()) {
        if (run.run_type != Run::RT_Iteration || run.run_name.function_name != name_of(entry.place))
          continue;
        entry.nanoseconds = std::min(entry.nanoseconds, run.GetAdjustedRealTime());
        entry.allocations = std::max<double>(entry.allocations, run.counters.at("allocations"));
        entry.is_right &= run.counters.at("is_right") != 0;
      }
    }
  }
};

std::vector<std::string> distinct(const std::vector<measured>& cells, std::string cell::* part) {
  std::vector<std::string> names;
  for (const measured& entry : cells) {
    if (std::ranges::find(names, entry.place.*part) == names.end())
      names.push_back(entry.place.*part);
  }
  return names;
}

std::string text_of(const measured* entry, const measured* base) {
  if (entry == nullptr) return "";
  if (!entry->is_right) return "wrong";
  char text[64];
  const double ratio = entry->nanoseconds / (base != nullptr ? base->nanoseconds : NAN);
  std::snprintf(text, sizeof text, "%.1f (%.2fx)", entry->nanoseconds, ratio);
  return text;
}

void print_table(const std::string& title, std::vector<measured> cells) {
  std::erase_if(cells, [&](const measured& entry) { return entry.place.table != title; });
  const std::vector<std::string> rows = distinct(cells, &cell::row);
  const std::vector<std::string> columns = distinct(cells, &cell::column);
  std::map<std::pair<std::string, std::string>, const measured*> at;
  for (const measured& entry : cells) at[{entry.place.row, entry.place.column}] = &entry;

  std::printf("\n| %-22s |", (title + ", ns").c_str());
  for (const std::string& column : columns) std::printf(" %15s |", column.c_str());
  std::printf("\n|------------------------|");
  for (std::size_t count = columns.size(); count != 0; --count) std::printf("----------------:|");
  for (const std::string& row : rows) {
    std::printf("\n| %-22s |", row.c_str());
    for (const std::string& column : columns) {
      std::printf(" %15s |", text_of(at[{row, column}], at[{rows.front(), column}]).c_str());
    }
  }
  std::printf("\n");
}

}  // namespace

void add_benchmark(const cell& place, std::function<void(benchmark::State&)> body) {
  all_cells().push_back({place});
  benchmark::RegisterBenchmark(name_of(place).c_str(), std::move(body));
}

int run_benchmarks(int argc, char** argv) {
  // The user's own flags come later, and so override these.
  std::string defaults[] = {"--benchmark_enable_random_interleaving=true",
                            "--benchmark_repetitions=40", "--benchmark_min_time=0.004"};
  std::vector<char*> arguments{argv[0]};
  for (std::string& flag : defaults) arguments.push_back(flag.data());
  arguments.insert(arguments.end(), argv + 1, argv + argc);
  int count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());
  if (benchmark::ReportUnrecognizedArguments(count, arguments.data())) return 2;
  least_time_reporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);

  std::vector<measured>& cells = all_cells();
  std::erase_if(cells, [](const measured& entry) { return entry.nanoseconds == HUGE_VAL; });
  for (const std::string& title : distinct(cells, &cell::table)) print_table(title, cells);
  std::printf("\nHeap allocations in each call: 0, but for\n");
  for (const measured& entry : cells) {
    if (entry.allocations != 0)
      std::printf("  %g in %s\n", entry.allocations, name_of(entry.place).c_str());
  }
  return std::ranges::all_of(
             cells, [](const measured& entry) { return entry.is_right || entry.place.is_peer; })
             ? 0
             : 1;
}
