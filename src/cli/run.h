// `mortise run` and the prompt. Each gives the exit status, and may throw usage_error.
#pragma once

#include <span>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::cli {

// `words` starts with the command's name.
int run_script(std::span<char*> words);
int run_prompt();

}  // namespace MORTISE_NAMESPACE::cli
