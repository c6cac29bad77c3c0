// Moves each `#define NAME INTEGER` in ffi.cdef()'s text to its start, as an enumerator.
#include <mortise/base/impl/memory.h>

#include "src/script/ffi/ffi.h"
#include "src/script/numerals.h"

namespace MORTISE_NAMESPACE::script {
namespace {

std::string_view take_word(std::string_view& line, std::string_view letters) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const std::string_view word = line.substr(0, line.find_first_not_of(letters));
  line.remove_prefix(word.size());
  return word;
}

// Takes such a directive from the start of `line`. Any other gives nothing.
std::string take_define(std::string_view& line) {
  constexpr std::string_view letters =
      "-_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string_view rest = line;
  if (take_word(rest, "#") != "#" || take_word(rest, letters) != "define") return {};
  const std::string_view name = take_word(rest, letters);
  const std::string_view number = take_word(rest, letters);
  take_word(rest, {});
  const std::string_view digits = number.substr(number.starts_with('-'));
  if (digits.empty() || digit_value(digits[0]) > 9 || digits.find('-') != std::string_view::npos ||
      !(rest.empty() || rest.starts_with("//") || rest.starts_with("/*")))
    return {};
  line = rest;
  return concat("enum { ", name, " = ", number, " };");
}

// Whether a comment is open after this line.
bool ends_in_comment(std::string_view line, bool is_in_comment) {
  for (char quote = 0; !line.empty(); line.remove_prefix(1)) {
    if (quote != 0) {
      if (line[0] == quote) quote = 0;
      if (line[0] == '\\' && line.size() > 1) line.remove_prefix(1);
    } else if (line.starts_with(is_in_comment ? "*/" : "/*")) {
      is_in_comment = !is_in_comment;
      line.remove_prefix(1);
    } else if (!is_in_comment && line.starts_with("//")) {
      break;
    } else if (!is_in_comment && line[0] == '"') {
      quote = line[0];
    }
  }
  return is_in_comment;
}

}  // namespace

result<std::string> with_defines_as_enums(std::string_view text) {
  if (text.size() > max_declaration_text || text.find("define") == std::string_view::npos)
    return std::string{};
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::string enums;
  std::string others = "#line 1\n";
  if (!c::make_room(others, text.size())) return out_of_memory();
  bool is_in_comment = false;
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
    if (const std::string moved = is_in_comment ? "" : take_define(line); !moved.empty()) {
      if (!c::make_room(enums, moved.size())) return out_of_memory();
      enums += concat("#line ", number, '\n', moved, '\n');
    }
    is_in_comment = ends_in_comment(line, is_in_comment);
    others.append(line).push_back('\n');
  }
  if (enums.empty()) return enums;
  if (!c::make_room(enums, others.size())) return out_of_memory();
  return std::move(enums.append(others));
}

}  // namespace MORTISE_NAMESPACE::script
