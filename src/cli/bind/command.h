// `mortise bind`.
#pragma once

#include <span>
#include <string>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::cli {

// `words` starts with the command's name. Gives what it prints, and throws mortise::exception or
// usage_error.
std::string run_bind(std::span<char*> words);

}  // namespace MORTISE_NAMESPACE::cli
