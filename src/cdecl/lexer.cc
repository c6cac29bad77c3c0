#include "src/cdecl/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/utf8.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::size_t context_shown = 100;     // bytes on each side of a caret
constexpr std::size_t longest_counted = 4096;  // past this, a column is in bytes

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

constexpr auto name_letters = [] {
  std::array<bool, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) {
    const std::size_t lower = byte | 0x20;
    table[byte] = (lower >= 'a' && lower <= 'z') || is_digit(static_cast<char>(byte)) ||
                  byte == '_' || byte == '$' || byte >= 0x80;
  }
  return table;
}();

bool is_name_letter(char letter) { return name_letters[static_cast<unsigned char>(letter)]; }

struct universal_character {
  std::size_t size;  // of its spelling; 0 if there is none
  char32_t value;
};

// `\u00f6` or `\U000000f6`, which is how gcc's preprocessor writes a letter outside ASCII.
universal_character read_universal_character(std::string_view text) {
  const std::size_t size = text.starts_with("\\u") ? 6 : text.starts_with("\\U") ? 10 : 0;
  std::uint32_t value = 0;
  const bool is_valid =
      size != 0 && size <= text.size() &&
      std::from_chars(&text[2], text.data() + size, value, 16).ptr == text.data() + size &&
      value >= 0xa0 && value <= 0x10ffff && !is_surrogate(value);
  return {is_valid ? size : 0, value};
}

void reject(token& read, const char* complaint) {
  read.kind = token_kind::invalid;
  read.complaint = complaint;
}

// What a web page or a word processor puts in place of a space, a quote or a dash.
bool has_typographic_character(std::string_view text) {
  return text.find("\xc2\xa0") != std::string_view::npos ||
         text.find("\xe2\x80") != std::string_view::npos;
}

}  // namespace

lexer::lexer(scope& names, std::string_view text, std::string_view file,
             std::vector<macro_directive>* macros)
    : names_{&names},
      macros_{macros},
      at_{text.data()},
      end_{text.data() + text.size()},
      line_start_{at_},
      file_{&names.intern(file)} {}

lexer::lexer(const lexer& other, const char* at, const token& where)
    : names_{other.names_},
      macros_{nullptr},
      at_{at},
      end_{other.end_},
      line_start_{where.line_start},
      file_{where.file},
      line_{where.line},
      is_line_fresh_{false},
      is_scout_{true} {}

lexer lexer::scout(const token& from) const { return lexer{*this, from.text.begin(), from}; }

lexer lexer::scout() const {
  return lexer{
      *this, at_, {.line = line_, .file = file_, .line_start = line_start_, .name = nullptr}};
}

bool lexer::take_line_break() noexcept {
  if (peek() != '\n' && peek() != '\r') return false;
  at_ += peek() == '\r' && peek(1) == '\n' ? 2 : 1;
  ++line_;
  line_start_ = at_;
  return true;
}

bool lexer::take_splice() noexcept {
  if (peek() != '\\') return false;
  const char* const backslash = at_++;
  while (peek() == ' ' || peek() == '\t') ++at_;
  if (take_line_break()) return true;
  at_ = backslash;
  return false;
}

void lexer::skip_line() noexcept {
  while (at_ != end_ && *at_ != '\n' && *at_ != '\r') {
    if (!take_splice()) ++at_;
  }
}

bool lexer::skip_space() noexcept {
  while (at_ != end_) {
    switch (*at_) {
      case ' ':
      case '\t':
      case '\f':
      case '\v': ++at_; break;
      case '\n':
      case '\r':
        if (is_in_directive_) return true;
        take_line_break();
        is_line_fresh_ = true;
        break;
      case '\\':
        if (!take_splice()) return true;
        break;
      case byte_order_mark[0]:  // Joined files have one at each start.
        if (!std::string_view{at_, end_}.starts_with(byte_order_mark)) return true;
        if (line_start_ == at_) line_start_ += byte_order_mark.size();
        at_ += byte_order_mark.size();
        break;
      case '/':
        if (peek(1) == '/') {
          skip_line();
        } else if (peek(1) == '*') {
          const std::size_t length = std::string_view{at_, end_}.find("*/", 2);
          if (length == std::string_view::npos) return false;
          for (const char* const last = at_ + length + 2; at_ != last;) {
            if (!take_line_break()) ++at_;
          }
        } else {
          return true;
        }
        break;
      default: return true;
    }
  }
  return true;
}

void lexer::next(token& read) {
  for (;;) {
    const bool comments_end = skip_space();
    const char* const start = at_;
    read.pack = pack_;
    read.line = line_;
    read.file = file_;
    read.line_start = line_start_;
    if (!comments_end) [[unlikely]] {
      at_ = end_;
      reject(read, "this comment never ends");
    } else if (peek() == '#' && is_line_fresh_) [[unlikely]] {
      const char* const complaint = obey_directive();
      if (complaint == nullptr) continue;
      reject(read, complaint);
    } else {
      is_line_fresh_ = false;
      scan(read);
    }
    read.text = {start, at_};
    return;
  }
}

