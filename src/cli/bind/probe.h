// Asks the C++ compiler which of our claims about a C header hold when C++ reads it.
//
// A header can show C++ other members, overloads or layouts than C. Whatever it does, the generated
// file has only what passed here, so it compiles.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "src/cli/bind/survey.h"

namespace MORTISE_NAMESPACE::cli {

class cxx_probe {
 public:
  using claim = std::size_t;

  cxx_probe(const detail::c_compiler& compiler, const header_survey& survey)
      : compiler_{compiler}, survey_{survey} {}

  // `condition` is a constant expression on one line, and `names` the names in it that must not be
  // taken for macros. It may use mortise::innermost_type and mortise::is_c_struct.
  claim add(const std::string& condition, std::string_view names);

  // Throws mortise::exception if the headers themselves do not compile. More claims may follow.
  void run(const std::string& include_lines);

  // A condition that the C++ expression `named` has this value.
  static std::string has_value(std::string_view named, const constant& expected);

  // A condition that C++ allows this name.
  static std::string is_identifier(std::string_view name);

  bool holds(claim asked) const { return !claims_[asked].empty(); }
  // False for a header that has C++ of its own, and so does not compile inside `extern "C"`.
  bool takes_extern_c() const { return mode_.in_extern_c; }

 private:
  struct mode {
    bool in_extern_c;
    bool has_gnu_extensions;
    bool operator==(const mode&) const = default;
  };

  detail::compiler_output compile(const std::string& include_lines, bool with_claims) const;
  // Says whether the complaints named any.
  bool drop_failed_claims(std::string_view complaints);

  const detail::c_compiler& compiler_;
  const header_survey& survey_;
  std::vector<std::string> claims_;  // empty once failed
  mode mode_{true, false};
};

}  // namespace MORTISE_NAMESPACE::cli
