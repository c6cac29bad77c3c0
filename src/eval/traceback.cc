// An exception's text, as Python prints it.
#include <algorithm>
#include <set>

#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

std::string entry_text(const traceback_entry& entry, exception::source_reader source) {
  constexpr std::string_view blanks = " \t\f";
  std::string_view line = source != nullptr ? source(entry.in->file, entry.line) : "";
  line = line.substr(0, line.find_last_not_of(blanks) + 1);
  line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
  return concat("  File \"", entry.in->file, "\", line ", entry.line, ", in ", entry.in->name,
                line.empty() ? "" : "\n    ", line, '\n');
}

void add_traceback(const exception& of, exception::source_reader source, std::string& text) {
  constexpr std::size_t max_repeats = 3;
  if (!of.traceback.empty()) text += "Traceback (most recent call last):\n";
  for (auto next = of.traceback.rbegin(); next != of.traceback.rend();) {
    const auto end = std::find_if(next, of.traceback.rend(), [&](const traceback_entry& each) {
      return &*each.in != &*next->in || each.line != next->line;
    });
    const auto count = static_cast<std::size_t>(end - next);
    for (std::size_t shown = 0; shown < std::min(count, max_repeats); ++shown)
      text += entry_text(*next, source);
    if (count > max_repeats)
      text += concat("  [Previous line repeated ",
                     mortise::detail::counted(count - max_repeats, "more time"), "]\n");
    next = end;
  }
  text += of.report.empty() ? summary(of) + '\n' : of.report;
}

}  // namespace

std::string exception::format(source_reader source) const {
  std::vector<const exception*> chain;
  std::set<const exception*> seen;
  for (const exception* next = this; next != nullptr && seen.insert(next).second;) {
    chain.push_back(next);
    next = as<exception>(next->hides_context ? next->cause : next->context);
  }
  std::string text;
  for (auto next = chain.rbegin(); next != chain.rend(); ++next) {
    if (next != chain.rbegin()) {
      text += (*next)->hides_context
                  ? "\nThe above exception was the direct cause of the following exception:\n\n"
                  : "\nDuring handling of the above exception, another exception occurred:\n\n";
    }
    add_traceback(**next, source, text);
  }
  return text;
}

}  // namespace MORTISE_NAMESPACE::eval
