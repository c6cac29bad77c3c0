// The parser's tokens and failures.
#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t longest_quoted_token = 40;

}  // namespace

parser::parser(scope& names, std::string_view text, std::string_view file,
               std::vector<macro_directive>* macros, source_builder* source)
    : names_{names},
      lexer_{names, text, file, macros},
      arithmetic_{names},
      source_{source},
      text_{text},
      first_file_{file} {
  advance();
}

parser::nesting::nesting(parser& owner) : owner_{owner} {
  if (++owner_.depth_ > max_nesting) {
    owner_.fail_at(owner_.current_, errc::limit_exceeded, "the text is nested more than ",
                   max_nesting, " deep");
  }
}

token parser::peek() const {
  token next;
  if (!failure_) lexer_.scout().next(next);
  return next;
}

// Code from before C23 may have a member called `alignas`, or its own `typeof`.
keyword parser::recent_word() const {
  if (current_.name->ordinary != nullptr) return keyword::none;
  const keyword meaning = current_.name->word;
  const token_kind next = peek().kind;
  if (meaning == keyword::int64_type) return meaning;
  if (meaning == keyword::storage || meaning == keyword::constexpr_word)
    return next == token_kind::identifier ? meaning : keyword::none;
  return next == punctuator('(') || (meaning == keyword::asm_word && next == token_kind::identifier)
             ? meaning
             : keyword::none;
}

void parser::skip_brackets() {
  const token first = current_;
  std::size_t open = 0;
  do {
    if (is(token_kind::end))
      return fail_at(first, errc::syntax_error, "this '", first.text, "' is never closed");
    if (is(token_kind::invalid)) return fail_expecting({});
    if (opens(current_.kind)) ++open;
    if (closes(current_.kind)) --open;
    advance();
  } while (open != 0);
}

void parser::stop(const token& at, errc code, std::string_view message) {
  failure_.emplace(code, lexer_.explain(at, message));
  failed_at_ = current_;
  current_.kind = token_kind::end;
}

void parser::fail_expecting(std::string_view what) {
  if (is(token_kind::invalid)) {
    // A directive that we cannot obey would change all that follows it.
    is_fatal_ |= current_.text.starts_with('#');
    return fail_at(current_, errc::syntax_error, current_.complaint);
  }
  if (is(token_kind::end))
    return fail_at(current_, errc::syntax_error, "expected ", what, ", but the text ends");
  fail_at(current_, errc::syntax_error, "expected ", what, " before '",
          current_.text.substr(0, longest_quoted_token), "'");
}

const ctype& parser::checked(const token& at, const result<const ctype&>& made) {
  if (made) return *made;
  fail_at(at, made.error().code(), made.error().message());
  return names_.basic(scalar::signed_int);
}

void parser::require_usable(const token& at, const ctype& type) {
  const std::string_view reason = names_.why_unusable(type);
  if (reason.empty()) return;
  fail_at(at, errc::unsupported, "this needs ", type.name(), ", which", was_set_aside,
          first_cause(reason));
}

result<void> parser::finish() {
  if (!is(token_kind::end)) fail_expecting("the end of the text");
  if (failure_) return *failure_;
  return {};
}

// translation-unit: external-declaration*
result<void> parser::read_declarations() {
  if (!is_header()) find_defines();
  while (!is(token_kind::end)) {
    const token start = current_;
    external_declaration();
    if (failure_ && is_header() && !is_fatal_) set_aside_from(start);
  }
  for (text_macro& macro : defines_.all) {
    define_if_pending(*macro.name);
    define(macro);  // A second definition must agree with the first.
  }
  return finish();
}

result<const ctype&> parser::read_type_name() {
  is_query_ = true;
  const token start = current_;
  const ctype& type = type_name();
  require_usable(start, type);
  MORTISE_TRY(finish());
  return type;
}

result<constant> parser::read_expansion(bool& needs_parentheses) {
  is_expansion_ = true;
  return read_constant(&needs_parentheses);
}

result<constant> parser::read_constant(bool* needs_parentheses) {
  is_query_ = true;
  const token start = current_;
  const operand first = cast_expression();
  if (needs_parentheses != nullptr) *needs_parentheses = !is(token_kind::end);
  const operand whole = conditional_expression(first);
  if (!is(token_kind::end)) fail_expecting("the end of the expression");
  const constant value = to_constant(start, whole);
  MORTISE_TRY(finish());
  return value;
}

entry parser::entry_at(const token& at, declaration_kind kind, const ctype* type) const {
  entry made;
  made.kind = kind;
  made.file = at.file->name;
  made.line = at.line;
  made.type = made.declared = type;
  made.is_typedef = kind == declaration_kind::type_name;
  return made;
}

}  // namespace MORTISE_NAMESPACE::detail
