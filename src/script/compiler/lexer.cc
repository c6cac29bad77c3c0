#include "src/script/compiler/lexer.h"

#include <algorithm>

#include <mortise/script/compile.h>

#include "src/script/numerals.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {
namespace {

constexpr std::size_t most_indents = 100;  // as in CPython

constexpr std::string_view reserved_words[] = {
    "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
    "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
    "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
    "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"};

// Each before any that it starts with.
constexpr std::string_view long_symbols[] = {"**=", "//=", ">>=", "<<=", "...", "**", "//", ">>",
                                             "<<",  "<=",  ">=",  "==",  "!=",  "->", ":=", "+=",
                                             "-=",  "*=",  "/=",  "%=",  "&=",  "|=", "^=", "@="};

bool is_digit(char letter) { return digit_value(letter) < 10; }

bool is_in_word(char letter) {
  return digit_value(letter) < 36 || letter == '_' || static_cast<unsigned char>(letter) >= 0x80;
}

std::string described(char32_t character) {
  char number[16];
  std::snprintf(number, sizeof number, "U+%04X", unsigned{character});
  std::string inspected;
  mortise::detail::append_utf8(inspected, character);
  return is_printable(character) ? concat("character '", inspected, "' (", number, ')')
                                 : concat("non-printable character ", number);
}

}  // namespace

std::vector<token> lexer::run() && {
  start_line();
  for (skip_blanks(); !rest_.empty(); skip_blanks()) {
    if (tokens_.size() >= max_source_tokens) {
      fail_at(here(), concat("the source has more than ", max_source_tokens, " tokens"));
    } else if (peek() != '\n') {
      scan_token();
    } else {
      add(token_kind::newline, here());
      take(1);
      start_line();
    }
  }
  if (!brackets_.empty())
    fail_at_end(brackets_.back().where, concat('\'', brackets_.back().text, "' was never closed"));
  const position last = tokens_.empty() ? position{} : tokens_.back().where;
  for (; indents_.size() > 1; indents_.pop_back()) add(token_kind::dedent, last);
  add(token_kind::end, last);
  return std::move(tokens_);
}

std::string_view lexer::take(std::size_t size) noexcept {
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(taken.size());
  if (taken.ends_with('\n')) {
    ++line_;
    line_start_ = rest_.data();
  }
  return taken;
}

void lexer::add(token_kind kind, position where, std::string_view text, value constant) {
  tokens_.push_back({kind, where, text, std::move(constant)});
}

void lexer::fail_at(position where, std::string_view message, exception_class kind) {
  source_.report(where, message, kind);
  rest_.remove_prefix(rest_.size());
}

void lexer::fail_at_end(position where, std::string_view message) {
  source_.ends_early |= !source_.has_failed();
  fail_at(where, message);
}

// And comments, and the ends of lines that go on.
void lexer::skip_blanks() {
  for (;;) {
    take(rest_.find_first_not_of(" \t\f"));
    if (peek() == '#') take(rest_.find('\n'));
    if (peek() == '\\') {
      if (peek(1) != '\n')
        return fail_at(here(), "unexpected character after line continuation character");
      if (rest_.size() == 2) return fail_at_end(here(), "unexpected EOF while parsing");
      take(2);
    } else if (peek() == '\n' && !brackets_.empty()) {
      take(1);
    } else {
      return;
    }
  }
}

void lexer::start_line() {
  while (!rest_.empty()) {
    indentation found;
    for (const char blank : take(rest_.find_first_not_of(" \t\f"))) {
      found = blank == '\f' ? indentation{}
                            : indentation{blank == '\t' ? (found.wide | 7) + 1 : found.wide + 1,
                                          found.narrow + 1};
    }
    if (rest_.starts_with("\\\n")) source_.refuse(here(), "a line with nothing but a backslash");
    if (peek() != '#' && peek() != '\n') return indent_to(found);
    take(rest_.find('\n') + 1);
  }
}

void lexer::indent_to(indentation found) {
  if (found.wide > indents_.back().wide && found.narrow > indents_.back().narrow) {
    if (indents_.size() == most_indents)
      return fail_at(here(), "too many levels of indentation", IndentationError);
    indents_.push_back(found);
    return add(token_kind::indent, here());
  }
  const bool is_deeper = found.wide > indents_.back().wide;
  for (; found.wide < indents_.back().wide; indents_.pop_back()) add(token_kind::dedent, here());
  if (!is_deeper && found.wide != indents_.back().wide) {
    fail_at(here(), "unindent does not match any outer indentation level", IndentationError);
  } else if (is_deeper || found.narrow != indents_.back().narrow) {
    fail_at(here(), "inconsistent use of tabs and spaces in indentation", TabError);
  }
}

