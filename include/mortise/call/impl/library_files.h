// Looks at library files before the loader maps them, and finds them as the loader would.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// LD_LIBRARY_PATH, the program's run path, and the loader's own directories.
std::vector<std::string> search_directories();

// An ELF file of another word size or processor, which the loader passes over.
bool is_for_other_machine(const std::string& path);

// "libz.so.1" and the like, for "libz.so": in the loader's order of directories, and in each
// directory the newest first.
std::vector<std::string> versioned_files(const std::string& stem);

// The path of a file that is cut short, such as one that is still being copied, among the library
// and those that it needs. The loader would map that, and then die of SIGBUS. Empty if there is
// none.
std::string find_truncated(const std::string& name_or_path);

}  // namespace MORTISE_NAMESPACE::detail
