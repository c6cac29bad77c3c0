// Reading a file that may be of any size.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

#include <mortise/base/impl/system.h>

namespace MORTISE_NAMESPACE::detail {

// Reads the whole file, but stops soon after `max_bytes`, so a longer result means that the file
// exceeds the limit. On failure, errno says why.
inline std::optional<std::string> read_start(const std::string& path, std::size_t max_bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{os::open_for_reading(path),
                                                             &std::fclose};
  if (!file) return std::nullopt;
  std::string contents;
  while (!std::feof(file.get()) && contents.size() <= max_bytes) {
    char block[4096];
    contents.append(block, std::fread(block, 1, sizeof block, file.get()));
    if (std::ferror(file.get())) return std::nullopt;
  }
  return contents;
}

}  // namespace MORTISE_NAMESPACE::detail
