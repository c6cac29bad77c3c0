// The function and the arguments that `mortise call` and `mortise bench` are given.
#pragma once

#include <vector>

#include "src/cli/options.h"

namespace MORTISE_NAMESPACE::cli {

struct named_call {
  function called;
  std::vector<value> arguments;
};

// Throws mortise::exception or usage_error.
named_call read_call(const options& given, backend wanted);

}  // namespace MORTISE_NAMESPACE::cli
