// The preprocessor expands each object-like macro, so that we never expand a macro ourselves. The
// expansion is a constant, another name, or something that only the compiler can use.
#include "src/cdecl/macros.h"

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <unordered_set>

#include "src/cdecl/literals.h"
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

bool has_token(std::span<const token> tokens, token_kind wanted) {
  return std::ranges::find(tokens, wanted, &token::kind) != tokens.end();
}

bool is_initialiser(std::span<const token> body) {
  return !body.empty() && body.front().kind == punctuator('{') &&
         body.back().kind == punctuator('}') && !has_token(body, punctuator(';'));
}

bool is_statement(std::span<const token> body) {
  int depth = 0;
  for (const token& next : body) {
    depth += opens(next.kind) ? 1 : closes(next.kind) ? -1 : 0;
    if (depth == 0 && next.kind == punctuator(';')) return true;
  }
  return body.front().kind == punctuator('{') ||
         is_among(" do for if switch while ", body.front().text);
}

// False for a type, an attribute, or a fragment such as `do {`.
bool can_stand_alone(std::span<const token> body) {
  const token& first = body.front();
  const bool is_declaration = starts_declaration(word_of(first)) ||
                              (first.kind == token_kind::identifier &&
                               first.name->ordinary != nullptr && first.name->ordinary->is_typedef);
  return !is_declaration && has_token(body, token_kind::identifier) && body.back().text != "do" &&
         std::ranges::count_if(body, opens, &token::kind) ==
             std::ranges::count_if(body, closes, &token::kind);
}

// The "struct point" of `((struct point){1, 2})`. Empty for anything but such a compound literal.
std::string_view literal_type_in(std::span<const token> body) {
  const auto first =
      std::ranges::find_if(body, [](const token& each) { return each.kind != punctuator('('); });
  const auto last = std::find_if(
      first, body.end(), [](const token& each) { return each.kind != token_kind::identifier; });
  if (first == body.begin() || first == last || body.end() - last < 2 ||
      last[0].kind != punctuator(')') || last[1].kind != punctuator('{'))
    return {};
  const entry* const named = last[-1].name->ordinary;
  if (named != nullptr && named->type != nullptr && named->type->kind() == type_kind::array)
    return {};
  return {first->text.begin(), last->text.begin()};
}

// `parameters` has the tokens of the macro's list of them.
bool is_plain_arithmetic(std::span<const token> parameters, std::span<const token> body) {
  return std::ranges::all_of(body, [&](const token& each) {
    if (each.kind == token_kind::identifier)
      return std::ranges::find(parameters, each.text, &token::text) != parameters.end();
    if (each.kind != token_kind::number)
      return each.kind != token_kind::string && !is_among(" # { [ . -> ", each.text);
    const result<number_literal> number = read_number(each.text, target::native);
    return number && scalar_type(number->type, target::native).is_signed();
  });
}

class macro_importer {
 public:
  macro_importer(scope& names, std::vector<macro_directive> macros, const header_source* source)
      : names_{names}, macros_{std::move(macros)}, source_{source} {
    for (const macro_directive& macro : macros_) {
      if (macro.has_parameters && !macro.is_undef) function_like_[macro.name] = &macro;
    }
  }

