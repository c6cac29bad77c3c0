// The parameters of a function of a Python-like VM.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE {

// Written as in a `def`, with spaces for commas and `?` for a default: "iterable / * key?".
struct parameter_list {
  static constexpr std::size_t most = 7;

  consteval parameter_list(const char* written) {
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

  std::string_view names[most]{};
  std::uint8_t count = 0;
  std::uint8_t required = 0;
  std::uint8_t nameless = 0;
  std::uint8_t positional = 0;
  bool takes_rest = false;
  bool takes_any_names = false;  // in place of any named parameters
};

}  // namespace MORTISE_NAMESPACE
