// Prints measured cells as Markdown tables.
#pragma once

#include <string>
#include <vector>

#include "benchmarks/table.h"

struct measured {
  cell place;
  std::vector<double> nanoseconds{};  // of each repetition that counts
  double allocations = 0;
  bool is_right = true;
  bool has_run = false;
};

struct quotient {
  cell place;
  std::string dividend;
  std::string divisor;
};

void print_report(const std::vector<measured>& cells, const std::vector<quotient>& quotients);
