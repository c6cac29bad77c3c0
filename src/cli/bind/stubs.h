// The source file of --stubs, which defines each function under its own C name.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "src/cli/bind/selection.h"

namespace MORTISE_NAMESPACE::cli {

class stub_file {
 public:
  // Has every function of the headers' own that is not skipped, since macros may call any of them.
  stub_file(detail::scope& names, const header_survey& survey, const selection& chosen);

  bool defines(std::string_view symbol) const { return symbols_.contains(symbol); }
  std::string write(const std::string& table_name, const std::string& soname) const;
  // For the generated header. It is C as well as C++.
  static std::string declarations_for(const std::string& table_name);

 private:
  std::set<std::string_view> symbols_;
  target machine_;
};

}  // namespace MORTISE_NAMESPACE::cli
