// whole.h and its library, with a cache of the test's own.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "test/support/check.h"
#include "test/support/process.h"

inline const std::string whole_header = std::filesystem::absolute("test/headers/whole.h");

inline void use_cache(std::string_view name) {
  setenv("XDG_CACHE_HOME", scratch_path(name).c_str(), 1);
}

// Its which_library() returns `version`, which is also in its soname.
inline std::string whole_library(int version = 1) {
  const std::string number = std::to_string(version);
  std::string path = scratch_path("libwhole.so." + number);
  if (!std::filesystem::exists(path)) {
    must_run({c_compiler, "-shared", "-fPIC", "-DWHICH=" + number,
              "-Wl,-soname,libwhole.so." + number, "test/headers/whole.c", "-o", path});
  }
  return path;
}
