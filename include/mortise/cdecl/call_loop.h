// A loop of direct calls that the system's C compiler builds: the baseline for measuring the
// overhead of a call.
#pragma once

#include <cstddef>
#include <string>

#include <mortise/cdecl/declarations.h>

namespace MORTISE_NAMESPACE {

// Calls the function at `address` `count` times. `result` and `arguments` are as for call_raw().
using call_loop = void(void* address, void* result, void* const* arguments, std::size_t count);
inline constexpr const char* call_loop_symbol = "mortise_call_loop";

// Returns the path of a shared library, in the cache of wrappers, that has the loop for a function
// of this signature. For a variadic function, `signature` has the extra arguments' types too, and
// `declared` is the type with `...`. Otherwise the two are the same.
result<std::string> build_call_loop(const ctype& signature, const ctype& declared,
                                    const import_options& options = {});

}  // namespace MORTISE_NAMESPACE
