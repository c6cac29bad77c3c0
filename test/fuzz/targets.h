// What the fuzzers drive. Each takes any bytes, and ends the process if a promise is broken.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <string_view>

// Each says whether the input was accepted.
bool fuzz_declarations(std::string_view input);
bool fuzz_script(std::string_view input);
bool fuzz_bytecode(std::string_view input);

inline void must_hold(bool holds, std::string_view promise) {
  if (holds) return;
  std::fprintf(stderr, "broken: %.*s\n", static_cast<int>(promise.size()), promise.data());
  std::abort();
}
