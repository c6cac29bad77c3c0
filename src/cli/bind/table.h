// The second half of a generated header: the table of functions and variables, and the list of
// declarations for declarations_of().
#pragma once

#include <map>
#include <string>

#include "src/cli/bind/descriptions.h"
#include "src/cli/bind/stubs.h"

namespace MORTISE_NAMESPACE::cli {

class binding_table {
 public:
  // Makes its claims. The rest is for after the probe has run. `stubs` may be null.
  binding_table(const selection& chosen, const header_survey& survey, cxx_probe& probe,
                const stub_file* stubs);

  // For a function or constant that C++ overloads, hides or changes, claims the type or value that
  // C has instead. Says whether there was any, so that the probe must run again.
  bool claim_c_forms();

  // Decides what is left out. `left_out` already has the types' omissions.
  void settle(const descriptions& types, omissions left_out);
  bool has_symbols() const { return !members_.empty(); }
  // `soname` may be empty.
  std::string write(std::string_view table_name, std::string_view soname) const;

 private:
  // A declaration's type, or a constant's value, in C++.
  struct expression {
    std::string text;
    std::string names;  // those in it that must not be taken for macros
    cxx_probe::claim is_valid = 0;
  };

  void claim(const detail::entry& next);
  bool is_best_in_c_form(const detail::entry& next) const;
  std::string why_left_out(const detail::entry& next, const descriptions& types) const;
  std::string why_not_linkable(const detail::definition& inline_function) const;
  void add_lines(const detail::entry& next, const expression& written);

  const selection& chosen_;
  const header_survey& survey_;
  cxx_probe& probe_;
  const stub_file* stubs_;
  std::map<std::string_view, std::string> enumerators_;
  std::map<const detail::entry*, expression> expressions_;
  std::string members_;
  std::string symbol_names_;  // a string literal for each member
  std::size_t symbol_count_ = 0;
  std::string listed_;
};

}  // namespace MORTISE_NAMESPACE::cli
