// Inspects library files before the loader maps them, and finds them as the loader would.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// LD_LIBRARY_PATH, the program's run path, and the loader's own directories.
std::vector<std::string> search_directories();

// Whether this is an ELF file for another word size or processor, which the loader skips.
bool is_for_other_machine(const std::string& path);

// The versioned files of a stem, such as "libz.so.1" for "libz.so". They are in the loader's order
// of directories, and newest first within each directory.
std::vector<std::string> versioned_files(const std::string& stem);

// Looks for a truncated file, such as one that is still being copied, among the library and its
// dependencies. The loader would map such a file, and then crash with SIGBUS. Returns the file's
// path, or an empty string.
std::string find_truncated(const std::string& name_or_path);

}  // namespace MORTISE_NAMESPACE::detail
