// How the parser goes on after a failure in a header.
#include "src/cdecl/parser.h"

namespace MORTISE_NAMESPACE::detail {

// A typedef still names a type, an incomplete one, so that pointers to it can be used.
entry parser::set_aside_entry(const token& at, std::string_view reason, bool is_typedef) {
  entry made = entry_at(at, declaration_kind::set_aside, nullptr);
  made.reason = reason;
  made.is_typedef = is_typedef;
  if (is_typedef) {
    ctype& stand_in =
        declare_tagged(*names_.type_arena, type_kind::struct_type, {}, names_.machine);
    name_untagged_type(stand_in, at.name->name);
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
  const std::string_view reason = names_.type_arena->copy(failure_->message());
  const bool is_conflict = failure_->code() == errc::conflict;
  has_skipped_bad_syntax_ |= failure_->code() == errc::syntax_error;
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
  parameter_traits_.clear();
  members_.clear();
  while (!is(token_kind::end) && current_.text.data() <= read.text.data()) {
    if (is(token_kind::invalid) && current_.text.starts_with('#')) return fail_expecting({});
    advance();
  }
}

}  // namespace MORTISE_NAMESPACE::detail
