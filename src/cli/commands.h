// The subcommands. Each gives what it prints, and throws mortise::exception or usage_error.
#pragma once

#include <string>

#include "src/cli/options.h"

namespace MORTISE_NAMESPACE::cli {

std::string run_layout(const options& given);
std::string run_call(const options& given);
std::string run_bench(const options& given);

}  // namespace MORTISE_NAMESPACE::cli
