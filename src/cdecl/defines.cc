// `#define NAME CONSTANT` in text that has not been through the preprocessor.
#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {

void parser::find_defines() {
  if (text_.find("define") == std::string_view::npos) return;
  std::vector<macro_directive> found;
  lexer finder{names_, text_, first_file_, &found};
  finder.allow_defines();
  for (token read; finder.next(read), read.kind != token_kind::end;) {
  }
  for (const macro_directive& each : found) {
    defines_.first_of.emplace(each.name, defines_.all.size());
    defines_.all.push_back({each});
  }
  // The constructor read the first token, which may have been such a directive.
  lexer_ = {names_, text_, first_file_};
  lexer_.allow_defines();
  advance();
}

void parser::define_if_pending(const symbol& name) {
  const auto found = defines_.first_of.find(&name);
  if (found == defines_.first_of.end() || defines_.all[found->second].is_read) return;
  // A long chain of macros, each using the one before, is read in order and not by recursion.
  std::vector<std::size_t> needed{found->second};
  while (!needed.empty() && !has_failed()) {
    text_macro& next = defines_.all[needed.back()];
    const std::size_t count = needed.size();
    lexer words{names_, std::exchange(next.is_scanned, true) ? "" : next.body, first_file_};
    for (token read; words.next(read), read.kind != token_kind::end;) {
      const auto used =
          defines_.first_of.find(read.kind == token_kind::identifier ? read.name : nullptr);
      if (used != defines_.first_of.end() && !defines_.all[used->second].is_scanned)
        needed.push_back(used->second);
    }
    if (needed.size() != count) continue;
    needed.pop_back();
    define(next);
  }
}

void parser::define(text_macro& macro) {
  if (std::exchange(macro.is_read, true) || has_failed()) return;
  bool needs_parentheses = false;
  const result<constant> value =
      parser{names_, macro.body, "its value"}.read_constant(&needs_parentheses);
  if (!value) {
    return fail_at(macro.at, errc::syntax_error,
                   "without the preprocessor, #define takes only a constant: ",
                   first_line(value.error().message()));
  }
  const entry* const imported = macro.name->macro;
  if (imported != nullptr && imported->value != nullptr &&
      !have_same_value(*imported->value, *value))
    fail_conflict(macro.at, *imported, "the values differ");
  declare_constant(macro.at, *value, needs_parentheses);
}

}  // namespace MORTISE_NAMESPACE::detail
