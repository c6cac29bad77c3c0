// str.format(): text with braces for values.
#include "src/script/builtins/builtin.h"
#include "src/script/builtins/formatting.h"
#include "src/script/builtins/scanning.h"
#include "src/script/unicode.h"

namespace MORTISE_NAMESPACE::script {
namespace {

class brace_formatter {
 public:
  explicit brace_formatter(const invocation& call) : call_{call} {}

  result<value> run(std::string_view pattern, int depth) {
    if (depth > 1) return fail(ValueError, "Max string recursion exceeded");
    text_builder made;
    for (made.add(take_until(pattern, "{}")); !pattern.empty();
         made.add(take_until(pattern, "{}"))) {
      const char brace = std::exchange(pattern, pattern.substr(1))[0];
      if (take_if(pattern, brace)) {
        made.add(brace);
        continue;
      }
      if (brace == '}' || pattern.empty())
        return fail(ValueError, "Single '", brace, "' encountered in format string");
      MORTISE_TRY_LET(text, field(pattern, depth));
      made.add(bytes_of(text));
    }
    return made.finish();
  }

 private:
  result<value> field(std::string_view& pattern, int depth) {
    const char* const start = pattern.data();
    for (take_until(pattern, "{}:!["); take_if(pattern, '['); take_until(pattern, "{}:!["))
      take_until(pattern, "]");
    const std::string_view path{start, pattern.begin()};
    const char32_t conversion =
        take_if(pattern, '!') && !pattern.empty() ? take_character(pattern) : 0;
    std::optional<std::string_view> specification = "";
    if (!take_if(pattern, '}'))
      specification = take_if(pattern, ':') ? take_enclosed(pattern, '{', '}') : std::nullopt;
    if (!specification) return fail(ValueError, "expected '}' to end a field of the format string");

    MORTISE_TRY_LET(found, follow(path));
    if (conversion != 0 && conversion != 'r' && conversion != 's' && conversion != 'a')
      return fail(ValueError, "Unknown conversion specifier");
    MORTISE_TRY_LET(shown,
                    conversion != 0 ? converted(found, static_cast<char>(conversion)) : found);
    if (specification->find('{') == nowhere) return format_value(shown, *specification);
    MORTISE_TRY_LET(expanded, run(*specification, depth + 1));
    return format_value(shown, bytes_of(expanded));
  }

  // An integer if it is all digits, and else text.
  static result<value> key_for(std::string_view word) {
    std::string_view rest = word;
    MORTISE_TRY_LET(number, take_count(rest));
    return number && rest.empty() ? result<value>{*number} : make_text(word);
  }

  result<value> argument(std::string_view word) {
    MORTISE_TRY_LET(key, word.empty() ? result<value>{next_++} : key_for(word));
    if (is_text(key)) {
      const auto names = call_.arguments.names;
      const auto found = std::ranges::find(names, word, &bytes_of);
      if (found == names.end()) return missing_key(call_.in, key);
      return call_.arguments.keywords()[static_cast<std::size_t>(found - names.begin())];
    }
    is_numbered_ |= !word.empty();
    if (is_numbered_ && next_ != 0)
      return fail(ValueError,
                  "cannot mix automatic field numbering and manual field specification");
    if (const std::size_t index = words_of(key).payload; index < call_.rest.size())
      return call_.rest[index];
    return fail(IndexError, "Replacement index ", words_of(key).payload,
                " out of range for positional args tuple");
  }

  result<value> follow(std::string_view path) {
    result<value> found = argument(take_until(path, ".["));
    while (found && !path.empty()) {
      const bool is_attribute = take_if(path, '.');
      const bool is_item = !is_attribute && take_if(path, '[');
      const std::string_view word = take_until(path, is_item ? "]" : ".[");
      if (word.empty() || (!is_attribute && (!is_item || !take_if(path, ']'))))
        return fail(ValueError, "a field of the format string has a malformed name");
      MORTISE_TRY_LET(key, is_item ? key_for(word) : make_text(word));
      found = is_item ? get_item(call_.in, *found, key) : get_attribute(call_.in, *found, key);
    }
    return found;
  }

  const invocation& call_;
  std::size_t next_ = 0;
  bool is_numbered_ = false;
};

}  // namespace

result<value> converted(const value& given, char letter) {
  if (letter == 's' && is_text(given)) return given;
  MORTISE_TRY_LET(text, letter == 's'   ? str(given)
                        : letter == 'r' ? repr(given)
                                        : ascii_repr(given));
  return make_text(text);
}

result<value> format_method(const invocation& call) {
  return brace_formatter{call}.run(bytes_of(call.self), 0);
}

}  // namespace MORTISE_NAMESPACE::script
