// The parameters of a function of a Python-like VM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include <mortise/base/messages.h>

namespace MORTISE_NAMESPACE {

// Written as in a `def`, with spaces for commas and `?` for a default: "iterable / * key?".
struct python_parameters {
  static constexpr std::size_t most = 7;

  consteval python_parameters(const char* written) {
    bool is_keyword_only = false;
    for (std::string_view rest = written; !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(' '));
      rest.remove_prefix(word.size() + (word.size() < rest.size() ? 1 : 0));
      if (word == "/") {
        nameless = count;
      } else if (word.starts_with('*')) {
        is_keyword_only = true;
        (word.starts_with("**") ? takes_any_names : takes_rest) = word.size() > 1;
      } else {
        if (!word.ends_with('?')) ++required;
        if (!is_keyword_only) ++positional;
        names[count++] = word.substr(0, word.find('?'));
      }
    }
  }

  // Points each element of `given` at its parameter's argument, or leaves it null. The last `named`
  // arguments have the keywords `keyword_at(0)` and so on. Returns the arguments for `*rest`.
  template <class Value, class KeywordAt>
  MORTISE_ALWAYS_INLINE result<std::span<const Value>> bind(std::string_view callee,
                                                            std::span<const Value> arguments,
                                                            std::size_t named, KeywordAt keyword_at,
                                                            const Value* (&given)[most]) const {
    const std::size_t unnamed = arguments.size() - named;
    const std::size_t taken = unnamed < positional ? unnamed : positional;
    if (taken != unnamed && !takes_rest) {
      return refusal(callee, "() takes at most ",
                     detail::counted(positional, "positional argument"), " (", unnamed, " given)");
    }
    for (std::size_t index = 0; index < taken; ++index) given[index] = &arguments[index];
    for (std::size_t index = 0; index < named && !takes_any_names; ++index) {
      const std::string_view keyword = keyword_at(index);
      std::size_t place = nameless;
      while (place < count && names[place] != keyword) ++place;
      if (place == count)
        return refusal(callee, "() got an unexpected keyword argument '", keyword, '\'');
      if (std::exchange(given[place], &arguments[unnamed + index]) != nullptr)
        return refusal(callee, "() got multiple values for argument '", keyword, '\'');
    }
    for (std::size_t index = taken; index < required; ++index) {
      if (given[index] == nullptr)
        return refusal(callee, "() missing required argument '", names[index], '\'');
    }
    return arguments.subspan(taken, unnamed - taken);
  }

  static error refusal(const auto&... parts) {
    return detail::fail(errc::argument_count, parts...);
  }

  std::string_view names[most]{};
  std::uint8_t count = 0;
  std::uint8_t required = 0;
  std::uint8_t nameless = 0;
  std::uint8_t positional = 0;
  bool takes_rest = false;
  bool takes_any_names = false;  // in place of any named parameters
};

}  // namespace MORTISE_NAMESPACE
