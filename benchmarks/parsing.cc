// How fast declarations are read, and how time and memory grow with ten times the text.
#include <benchmark/benchmark.h>
#include <malloc.h>
#include <mortise/cdecl.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace {

constexpr std::size_t small_size = 4'000'000;

// In each, # stands for a new number and @ for the one before. `first` declares number 0.
struct input {
  const char* name;
  const char* first;
  const char* repeated;
  const char* last = "";
};

constexpr input inputs[] = {
    {"like a header", "typedef struct widget_0 widget_0_t;",
     "typedef struct widget_# {\n  const char *name;\n  unsigned int flags : 4;\n  size_t "
     "length;\n  widget_@_t *parent;\n"
     "  void (*destroy)(void *context);\n} widget_#_t;\nenum state_# { STATE_#_IDLE, STATE_#_BUSY "
     "= 1 << 3 };\n"
     "extern int widget_#_open(widget_#_t *widget, const char *__restrict path, int mode)\n"
     "    __attribute__((__nothrow__, __leaf__)) __attribute__((__nonnull__(1)));\n"},
    {"prototypes", "", "unsigned long function_#(int a0, double a1, const char *a2, long a3);\n"},
    {"structs", "", "struct t# { int f0; double f1; char f2[3]; unsigned short f3 : 5; };\n"},
    {"shared types", "struct s0 { int x; };",
     "union u# { struct s@ *a, *b; };\nstruct s# { union u# a, b; };\n"},
    {"huge arrays", "", "struct a# { double cells[1000000][100000]; };\n"},
    {"one enum", "enum all {", "CONSTANT_NUMBER_# = #,\n", "};"},
    {"one struct", "struct all {", "unsigned int member_#;\n", "};"},
    {"tersest", "", "int f#();"},
};

std::string text_of(const input& form, std::size_t size) {
  std::string text = form.first;
  for (std::size_t number = 1; text.size() < size; ++number) {
    for (const char* letter = form.repeated; *letter != '\0'; ++letter) {
      if (*letter == '#' || *letter == '@') {
        text += std::to_string(number - (*letter == '@' ? 1 : 0));
      } else {
        text += *letter;
      }
    }
  }
  return text + form.last;
}

std::size_t bytes_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

struct measured {
  double seconds = HUGE_VAL;
  double bytes = 0;
};

class least_time_reporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      measured& best = all[run.run_name.function_name];
      best = {std::min(best.seconds, run.real_accumulated_time), run.counters.at("bytes")};
    }
  }

  std::map<std::string, measured> all;
};

}  // namespace

int main(int argc, char** argv) {
  // Otherwise the small input would reuse warm memory, and only the large one pay for new pages.
  mallopt(M_MMAP_THRESHOLD, 128 * 1024);
  for (const input& form : inputs) {
    for (const std::size_t size : {small_size, 10 * small_size}) {
      const auto parse = [text = text_of(form, size)](benchmark::State& state) {
        while (state.KeepRunning()) {
          const std::size_t before = bytes_in_use();
          const auto read = mortise::declarations::parse(text).value();
          state.counters["bytes"] = static_cast<double>(bytes_in_use() - before);
        }
      };
      benchmark::RegisterBenchmark((form.name + std::to_string(size)).c_str(), parse)
          ->Iterations(1)
          ->Repetitions(5);
    }
  }
  std::string interleave = "--benchmark_enable_random_interleaving=true";
  std::vector<char*> arguments{argv, argv + argc};
  arguments.insert(arguments.begin() + 1, interleave.data());
  ++argc;
  benchmark::Initialize(&argc, arguments.data());
  least_time_reporter best;
  benchmark::RunSpecifiedBenchmarks(&best);

  std::printf(
      "| Input | MB/s at 4 MB | at 40 MB | Time for 10 times the text | Heap for each byte at 4 MB "
      "| at 40 MB |\n|---|--:|--:|--:|--:|--:|\n");
  for (const input& form : inputs) {
    const measured small = best.all[form.name + std::to_string(small_size)];
    const measured large = best.all[form.name + std::to_string(10 * small_size)];
    std::printf("| %s | %.0f | %.0f | %.1fx | %.0f | %.0f |\n", form.name,
                small_size / small.seconds / 1e6, 10 * small_size / large.seconds / 1e6,
                large.seconds / small.seconds, small.bytes / small_size,
                large.bytes / (10 * small_size));
  }
}