  void run(const c_compiler& expander, std::string source) {
    find_unbalanced();
    for (const std::string_view name : changing_macros) source += concat("#undef ", name, '\n');
    for (std::size_t index = 0; index < macros_.size(); ++index) {
      if (!macros_[index].has_parameters && !unbalanced_.contains(macros_[index].name))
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
      const macro_directive& macro = macros_[index];
      if (unbalanced_.contains(macro.name)) {
        bind(macro, set_aside(macro, "its brackets do not balance"));
      } else if (macro.has_parameters) {
        bind(macro, function_like(macro, macro));
      } else if (expansions[index].empty()) {
        bind(macro, set_aside(macro, expanded ? "the preprocessor could not expand it"
                                              : expanded.error().message().c_str()));
      } else {
        bind(macro, meaning_of(macro, expansions[index]));
      }
    }
    // This comes last, since nothing undoes it.
    if (source_ != nullptr && !member_macros_.empty()) add_macro_fields(names_, member_macros_);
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

  entry set_aside(const macro_directive& macro, std::string_view reason) const {
    entry made;
    made.reason =
        names_.type_arena->copy(concat(macro.at.file->name, ':', macro.at.line, ": the macro '",
                                       macro.name->name, "' has no value: ", reason));
    return made;
  }

  // `text` is the expansion or, for a function-like macro, the body after the `parameters`.
  entry compiled(const macro_directive& macro, declaration_kind kind, std::string_view text,
                 std::string_view parameters = {}) {
    if (source_ == nullptr) return set_aside(macro, "only a C compiler can use it");
    if (declares_intrinsics(macro.at.file->name)) return set_aside(macro, intrinsic_reason);
    const std::vector<token> body = tokens_of(names_, text);
    definition& defined = names_.keep(
        definition{is_initialiser(body) ? header_item::form::initialiser : header_item::form::macro,
                   macro.name->name, *source_});
    defined.has_parameters = !parameters.empty();
    defined.is_plain_arithmetic = is_plain_arithmetic(tokens_of(names_, parameters), body);
    defined.text_hash = std::hash<std::string_view>{}(text);
    defined.literal_type = names_.type_arena->copy(literal_type_in(body));
    defined.is_compound_literal = !defined.literal_type.empty();
    entry made;
    made.kind = kind;
    made.type = &make_renamed(*names_.type_arena, macro_type(),
                              {macro.name->name, macro.name->name, &defined});
    return made;
  }

  // Stands for the signature, which depends on the arguments.
  const ctype& macro_type() {
    if (macro_type_ == nullptr) {
      const ctype& any = make_typedef(
          *names_.type_arena, *names_.pointer_to(names_.basic(scalar::none)), "macro_result");
      macro_type_ = &*names_.function_of(any, {}, more_arguments::unprototyped);
    }
    return *macro_type_;
  }

  // `macro` is `defined` itself, or another name for it.
  entry function_like(const macro_directive& macro, const macro_directive& defined) {
    const std::size_t end = defined.body.find(')') + 1;
    return compiled(macro, declaration_kind::macro, defined.body.substr(end),
                    defined.body.substr(0, end));
  }

  entry not_constant(const macro_directive& macro, std::string_view expansion, const error& why) {
    const std::vector<token> body = tokens_of(names_, expansion);
    if (body.empty()) return set_aside(macro, why.message());
    if (is_initialiser(body)) return compiled(macro, declaration_kind::macro_value, expansion);
    if (expansion == macro.name->name || !can_stand_alone(body))
      return set_aside(macro, why.message());
    if (is_statement(body)) return compiled(macro, declaration_kind::macro, expansion);
    return why.code() == errc::not_found
               ? set_aside(macro, why.message())
               : compiled(macro, declaration_kind::macro_value, expansion);
  }

  entry meaning_of(const macro_directive& macro, std::string_view expansion) {
    constexpr std::string_view space = " \t\r\n";
    expansion.remove_prefix(std::min(expansion.find_first_not_of(space), expansion.size()));
    expansion = expansion.substr(0, expansion.find_last_not_of(space) + 1);
    if (expansion.empty()) return set_aside(macro, "it is empty");

    if (std::vector<token> path = tokens_of(names_, expansion); is_member_path(path))
      member_macros_.push_back({macro.name->name, std::move(path)});

    // Another name for a function, variable or type, as in `#define gzopen gzopen64`.
    const symbol& other = names_.intern(expansion.substr(0, longest_alias));
    const entry* const original = other.ordinary;
    if (original != nullptr && original->value == nullptr && !original->is_guess &&
        &other != macro.name) {
      entry alias = *original;
      alias.name = {};
      if (!alias.symbol.empty())
        alias.type = &make_renamed(*names_.type_arena, *alias.type,
                                   {macro.name->name, alias.symbol, definition_in(*original)});
      alias.original = original;
      return alias;
    }
    if (const auto found = function_like_.find(&other); found != function_like_.end())
      return function_like(macro, *found->second);
    entry made;
    const result<constant> value =
        parser{names_, expansion, "its expansion"}.read_expansion(made.needs_parentheses);
    if (!value) return not_constant(macro, expansion, value.error());
    // A string that is cast to a pointer to a struct is meant as that pointer, not as text.
    if (source_ != nullptr && value->kind == constant_kind::string &&
        value->type->element().is_record())
      return compiled(macro, declaration_kind::macro_value, expansion);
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
    if (earlier != nullptr && earlier->is_compiled_macro() && made.is_compiled_macro()) {
      if (definition_in(*earlier)->text_hash == definition_in(made)->text_hash) return;
      made = set_aside(macro, concat("it has another at ", earlier->file, ':', earlier->line));
    } else if (earlier != nullptr && earlier->kind != declaration_kind::set_aside &&
               !earlier->is_compiled_macro()) {
      const bool has_same_value = earlier->value != nullptr && made.value != nullptr &&
                                  have_same_value(*earlier->value, *made.value);
      const bool is_same_alias = earlier->original != nullptr && made.original != nullptr &&
                                 earlier->symbol == made.symbol;
      if (has_same_value || is_same_alias || made.kind == declaration_kind::set_aside ||
          made.is_compiled_macro())
        return;
      // C would take whichever came last, but each header was read alone.
      made = set_aside(macro, concat("it has another at ", earlier->file, ':', earlier->line));
    }
    names_.bind(name, name.macro, made);
  }

  static constexpr std::size_t longest_alias = 256;

  scope& names_;
  std::vector<macro_directive> macros_;
  const header_source* source_;
  std::unordered_set<const symbol*> unbalanced_;
  std::unordered_map<const symbol*, const macro_directive*> function_like_;
  std::vector<member_macro> member_macros_;
  const ctype* macro_type_ = nullptr;
};

}  // namespace

std::vector<token> tokens_of(scope& names, std::string_view text) {
  std::vector<token> all;
  lexer reader{names, text, {}};
  for (token read; reader.next(read), read.kind != token_kind::end;) all.push_back(read);
  return all;
}

void import_macros(scope& names, const std::vector<macro_directive>& directives,
                   const c_compiler& expander, const std::string& include_lines,
                   const header_source* source) {
  macro_importer{names, last_definitions(directives), source}.run(expander, include_lines);
}

}  // namespace MORTISE_NAMESPACE::detail
