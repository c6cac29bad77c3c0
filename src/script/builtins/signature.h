// The parameters of a built-in function, and the arguments of one call.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

#include <mortise/ffi/python_parameters.h>

#include "src/script/common.h"

namespace MORTISE_NAMESPACE::script {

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
  const value* given[python_parameters::most]{};
};

struct builtin {
  result<value> call(runtime& in, const value& self, const call_arguments& arguments) const;

  std::string_view name;
  python_parameters parameters;
  result<value> (*run)(const invocation& call);
};

// A native function, which gives `self` to the builtin.
value make_native(const builtin& wrapped, value self = {});

}  // namespace MORTISE_NAMESPACE::script