void lexer::scan(token& read) {
  const char first = peek();
  if (is_digit(first) || (first == '.' && is_digit(peek(1)))) {
    read.kind = token_kind::number;
    scan_number();
  } else if (is_name_letter(first) || read_universal_character({at_, end_}).size != 0) {
    scan_identifier(read);
  } else if (at_ == end_ || first == '\n' || first == '\r') {
    read.kind = token_kind::end;
  } else if (first == '"' || first == '\'') {
    scan_quoted(read);
  } else if (read.kind = scan_punctuator(); read.kind == token_kind::invalid) {
    reject(read, first == '\0' ? "the text has a NUL byte; if it is UTF-16, save it as UTF-8"
                               : "this character has no meaning in C");
  }
}

void lexer::scan_identifier(token& read) {
  const char* const start = at_;
  const char* at = start;
  std::uint32_t hash = scope::first_hash;
  char all_bits = 0;
  for (; at != end_ && is_name_letter(*at); ++at) {
    hash = scope::hash_step(hash, *at);
    all_bits = static_cast<char>(all_bits | *at);
  }
  at_ = at;
  const std::string_view name{start, at};
  if ((peek() == '"' || peek() == '\'') &&
      (name == "L" || name == "u" || name == "U" || name == "u8")) {
    return scan_quoted(read);
  }
  if (peek() == '\\') [[unlikely]] {
    std::string decoded{name};
    for (universal_character next{}; at_ != end_; at_ += next.size) {
      next =
          is_name_letter(*at_) ? universal_character{1, 0} : read_universal_character({at_, end_});
      if (next.size == 0) break;
      next.size == 1 ? decoded.push_back(*at_) : append_utf8(decoded, next.value);
    }
    read.kind = token_kind::identifier;
    read.name = &names_->intern(decoded);
    return;
  }
  if ((all_bits & 0x80) != 0) [[unlikely]] {
    if (name.starts_with("\xff\xfe") || name.starts_with("\xfe\xff"))
      return reject(read, "the text is UTF-16; save it as UTF-8");
    if (has_typographic_character(name))
      return reject(read,
                    "there is a typographic space, quote or dash here; C needs the ASCII one");
  }
  read.kind = token_kind::identifier;
  read.name = &names_->intern(name, hash);
}

void lexer::scan_number() noexcept {
  for (++at_;; ++at_) {
    const char letter = peek();
    const bool is_exponent_sign =
        (letter == '+' || letter == '-') && ((at_[-1] | 0x20) == 'e' || (at_[-1] | 0x20) == 'p');
    const bool is_separator = letter == '\'' && is_name_letter(peek(1));
    if (!is_name_letter(letter) && letter != '.' && !is_exponent_sign && !is_separator) return;
  }
}

void lexer::scan_quoted(token& read) noexcept {
  const char quote = *at_++;
  read.kind = quote == '"' ? token_kind::string : token_kind::character;
  while (peek() != quote) {
    if (at_ == end_ || *at_ == '\n' || *at_ == '\r')
      return reject(read, "this quote is never closed");
    if (!take_splice()) at_ += *at_ == '\\' && end_ - at_ > 1 ? 2 : 1;
  }
  ++at_;
}

token_kind lexer::scan_punctuator() noexcept {
  const char first = *at_++;
  const auto pair = [this](char second, token_kind both, token_kind alone) {
    if (peek() != second) return alone;
    ++at_;
    return both;
  };
  const token_kind itself = punctuator(first);
  switch (first) {
    case '(':
    case ')':
    case '[':
    case ']':
    case '{':
    case '}':
    case ',':
    case ';':
    case '*':
    case '/':
    case '%':
    case '^':
    case '~':
    case '?':
    case '#': return itself;
    case '<':
      return peek() == '<' ? pair('<', token_kind::shift_left, itself)
                           : pair('=', token_kind::less_equal, itself);
    case '>':
      return peek() == '>' ? pair('>', token_kind::shift_right, itself)
                           : pair('=', token_kind::greater_equal, itself);
    case '-':
      return peek() == '-' ? pair('-', token_kind::step, itself)
                           : pair('>', token_kind::arrow, itself);
    case '+': return pair('+', token_kind::step, itself);
    case '=': return pair('=', token_kind::equal, itself);
    case '!': return pair('=', token_kind::not_equal, itself);
    case '&': return pair('&', token_kind::logical_and, itself);
    case '|': return pair('|', token_kind::logical_or, itself);
    case ':': return pair(':', token_kind::scope_operator, itself);
    case '.':
      if (peek() != '.' || peek(1) != '.') return itself;
      at_ += 2;
      return token_kind::ellipsis;
    default: return token_kind::invalid;
  }
}

std::string lexer::explain(const token& at, std::string_view message) const {
  std::string_view before{at.line_start, at.text.begin()};
  std::string_view after = std::string_view{at.text.begin(), end_}.substr(0, context_shown);
  after = after.substr(0, after.find_first_of("\r\n"));
  const auto spare_bytes =
      before.size() > longest_counted ? 0 : std::ranges::count_if(before, &is_continuation);
  const std::size_t column = before.size() - static_cast<std::size_t>(spare_bytes) + 1;
  if (before.size() > context_shown) before.remove_prefix(before.size() - context_shown);

  std::string line = concat(before, after);
  std::ranges::replace_if(
      line, [](char letter) { return letter != '\t' && static_cast<unsigned char>(letter) < ' '; },
      '?');
  std::string indent;
  for (const char letter : before) {
    if (!is_continuation(letter)) indent += letter == '\t' ? '\t' : ' ';
  }
  return concat(at.file->name, ':', at.line, ':', column, ": ", message, "\n  ", line, "\n  ",
                indent, '^');
}

}  // namespace MORTISE_NAMESPACE::detail