void lexer::scan_token() {
  if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) return scan_number();
  if (is_in_word(peek())) return scan_word();
  if (!scan_string({}, here())) scan_symbol();
}

void lexer::scan_word() {
  const position start = here();
  const std::string_view word =
      take(static_cast<std::size_t>(std::ranges::find_if_not(rest_, &is_in_word) - rest_.begin()));
  if (scan_string(word, start)) return;
  for (std::string_view left = word; !left.empty();) {
    const position at{line_, start.column + static_cast<std::int32_t>(word.size() - left.size())};
    const bool is_first = left.size() == word.size();
    const char32_t character = take_character(left);
    if (character < 0x80) continue;
    if (!has_any(character, is_first ? starts_name : continues_name))
      return fail_at(at, concat("invalid ", described(character)));
    if (!has_any(character, normal_in_name))
      source_.refuse(
          at, concat("a name with the ", described(character), ", which Python may normalise,"));
  }
  add(std::ranges::binary_search(reserved_words, word) ? token_kind::symbol : token_kind::name,
      start, word);
}

void lexer::scan_number() {
  const position start = here();
  const bool has_base =
      peek() == '0' && std::string_view{"xXoObB"}.find(peek(1)) != std::string_view::npos;
  std::size_t size = has_base ? 2 : 0;
  const auto skip_digits = [&](int base) {
    while (digit_value(peek(size)) < base || peek(size) == '_') ++size;
  };
  skip_digits(has_base && (peek(1) | 0x20) == 'x' ? 16 : 10);
  const std::size_t whole_size = size;
  if (!has_base && peek(size) == '.') {
    ++size;
    skip_digits(10);
  }
  if (const std::size_t signs = peek(size + 1) == '+' || peek(size + 1) == '-';
      !has_base && (peek(size) | 0x20) == 'e' && is_digit(peek(size + 1 + signs))) {
    size += 1 + signs;
    skip_digits(10);
  }
  const std::string_view text = take(size);
  if ((peek() | 0x20) == 'j') source_.refuse(start, "a complex number");
  constexpr std::string_view may_follow[] = {"and", "else", "for", "if", "in", "is", "not", "or"};
  const bool ends_well = !is_in_word(peek()) || std::ranges::any_of(may_follow, [this](auto word) {
    return rest_.starts_with(word);
  });
  if (const auto real = ends_well && size != whole_size ? read_real(text) : std::nullopt)
    return add(token_kind::real, start, text, *real);
  if (const auto integer = ends_well ? read_integer(text, 0) : std::nullopt)
    return add(token_kind::integer, start, text, make_integer(*integer).value_or({}));
  fail_at(start, ends_well && read_integer(text, 10)
                     ? "leading zeros in decimal integer literals are not permitted; use an 0o "
                       "prefix for octal integers"
                     : "invalid number");
}

void lexer::scan_symbol() {
  constexpr std::string_view openers = "([{";
  constexpr std::string_view closers = ")]}";
  const position start = here();
  const auto* const longer = std::ranges::find_if(
      long_symbols, [this](std::string_view each) { return rest_.starts_with(each); });
  const std::string_view symbol = take(longer != std::end(long_symbols) ? longer->size() : 1);
  if (const auto letter = static_cast<char32_t>(symbol[0]); !is_printable(letter))
    return fail_at(start, concat("invalid ", described(letter)));
  if (openers.find(symbol) != std::string_view::npos) open_bracket(start, symbol);
  if (const std::size_t which = closers.find(symbol); which != std::string_view::npos) {
    if (brackets_.empty()) return fail_at(start, concat("unmatched '", symbol, '\''));
    if (brackets_.back().text[0] != openers[which])
      return fail_at(
          start, concat("closing parenthesis '", symbol, "' does not match opening parenthesis '",
                        brackets_.back().text, '\''));
    brackets_.pop_back();
  }
  add(token_kind::symbol, start, symbol);
}

void lexer::open_bracket(position where, std::string_view bracket) {
  if (brackets_.size() == max_source_nesting)
    return fail_at(where, concat("too many nested parentheses; the limit is ", max_source_nesting));
  brackets_.push_back({token_kind::symbol, where, bracket});
}

}  // namespace MORTISE_NAMESPACE::script
