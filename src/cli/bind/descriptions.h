// The first half of a generated header: MORTISE_STRUCT and MORTISE_ENUM, with their assertions.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "src/cli/bind/probe.h"
#include "src/cli/bind/selection.h"

namespace MORTISE_NAMESPACE::cli {

// The reason for each name that was left out.
using omissions = std::map<std::string, std::string, std::less<>>;

class descriptions {
 public:
  // Makes its claims. The rest is for after the probe has run.
  descriptions(const selection& chosen, cxx_probe& probe);

  std::string write(const header_survey& survey, omissions& left_out) const;
  // Empty if C++ can use the type in place of C's.
  std::string_view why_unusable(const ctype& type) const;

 private:
  struct member_claims {
    cxx_probe::claim is_seen;
    cxx_probe::claim is_in_place;
  };
  struct type_claims {
    cxx_probe::claim is_seen;
    cxx_probe::claim has_layout;
    std::vector<member_claims> members;  // or enumerators
  };

  std::string write_record(const chosen_type& record, const type_claims& claims, std::string& names,
                           omissions& left_out) const;
  std::string write_enum(const chosen_type& enumeration, const type_claims& claims,
                         std::string& names) const;

  const selection& chosen_;
  const cxx_probe& probe_;
  std::map<const chosen_type*, type_claims> claims_;
};

// An enumerator as C++ writes it.
std::string qualified_name(const chosen_type& enumeration, const enumerator& constant);

}  // namespace MORTISE_NAMESPACE::cli
