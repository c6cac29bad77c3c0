// Cuts a source into tokens. An f-string becomes a run of them, with its fields' own in between.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "src/script/compiler/source.h"

namespace MORTISE_NAMESPACE::script {

enum class token_kind : std::uint8_t {
  name,
  symbol,   // an operator, a bracket or a keyword
  integer,  // without its constant if it is past 2^64 - 1
  real,
  string,  // or bytes
  newline,
  indent,
  dedent,
  end,
  format_start,
  specification_start,  // in a field; it too ends with format_end
  format_text,
  format_end,
  field_start,
  field_echo,        // `=`; its constant is the text to show
  field_conversion,  // its text is the letter
  field_end,
};

struct token {
  token_kind kind;
  position where;
  std::string_view text{};
  value constant{};
};

class lexer {
 public:
  explicit lexer(source& of) noexcept : source_{of}, rest_{of.text()}, line_start_{rest_.data()} {}

  // The last is `end`.
  std::vector<token> run() &&;

 private:
  struct quoting {
    std::string_view quote;
    bool is_raw;
    bool is_bytes;
    bool is_formatted;
    position start;
  };
  // Tabs count as eight in the first and as one in the second. The two must agree.
  struct indentation {
    int wide = 0;
    int narrow = 0;
  };

  // lexer.cc
  position here() const noexcept {
    return {line_, static_cast<std::int32_t>(rest_.data() - line_start_)};
  }
  char peek(std::size_t ahead = 0) const noexcept {
    return ahead < rest_.size() ? rest_[ahead] : '\0';
  }
  std::string_view take(std::size_t size) noexcept;
  void add(token_kind kind, position where, std::string_view text = {}, value constant = {});
  void fail_at(position where, std::string_view message, exception_class kind = SyntaxError);
  void fail_at_end(position where, std::string_view message);
  void skip_blanks();
  void start_line();
  void indent_to(indentation found);
  void scan_token();
  void scan_word();
  void scan_number();
  void scan_symbol();
  void open_bracket(position where, std::string_view bracket);

  // string_lexer.cc
  bool scan_string(std::string_view prefix, position start);
  std::string scan_characters(const quoting& form, bool is_specification);
  void scan_escape(const quoting& form, std::string& to);
  void scan_format(const quoting& form, int depth);
  void scan_field(const quoting& form, int depth);

  source& source_;
  std::string_view rest_;  // empty after a fault
  const char* line_start_;
  std::int32_t line_ = 1;
  std::vector<token> tokens_;
  std::vector<token> brackets_;
  std::vector<indentation> indents_{{}};
};

}  // namespace MORTISE_NAMESPACE::script
