// The parser's tokens and failures, and how it goes on after one in a header.
#include "src/cdecl/parser.h"

namespace mortise::detail {
namespace {

constexpr std::size_t longest_quoted_token = 40;

bool opens(token_kind kind) {
  return kind == punctuator('(') || kind == punctuator('[') || kind == punctuator('{');
}
bool closes(token_kind kind) {
  return kind == punctuator(')') || kind == punctuator(']') || kind == punctuator('}');
}

keyword word_of(const token& read) {
  return read.kind == token_kind::identifier ? read.name->word : keyword::none;
}

}  // namespace

parser::parser(scope& names, std::string_view text, std::string_view file,
               std::vector<macro_directive>* macros)
    : names_{names},
      lexer_{names, text, file, macros},
      arithmetic_{names},
      is_header_{macros != nullptr} {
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
  while (!is(token_kind::end)) {
    const token start = current_;
    external_declaration();
    if (failure_ && is_header_ && !is_fatal_) set_aside_from(start);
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

// A typedef still names a type, an incomplete one, so that pointers to it can be used.
entry parser::set_aside_entry(const token& at, std::string_view reason, bool is_typedef) {
  entry made = entry_at(at, declaration_kind::set_aside, nullptr);
  made.reason = reason;
  made.is_typedef = is_typedef;
  if (is_typedef) {
    ctype& stand_in = declare_tagged(*names_.home, type_kind::struct_type, {}, names_.machine);
    name_nameless(stand_in, at.name->name);
    names_.unusable_types[&stand_in] = reason;
    made.declared = &stand_in;
  }
  return made;
}

void parser::set_aside_tag(symbol& tag, std::string_view reason) {
  if (tag.tag->kind == declaration_kind::set_aside || tag.tag->declared->is_complete()) return;
  entry made = *tag.tag;
  made.kind = declaration_kind::set_aside;
  made.type = nullptr;
  made.reason = names_.unusable_types[made.declared] = reason;
  names_.bind(tag, tag.tag, made);
}

// Given the token before a skipped brace, so that a type defined there is not just unknown.
void parser::set_aside_unread_tag(keyword introducer, const token& name, std::string_view reason) {
  if (introducer == keyword::none) return;
  if (name.kind != token_kind::identifier || word_of(name) != keyword::none) return;
  if (name.name->tag == nullptr) tag_entry(name, kind_introduced_by(introducer));
  set_aside_tag(*name.name, reason);
}

// Finds the end of a declaration that did not parse, and gives its reason to the names that it
// seems to declare: those outside brackets or after "(*", its enumerators, and its open tags.
void parser::set_aside_from(const token& start) {
  const std::string_view reason = names_.home->copy(failure_->message());
  const bool is_conflict = failure_->code() == errc::conflict;
  failure_.reset();
  for (symbol* tag : std::exchange(open_tags_, {})) set_aside_tag(*tag, reason);

  lexer scout = lexer_.scout(start);
  std::vector<token_kind> open;
  token read;
  token before;
  token earlier;
  keyword introducer = keyword::none;  // the latest struct, union or enum
  bool is_typedef = false;
  bool has_tag_keyword = false;  // since the last brace, so that the next opens no function body
  std::size_t enum_depth = 0;
  bool expects_enum = false;
  bool is_body = false;
  for (scout.next(read); read.kind != token_kind::end;
       earlier = before, before = read, scout.next(read)) {
    const keyword meaning = word_of(read);
    const bool follows_tag_keyword =
        word_of(before) >= keyword::struct_word && word_of(before) <= keyword::enum_word;
    is_typedef |= meaning == keyword::typedef_word;
    expects_enum |= meaning == keyword::enum_word;
    if (meaning >= keyword::struct_word && meaning <= keyword::enum_word) {
      introducer = meaning;
      has_tag_keyword |= open.empty();
    }
    if (read.kind == punctuator(';')) expects_enum = false;
    if (read.kind == punctuator(';') && open.empty()) break;
    if (opens(read.kind)) {
      const bool may_follow_tag = word_of(earlier) == introducer || closes(earlier.kind);
      if (read.kind == punctuator('{') && !is_body && may_follow_tag)
        set_aside_unread_tag(introducer, before, reason);
      // A parameter list follows a declarator's name; an attribute's brackets follow a keyword.
      const bool is_parameter_list =
          read.kind == punctuator('(') && word_of(before) == keyword::none;
      if (open.empty() && is_parameter_list) has_tag_keyword = false;
      if (open.empty() && read.kind == punctuator('{'))
        is_body = !has_tag_keyword && before.kind != punctuator('=');
      open.push_back(read.kind);
      if (read.kind == punctuator('{') && std::exchange(expects_enum, false))
        enum_depth = open.size();
    } else if (closes(read.kind)) {
      if (open.size() == enum_depth) enum_depth = 0;
      if (!open.empty()) open.pop_back();
      if (open.empty() && is_body) break;
    } else if (read.kind == token_kind::identifier && meaning == keyword::none &&
               !follows_tag_keyword && !is_body) {
      const bool is_enumerator = enum_depth != 0 && open.size() == enum_depth &&
                                 (before.kind == punctuator('{') || before.kind == punctuator(','));
      const bool is_declared =
          open.empty() ||
          (open.size() == 1 && before.kind == punctuator('*') && earlier.kind == punctuator('('));
      const bool is_free =
          read.name->ordinary == nullptr || (is_conflict && read.text.data() == conflict_at_);
      if ((is_enumerator || is_declared) && is_free) {
        entry made = set_aside_entry(read, reason, is_typedef && !is_enumerator);
        made.is_guess = !is_conflict;
        names_.bind(*read.name, read.name->ordinary, made);
      }
    }
  }

  current_ = failed_at_;
  steps_.clear();
  parameter_types_.clear();
  members_.clear();
  while (!is(token_kind::end) && current_.text.data() <= read.text.data()) {
    if (is(token_kind::invalid) && current_.text.starts_with('#')) return fail_expecting({});
    advance();
  }
}

}  // namespace mortise::detail
