// Which declarations a generated header has, and what C++ calls their types.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "src/cdecl/scope.h"
#include "src/cli/bind/request.h"
#include "src/cli/bind/survey.h"

namespace MORTISE_NAMESPACE::cli {

// A complete struct, union or enum.
struct chosen_type {
  const ctype* type;     // with the alignment of its typedef, if that is its name
  std::string spelling;  // "struct stat", or "decltype(v4l2_format::fmt)"
  std::string scope;     // the same, as it can stand before "::"
  std::string label;     // for people: "struct stat", or "v4l2_format.fmt"
  bool is_nested;
};

class selection {
 public:
  // Throws mortise::exception for an --only that matches nothing.
  selection(const detail::scope& names, const header_survey& survey, const bind_request& asked);

  // The headers' own that pass the filters, and the typedefs and tags that those need.
  const std::vector<const detail::entry*>& declarations() const { return declarations_; }
  // Each comes after the one that its spelling goes through.
  const std::vector<chosen_type>& types() const { return types_; }
  // Null if it was not chosen.
  const chosen_type* find(const ctype& type) const;
  bool is_skipped(std::string_view name) const;

 private:
  void add_needed(const detail::entry& next);
  void reach(const ctype& start);
  void choose(const ctype& canonical);
  void name_nested(const ctype& canonical, const ctype& outer);
  void add_type(chosen_type chosen);

  const detail::scope& names_;
  const bind_request& asked_;
  std::map<std::string_view, const detail::entry*> type_names_;
  std::map<const ctype*, const detail::entry*> first_users_;  // of each type that has no name
  std::set<const ctype*> reached_;
  std::set<const detail::entry*> wanted_;
  std::vector<const detail::entry*> declarations_;
  std::vector<chosen_type> types_;
  std::map<const ctype*, std::size_t> places_;
};

}  // namespace MORTISE_NAMESPACE::cli
