// The preprocessor runs twice. The first run gives the declarations and the names of the macros;
// the second expands each of those names, so that we never expand a macro ourselves.
#include "src/cdecl/import.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <unordered_set>

#include "src/cdecl/c_compiler.h"
#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::string_view expansion_mark = "__mortise_expansion__ ";

// A macro that is built on one of these has no one value.
constexpr std::string_view changing_macros[] = {
    "__BASE_FILE__",     "__COUNTER__", "__DATE__", "__FILE__",     "__FILE_NAME__",
    "__INCLUDE_LEVEL__", "__LINE__",    "__TIME__", "__TIMESTAMP__"};

// The last definition of each of the headers' own macros. One that was undefined afterwards says
// so, but stays, since `#pragma pop_macro` may have brought it back.
std::vector<macro_directive> last_definitions(const std::vector<macro_directive>& directives) {
  std::unordered_map<const symbol*, std::size_t> places;
  std::vector<macro_directive> kept;
  for (const macro_directive& directive : directives) {
    const auto known = places.find(directive.name);
    if (known != places.end() && directive.is_undef) {
      kept[known->second].is_undef = true;
    } else if (known != places.end()) {
      kept[known->second] = directive;
    } else if (!directive.is_undef && !directive.at.file->name.starts_with('<')) {
      places[directive.name] = kept.size();
      kept.push_back(directive);
    }
  }
  return kept;
}

class macro_importer {
 public:
  macro_importer(scope& names, std::vector<macro_directive> macros)
      : names_{names}, macros_{std::move(macros)} {}

  void run(const c_compiler& expander, std::string source) {
    find_unbalanced();
    for (const std::string_view name : changing_macros) source += concat("#undef ", name, '\n');
    for (std::size_t index = 0; index < macros_.size(); ++index) {
      if (why_not_expanded(macros_[index]).empty())
        source += concat("#ifdef ", macros_[index].name->name, '\n', expansion_mark, index, ' ',
                         macros_[index].name->name, "\n#endif\n");
    }
    // It goes on after an error in one macro, so its status does not matter.
    const result<compiler_output> expanded = expander.run(source, {"-E", "-P", "-x", "c"});
    std::vector<std::string_view> expansions(macros_.size());
    const std::string_view text = expanded ? std::string_view{expanded->text} : std::string_view{};
    for (std::size_t at = text.find(expansion_mark); at != std::string_view::npos;) {
      const std::size_t start = at + expansion_mark.size();
      at = text.find(expansion_mark, start);
      const std::string_view line = text.substr(start, at - start);
      std::size_t index = 0;
      const char* const rest = std::from_chars(line.begin(), line.end(), index).ptr;
      if (index < expansions.size()) expansions[index] = {rest, line.end()};
    }
    for (std::size_t index = 0; index < macros_.size(); ++index) {
      if (macros_[index].is_undef && expansions[index].empty()) continue;
      std::string_view reason = why_not_expanded(macros_[index]);
      if (reason.empty() && expansions[index].empty())
        reason =
            expanded ? "the preprocessor could not expand it" : expanded.error().message().c_str();
      bind(macros_[index], reason.empty() ? meaning_of(macros_[index], expansions[index])
                                          : set_aside(macros_[index], reason));
    }
  }

 private:
  // An open bracket could swallow the lines that follow it, also through another macro.
  void find_unbalanced() {
    std::unordered_multimap<const symbol*, const symbol*> users;
    std::vector<const symbol*> found;
    for (const macro_directive& macro : macros_) {
      int open = 0;
      lexer reader{names_, macro.body, {}};
      token read;
      for (reader.next(read); read.kind != token_kind::end; reader.next(read)) {
        open += read.kind == punctuator('(') ? 1 : read.kind == punctuator(')') ? -1 : 0;
        if (read.kind == token_kind::identifier) users.emplace(read.name, macro.name);
      }
      if (open != 0) found.push_back(macro.name);
    }
    for (std::size_t next = 0; next < found.size(); ++next) {
      const symbol* const name = found[next];
      if (!unbalanced_.insert(name).second) continue;
      for (auto [user, end] = users.equal_range(name); user != end; ++user)
        found.push_back(user->second);
    }
  }

  std::string_view why_not_expanded(const macro_directive& macro) const {
    if (macro.has_parameters) return "it is a function-like macro, which only a C compiler can use";
    return unbalanced_.contains(macro.name) ? "its brackets do not balance" : "";
  }

  entry set_aside(const macro_directive& macro, std::string_view reason) const {
    entry made;
    made.reason =
        names_.type_arena->copy(concat(macro.at.file->name, ':', macro.at.line, ": the macro '",
                                       macro.name->name, "' has no value: ", reason));
    return made;
  }

