#include "benchmarks/report.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <map>

namespace {

struct printed {
  cell place;
  std::string text;
};

double time_of(const measured& entry) {
  std::vector<double> times = entry.nanoseconds;
  if (times.empty()) return NAN;
  std::ranges::sort(times);
  // Noise only ever adds time, so without contention the least is the best estimate.
  return times[entry.place.threads == thread_use::contended ? times.size() / 2 : 0];
}

std::string text_of(const measured& entry, double base) {
  if (!entry.is_right) return "wrong";
  if (entry.nanoseconds.empty()) return "no overlap";
  char text[64];
  std::snprintf(text, sizeof text, "%.1f (%.2fx)", time_of(entry), time_of(entry) / base);
  return text;
}

std::vector<std::string> distinct(const std::vector<printed>& cells, std::string cell::* part) {
  std::vector<std::string> names;
  for (const printed& entry : cells) {
    if (std::ranges::find(names, entry.place.*part) == names.end())
      names.push_back(entry.place.*part);
  }
  return names;
}

void print_table(const std::string& title, const char* unit, std::vector<printed> cells) {
  std::erase_if(cells, [&](const printed& entry) { return entry.place.table != title; });
  const std::vector<std::string> columns = distinct(cells, &cell::column);
  std::map<std::string, std::string> texts;
  std::size_t row_width = std::max<std::size_t>(22, (title + unit).size());
  std::map<std::string, std::size_t> widths;
  for (const auto& [place, text] : cells) {
    texts[place.name()] = text;
    row_width = std::max(row_width, place.row.size());
    widths[place.column] = std::max({widths[place.column], place.column.size(), text.size()});
  }

  const auto print_line = [&](const std::string& first, auto text_in) {
    std::printf("| %-*s |", static_cast<int>(row_width), first.c_str());
    for (const std::string& column : columns)
      std::printf(" %*s |", static_cast<int>(widths[column]), text_in(column).c_str());
    std::printf("\n");
  };
  std::printf("\n");
  print_line(title + unit, [](const std::string& column) { return column; });
  print_line(std::string(row_width, '-'),
             [&](const std::string& column) { return std::string(widths[column] - 1, '-') + ':'; });
  for (const std::string& row : distinct(cells, &cell::row))
    print_line(row,
               [&](const std::string& column) { return texts[cell{title, row, column}.name()]; });
}

void print_tables(const std::vector<printed>& cells, const char* unit) {
  for (const std::string& title : distinct(cells, &cell::table)) print_table(title, unit, cells);
}

void print_allocations(const std::vector<measured>& cells) {
  std::vector<printed> counts;
  for (const measured& entry : cells) {
    if (entry.allocations == 0) continue;
    char text[32];
    std::snprintf(text, sizeof text, "%.3g", entry.allocations);
    counts.push_back({entry.place, text});
  }
  std::printf("\nHeap allocations in each step: 0%s\n", counts.empty() ? "" : ", but for these");
  print_tables(counts, ", allocations");
}

}  // namespace

void print_report(const std::vector<measured>& cells, const std::vector<quotient>& quotients) {
  std::map<std::string, double> times;
  for (const measured& entry : cells) times[entry.place.name()] = time_of(entry);

  std::vector<printed> timed;
  timed.reserve(cells.size());
  for (const measured& entry : cells)
    timed.push_back({entry.place, text_of(entry, times.at(entry.place.base))});
  print_tables(timed, ", ns");

  std::vector<printed> divided;
  for (const auto& [place, dividend, divisor] : quotients) {
    if (!times.contains(dividend) || !times.contains(divisor)) continue;
    char text[32];
    std::snprintf(text, sizeof text, "%.2f", times[dividend] / times[divisor]);
    divided.push_back({place, text});
  }
  print_tables(divided, "");
  print_allocations(cells);
}
