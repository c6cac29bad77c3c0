// The lines that start with #. We are no preprocessor: these are the few that one leaves behind.
#include <algorithm>
#include <charconv>

#include "src/cdecl/lexer.h"
#include "src/cdecl/literals.h"

namespace MORTISE_NAMESPACE::detail {

const char* lexer::obey_directive() {
  const char* const needs_preprocessor =
      "this directive needs the preprocessor; put the text in a header, and import that";
  ++at_;
  is_line_fresh_ = false;
  is_in_directive_ = true;
  const char* complaint = nullptr;
  token word;
  next(word);
  if (is_scout_ || word.kind == token_kind::end || word.text == "ident") {
    // Nothing to do.
  } else if (word.kind == token_kind::number || word.text == "line") {
    complaint = obey_line_marker(word);
  } else if (word.text == "pragma") {
    complaint = obey_pragma();
  } else if (word.text == "define" && reads_defines_) {
    token name;
    next(name);
    const char* const body = at_;
    if (name.kind != token_kind::identifier || peek() == '(') complaint = needs_preprocessor;
    for (word = name; word.kind != token_kind::end;) next(word);
    if (macros_ != nullptr && complaint == nullptr)
      macros_->push_back({name.name, name, {body, at_}, false, false});
  } else if (macros_ != nullptr && !reads_defines_ &&
             (word.text == "define" || word.text == "undef")) {
    token name;
    next(name);
    const char* const body = at_;
    const bool has_parameters = peek() == '(';
    skip_line();
    if (name.kind == token_kind::identifier)
      macros_->push_back({name.name, name, {body, at_}, word.text == "undef", has_parameters});
  } else {
    complaint = needs_preprocessor;
  }
  // Token by token, since a comment can carry a directive over several lines.
  while (word.kind != token_kind::end) next(word);
  is_in_directive_ = false;
  return complaint;
}

// # 12 "file" flags...
const char* lexer::obey_line_marker(token& word) {
  if (word.kind != token_kind::number) next(word);
  std::uint32_t number = 0;
  if (std::from_chars(word.text.begin(), word.text.end(), number).ptr != word.text.end() ||
      word.text.empty()) {
    return "a line marker needs a number";
  }
  next(word);
  if (word.kind == token_kind::string) {
    string_literal name;
    if (append_literal(word.text, name) == nullptr) file_ = &names_->intern(name.bytes);
  }
  line_ = number - 1;
  return nullptr;
}

const char* lexer::obey_pragma() {
  token word;
  next(word);
  if (word.text == "pack") return obey_pack();
  if (word.text == "weak") {
    next(word);
    if (word.kind == token_kind::identifier) word.name->is_weak = true;
    return nullptr;
  }
  const bool changes_meaning = word.text == "scalar_storage_order" || word.text == "ms_struct" ||
                               word.text == "redefine_extname";
  return changes_meaning ? "this #pragma changes layouts or symbols, and is not supported; use the "
                           "attribute or an asm label"
                         : nullptr;
}

// #pragma pack(), (n), (push[, label][, n]) or (pop[, label][, n])
const char* lexer::obey_pack() {
  const char* const malformed =
      "#pragma pack takes (n), (), (push, n) or (pop), where n is 1, 2, 4, 8 or 16";
  token word;
  next(word);
  if (word.kind != punctuator('(')) return malformed;
  std::string_view action;
  const symbol* label = nullptr;
  int size = -1;
  for (next(word); word.kind != punctuator(')'); next(word)) {
    if (word.kind == token_kind::number && size < 0) {
      const result<number_literal> number = read_number(word.text, names_->machine);
      if (!number || number->is_real || number->integer > 16 ||
          !is_valid_alignment(number->integer))
        return malformed;
      size = static_cast<int>(number->integer);
    } else if (word.kind == token_kind::identifier && label == nullptr) {
      if (action.empty()) {
        action = word.text;
      } else {
        label = word.name;
      }
    } else if (word.kind != punctuator(',')) {
      return malformed;
    }
  }
  if (action == "push") {
    packs_.push_back({label, pack_});
  } else if (action == "pop") {
    // As in GCC, a label that was never pushed pops one entry, and an empty stack none.
    const auto found = std::find_if(
        packs_.rbegin(), packs_.rend(),
        [label](const pushed_pack& pushed) { return label == nullptr || pushed.label == label; });
    if (found != packs_.rend()) packs_.erase(found.base(), packs_.end());
    if (!packs_.empty()) {
      pack_ = packs_.back().pack;
      packs_.pop_back();
    }
  } else if (action.empty()) {
    size = std::max(size, 0);
  } else if (action != "show") {
    return malformed;
  }
  if (size >= 0) pack_ = static_cast<std::uint8_t>(size);
  return nullptr;
}

}  // namespace MORTISE_NAMESPACE::detail
