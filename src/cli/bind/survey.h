// What the preprocessor knows of the headers to bind: which files are their own, and which names
// are macros.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "src/cdecl/c_compiler.h"

namespace MORTISE_NAMESPACE::cli {

enum class macro_kind : std::uint8_t {
  none,
  function_like,
  empty,
  itself,  // `#define stdin stdin`
  other,
};

class header_survey {
 public:
  // Throws mortise::exception.
  header_survey(const detail::c_compiler& compiler, const std::vector<std::string>& headers);

  // The headers, and all that they include but for the C library's own headers.
  bool is_own(std::string_view file) const { return own_files_.contains(file); }
  const std::set<std::string, std::less<>>& all_files() const { return all_files_; }
  macro_kind macro(std::string_view name) const;
  // Whether a macro has a _Pragma or a constant such as 'ab', whose warnings nothing turns off.
  bool may_warn(std::string_view name) const;
  target machine() const { return machine_; }

  // `lines` with the macros switched off that would rewrite a name in `names`, as `sa_handler`
  // would rewrite the member that it stands for.
  std::string shielded(std::string_view names, const std::string& lines) const;

 private:
  std::set<std::string, std::less<>> own_files_;
  std::set<std::string, std::less<>> all_files_;
  std::map<std::string, std::string, std::less<>> macros_;  // what follows each name
  target machine_ = target::native;
};

}  // namespace MORTISE_NAMESPACE::cli
