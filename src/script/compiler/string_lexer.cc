// Strings, bytes and f-strings.
#include "src/script/compiler/lexer.h"
#include "src/script/numerals.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {
namespace {

constexpr int deepest_field = 3;  // in specifications, as in CPython

}  // namespace

// False, with nothing taken, unless a string starts here with that prefix.
bool lexer::scan_string(std::string_view prefix, position start) {
  if ((peek() != '"' && peek() != '\'') || prefix.size() > 2) return false;
  std::string letters;
  for (const char letter : prefix) letters += static_cast<char>(letter | 0x20);
  if (!letters.empty() && !is_among(" r u b f t br rb fr rf tr rt ", letters)) return false;
  const auto has = [&](char letter) { return letters.find(letter) != std::string::npos; };
  if (has('t')) source_.refuse(start, "a t-string");
  const quoting form{take(peek(1) == peek() && peek(2) == peek() ? 3 : 1), has('r'), has('b'),
                     has('f'), start};
  if (form.is_formatted) {
    scan_format(form, 0);
  } else {
    const std::string contents = scan_characters(form, false);
    add(token_kind::string, start, {}, form.is_bytes ? value::bytes(contents) : value{contents});
  }
  take(form.quote.size());
  return true;
}

// Up to the closing quote, or a brace that starts or ends a field.
std::string lexer::scan_characters(const quoting& form, bool is_specification) {
  std::string found;
  while (!rest_.starts_with(form.quote)) {
    const char next = peek();
    if (rest_.empty()) {
      fail_at_end(form.start, "unterminated string literal");
      break;
    }
    if (form.is_formatted && (next == '{' || next == '}')) {
      if (is_specification || (next == '{' && peek(1) != '{')) break;
      if (peek(1) != next) fail_at(here(), "f-string: single '}' is not allowed");
      found += take(2).substr(0, 1);
    } else if (next == '\n' && form.quote.size() == 1) {
      fail_at(form.start, "unterminated string literal");
    } else if (form.is_bytes && static_cast<unsigned char>(next) >= 0x80) {
      fail_at(here(), "bytes can only contain ASCII literal characters");
    } else if (next == '\\') {
      scan_escape(form, found);
    } else {
      found += take(1);
    }
  }
  return found;
}

void lexer::scan_escape(const quoting& form, std::string& to) {
  constexpr std::string_view letters = "\\'\"abfnrtv";
  constexpr std::string_view meanings = "\\'\"\a\b\f\n\r\t\v";
  const position start = here();
  take(1);
  const char mark = peek();
  if (form.is_raw) {
    to += '\\';
    if (mark == '\\' || mark == '\n' || mark == form.quote[0]) to += take(1);
    return;
  }
  if (const std::size_t which = letters.find(mark);
      which != std::string_view::npos || mark == '\n') {
    if (mark != '\n') to += meanings[which];
    take(1);
    return;
  }
  if (mark == 'N' && !form.is_bytes) source_.refuse(start, "a \\N{...} escape");
  const bool is_octal = digit_value(mark) < 8;
  const int most = is_octal        ? 3
                   : mark == 'x'   ? 2
                   : form.is_bytes ? 0
                   : mark == 'u'   ? 4
                   : mark == 'U'   ? 8
                                   : 0;
  if (most == 0) {
    to += '\\';
    return;
  }
  if (!is_octal) take(1);
  const int base = is_octal ? 8 : 16;
  std::int64_t number = 0;
  int digits = 0;
  for (; digits < most && digit_value(peek()) < base; ++digits)
    number = number * base + digit_value(take(1)[0]);
  if (!is_octal && digits < most)
    return fail_at(start, concat("the \\", mark, " escape needs ", most, " hexadecimal digits"));
  if (number > 0x10ffff) return fail_at(start, "illegal Unicode character");
  if (form.is_bytes) {
    to += static_cast<char>(number);
  } else {
    mortise::detail::append_utf8(to, static_cast<char32_t>(number));
  }
}

// A whole f-string at depth 0, or else a specification.
void lexer::scan_format(const quoting& form, int depth) {
  add(depth == 0 ? token_kind::format_start : token_kind::specification_start, form.start);
  for (;;) {
    const position start = here();
    if (const std::string text = scan_characters(form, depth != 0); !text.empty())
      add(token_kind::format_text, start, {}, text);
    if (peek() != '{') break;
    scan_field(form, depth + 1);
  }
  add(token_kind::format_end, here());
}

void lexer::scan_field(const quoting& form, int depth) {
  if (depth > deepest_field) return fail_at(here(), "f-string: expressions nested too deeply");
  if (!source_.can_nest(here())) return fail_at(here(), {});
  const position start = here();
  add(token_kind::field_start, start);
  const std::size_t outer_brackets = brackets_.size();
  open_bracket(start, take(1));
  const char* const expression = rest_.data();
  const auto is_at_end = [&] {
    const bool is_operator = peek(1) == '=' && (peek() == '!' || peek() == '=');
    return brackets_.size() == outer_brackets + 1 && !is_operator &&
           std::string_view{"}:!="}.find(peek()) != std::string_view::npos;
  };
  for (skip_blanks(); !rest_.empty() && !is_at_end(); skip_blanks()) scan_token();
  if (peek() == '=') {
    take(1);
    skip_blanks();
    const std::string_view inspected{expression, rest_.begin()};
    if (inspected.find('#') != std::string_view::npos &&
        inspected.find('\n') != std::string_view::npos)
      source_.refuse(start, "a comment in a field with '='");
    add(token_kind::field_echo, start, {}, inspected);
  }
  if (peek() == '!') {
    if (std::string_view{"sra"}.find(peek(1)) == std::string_view::npos)
      return fail_at(here(), "f-string: invalid conversion character: expected 's', 'r', or 'a'");
    add(token_kind::field_conversion, start, take(2).substr(1));
    skip_blanks();
  }
  if (peek() == ':') {
    take(1);
    scan_format(form, depth);
  }
  if (rest_.empty()) return;
  if (peek() != '}') return fail_at(here(), "f-string: expecting '}'");
  add(token_kind::field_end, here(), take(1));
  brackets_.pop_back();
}

}  // namespace MORTISE_NAMESPACE::script
