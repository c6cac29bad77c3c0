// Runs benchmarks interleaved, and prints their best times as tables of ratios.
#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <functional>
#include <string>

#include "benchmarks/allocations.h"

// Reference counts stay atomic once a second thread has started, so all cells of one thread run
// first, and the others in a second phase.
enum class thread_use {
  one,
  two,  // the second thread is idle
  // The second thread competes. The least time would be that of a repetition in which it was not
  // running, so the figure is the median of the repetitions that set the counter "overlapped".
  contended,
};

struct cell {
  std::string table;
  std::string row;
  std::string column;
  bool is_peer = false;  // a peer's wrong result is reported; one of ours fails the run
  // The name of the cell that the ratio is to. By default, that is the first cell in the column.
  std::string base{};
  thread_use threads = thread_use::one;
  // A job runs once in each of a few repetitions, and its figures are divided by its items.
  std::size_t job_items = 0;

  // What --benchmark_filter matches.
  std::string name() const { return table + '/' + row + '/' + column; }
};

void add_benchmark(const cell& place, std::function<void(benchmark::State&)> body);

// Shows the time of one cell divided by the time of another, if both were measured.
void add_quotient(const cell& place, const cell& dividend, const cell& divisor);

// Times `step`, which makes one call and says whether its result was right.
// Each step has a loop of its own, into which it is inlined.
template <class Step>
[[gnu::always_inline]] inline void time_steps(benchmark::State& state, const Step& given) {
  Step step{given};  // NOLINT(performance-unnecessary-copy-initialization): a step may change.
  bool is_right = step();  // The first call may do work once, such as finding errno.
  std::size_t allocations = 0;
  while (state.KeepRunningBatch(state.max_iterations)) {
    const std::size_t before = allocations_so_far();
    for (auto left = state.max_iterations; left != 0; --left) is_right &= step();
    allocations = allocations_so_far() - before;
  }
  state.counters["allocations"] =
      static_cast<double>(allocations) / static_cast<double>(state.max_iterations);
  state.counters["is_right"] = is_right ? 1 : 0;
}

template <class Step>
void measure(const cell& place, const Step& step) {
  add_benchmark(
      place, [step](benchmark::State& state) __attribute__((flatten)) { time_steps(state, step); });
}

// Runs the cells that match the filter, and the bases of their ratios. Returns the exit status.
int run_benchmarks(int argc, char** argv);

void add_field_benchmarks();
// These two take a C function of two ints, whose call is the base of their ratios.
void add_data_benchmarks(int (*add_ints)(int, int));
void add_callback_benchmarks(int (*add_ints)(int, int));
