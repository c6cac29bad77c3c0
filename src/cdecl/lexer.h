// Turns C text into tokens, one at a time, and obeys the directives that a preprocessor leaves
// behind: line markers, #pragma, and #define.
//
// Tokens point into the text, which the caller keeps alive.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "src/cdecl/scope.h"

namespace MORTISE_NAMESPACE::detail {

// A punctuator of one character is that character.
enum class token_kind : std::uint8_t {
  end = 0,
  invalid,
  identifier,
  number,
  string,
  character,
  ellipsis,
  arrow,
  shift_left,
  shift_right,
  less_equal,
  greater_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  scope_operator,
  step,  // ++ and --, which no constant has
};

constexpr token_kind punctuator(char letter) noexcept { return static_cast<token_kind>(letter); }

constexpr bool opens(token_kind kind) {
  return kind == punctuator('(') || kind == punctuator('[') || kind == punctuator('{');
}
constexpr bool closes(token_kind kind) {
  return kind == punctuator(')') || kind == punctuator(']') || kind == punctuator('}');
}

struct token {
  token_kind kind = token_kind::end;
  std::uint8_t pack = 0;  // the #pragma pack in force
  std::uint32_t line = 1;
  std::string_view text{};
  const symbol* file = nullptr;
  const char* line_start = nullptr;
  union {
    symbol* name = nullptr;  // of an identifier
    const char* complaint;   // about an invalid token
  };
};

inline keyword word_of(const token& read) {
  return read.kind == token_kind::identifier ? read.name->word : keyword::none;
}

struct macro_directive {
  symbol* name;
  token at;
  std::string_view body;
  bool is_undef;
  bool has_parameters;
};

class lexer {
 public:
  // With `macros`, #define and #undef are collected there; without, they are invalid.
  lexer(scope& names, std::string_view text, std::string_view file,
        std::vector<macro_directive>* macros = nullptr);

  // For text that has not been preprocessed: accepts a #define without parameters.
  void allow_defines() noexcept { reads_defines_ = true; }

  void next(token& read);
  // A lexer that goes on from the start of `from`, and changes nothing when it meets a directive.
  lexer scout(const token& from) const;
  // The same, from where this one is.
  lexer scout() const;

  // "file:line:column: message", then the line with a caret under `at`.
  std::string explain(const token& at, std::string_view message) const;

 private:
  struct pushed_pack {
    const symbol* label;
    std::uint8_t pack;
  };

  lexer(const lexer& other, const char* at, const token& where);

  char peek(std::size_t ahead = 0) const noexcept {
    return static_cast<std::size_t>(end_ - at_) > ahead ? at_[ahead] : '\0';
  }
  bool take_line_break() noexcept;
  bool take_splice() noexcept;
  void skip_line() noexcept;
  // False at a comment that never ends.
  bool skip_space() noexcept;
  void scan(token& read);
  void scan_identifier(token& read);
  void scan_number() noexcept;
  void scan_quoted(token& read) noexcept;
  token_kind scan_punctuator() noexcept;

  // In directives.cc. These give a complaint, or null.
  const char* obey_directive();
  const char* obey_line_marker(token& word);
  const char* obey_pragma();
  const char* obey_pack();

  scope* names_;
  std::vector<macro_directive>* macros_;
  const char* at_;
  const char* end_;
  const char* line_start_;
  const symbol* file_;
  std::uint32_t line_ = 1;
  bool is_line_fresh_ = true;  // no token yet, so that # starts a directive
  bool is_in_directive_ = false;
  bool is_scout_ = false;
  bool reads_defines_ = false;
  std::uint8_t pack_ = 0;
  std::vector<pushed_pack> packs_;
};

}  // namespace MORTISE_NAMESPACE::detail