  entry meaning_of(const macro_directive& macro, std::string_view expansion) const {
    constexpr std::string_view space = " \t\r\n";
    expansion.remove_prefix(std::min(expansion.find_first_not_of(space), expansion.size()));
    expansion = expansion.substr(0, expansion.find_last_not_of(space) + 1);
    if (expansion.empty()) return set_aside(macro, "it is empty");

    // Another name for a function, variable or type, as in `#define gzopen gzopen64`.
    const entry* const original = names_.intern(expansion.substr(0, longest_alias)).ordinary;
    if (original != nullptr && original->value == nullptr && !original->is_guess &&
        expansion != macro.name->name) {
      entry alias = *original;
      alias.name = {};
      if (!alias.symbol.empty())
        alias.type =
            &make_renamed(*names_.type_arena, *alias.type, {macro.name->name, alias.symbol});
      alias.original = original;
      return alias;
    }
    entry made;
    const result<constant> value =
        parser{names_, expansion, "its expansion"}.read_expansion(made.needs_parentheses);
    if (!value) return set_aside(macro, value.error().message());
    made.kind = declaration_kind::constant;
    made.type = made.declared = value->type;
    made.value = &names_.keep(*value);
    return made;
  }

  void bind(const macro_directive& macro, entry made) const {
    symbol& name = *macro.name;
    made.file = macro.at.file->name;
    made.line = macro.at.line;
    const entry* const earlier = name.macro;
    if (earlier != nullptr && !made.reason.empty() && earlier->reason == made.reason) return;
    if (earlier != nullptr && earlier->kind != declaration_kind::set_aside) {
      const bool has_same_value = earlier->value != nullptr && made.value != nullptr &&
                                  have_same_value(*earlier->value, *made.value);
      const bool is_same_alias = earlier->original != nullptr && made.original != nullptr &&
                                 earlier->symbol == made.symbol;
      if (has_same_value || is_same_alias || made.kind == declaration_kind::set_aside) return;
      // C would take whichever came last, but each header was read alone.
      made = set_aside(macro, concat("it has another at ", earlier->file, ':', earlier->line));
    }
    names_.bind(name, name.macro, made);
  }

  static constexpr std::size_t longest_alias = 256;

  scope& names_;
  std::vector<macro_directive> macros_;
  std::unordered_set<const symbol*> unbalanced_;
};

}  // namespace

result<std::string> include_lines(const std::vector<std::string>& headers) {
  std::string source;
  for (const std::string& header : headers) {
    const bool has_quote = header.find('"') != std::string::npos;
    if (header.empty() ||
        header.find_first_of(std::string_view{"\r\n\0", 3}) != std::string::npos ||
        header.ends_with('\\') || (has_quote && header.find('>') != std::string::npos)) {
      return fail(errc::invalid_argument, "C cannot include a header named '", header, "'");
    }
    source +=
        has_quote ? concat("#include <", header, ">\n") : concat("#include \"", header, "\"\n");
  }
  return source;
}

bool is_for_target(std::string_view preprocessed, target machine) {
  const auto defines = [preprocessed](std::string_view name) {
    return preprocessed.find(concat("\n#define ", name, ' ')) != std::string_view::npos;
  };
  return machine == target::x86_64_linux_gnu      ? defines("__x86_64__") && defines("__LP64__")
         : machine == target::aarch64_linux_gnu   ? defines("__aarch64__")
         : machine == target::i686_linux_gnu      ? defines("__i386__")
         : machine == target::x86_64_windows_msvc ? defines("_WIN64")
                                                  : defines("__LP64__");
}

result<void> import_headers(scope& names, const std::vector<std::string>& headers,
                            const import_options& options) {
  MORTISE_TRY_LET(source, include_lines(headers));
  MORTISE_TRY_LET(expander, c_compiler::configure(options, names.machine));
  MORTISE_TRY_LET(first, expander.preprocess(source, {"-dD"}));
  // Headers that were preprocessed for one machine would give wrong layouts for another.
  if (!is_for_target(first, names.machine)) {
    return fail(errc::invalid_argument, "'", expander.name(), "' does not compile for ",
                facts_of(names.machine).triple, "; set CC to a compiler that does");
  }
  std::vector<macro_directive> directives;
  parser reader{names, first, "<headers>", &directives};
  MORTISE_TRY(reader.read_declarations());
  // Either our parser lacks something, and only those names are set aside, or the header is broken.
  if (reader.has_skipped_bad_syntax()) {
    MORTISE_TRY_LET(verdict, expander.run(source, {"-fsyntax-only", "-x", "c"}));
    if (!verdict.succeeded)
      return fail(errc::syntax_error, "'", expander.name(), "' rejects the header:\n",
                  verdict.excerpt());
  }
  macro_importer{names, last_definitions(directives)}.run(expander, source);
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail
