// Compiles wrappers, and keeps them in a folder that only the user can write.
//
// A file appears there whole or not at all, so any number of processes may use the folder at once.
// A file that is damaged counts as absent.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/cdecl/c_compiler.h"

namespace MORTISE_NAMESPACE::detail {

struct compiled_wrapper {
  std::string bytes;  // of the shared library; empty if the source does not compile
  std::string complaints;

  // The first few complaints that are errors, each once.
  std::string errors() const;
};

// One wrapper's place in the cache.
class cache_entry {
 public:
  // `key` must have all that the wrapper depends on.
  static result<cache_entry> locate(std::string key);

  const std::string& file() const noexcept { return file_; }
  // The note that was stored with the wrapper, if the wrapper is there.
  std::optional<std::string> find() const;
  result<compiled_wrapper> compile(const c_compiler& compiler, std::string_view source,
                                   std::vector<std::string> flags,
                                   const std::vector<std::string>& libraries = {}) const;
  // The note is one line.
  result<void> store(std::string bytes, std::string_view note) const;

 private:
  std::string checksum_of(std::string_view contents) const;

  std::string key_;
  std::string folder_;
  std::string file_;
};

}  // namespace MORTISE_NAMESPACE::detail
