// The parameters of a built-in function, and the arguments of one call.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include "src/script/common.h"

namespace MORTISE_NAMESPACE::script {

// Written as in a `def`, with spaces for commas and `?` for a default: "iterable / * key?".
struct signature {
  static constexpr std::size_t most = 7;

  consteval signature(const char* written) {
    bool is_keyword_only = false;
    for (std::string_view rest = written; !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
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

result<int128> to_integer(const value& given);

struct invocation {
  bool has(std::size_t index) const noexcept { return given[index] != nullptr; }
  // None if it was left out.
  const value& operator[](std::size_t index) const noexcept {
    static constinit const value none;
    return has(index) ? *given[index] : none;
  }

  result<int128> integer(std::size_t index, int128 otherwise = 0) const {
    return has(index) ? to_integer(*given[index]) : otherwise;
  }
  // An integer that fits a C ssize_t, as CPython wants its counts.
  result<std::int64_t> count(std::size_t index, std::int64_t otherwise = 0) const;
  result<std::string_view> text(std::size_t index, std::string_view otherwise = {}) const;

  runtime& in;
  const value& self;  // of a method
  std::string_view name;
  const call_arguments& arguments;
  std::span<const value> rest{};
  const value* given[signature::most]{};
};

struct builtin {
  result<value> call(runtime& in, const value& self, const call_arguments& arguments) const;

  std::string_view name;
  signature parameters;
  result<value> (*run)(const invocation& call);
};

// A native function, which gives `self` to the builtin.
value make_native(const builtin& wrapped, value self = {});

}  // namespace MORTISE_NAMESPACE::script
