// What the parts of the Linux loader share. linux_files.ipp inspects library files before the
// loader maps them, and finds them as the loader would.
#pragma once

#include <mortise/base/platform.h>

#ifdef MORTISE_DETAIL_LINUX

#include <link.h>

#include <string>
#include <string_view>
#include <vector>

namespace MORTISE_NAMESPACE::detail::os {

inline constexpr bool has_glibc = this_system == system_kind::linux_gnu;

// With glibc and with musl, a module's handle is its link_map.
inline const link_map& map_of(const void* module) { return *static_cast<const link_map*>(module); }

// The run path of a loaded module, as it is written there.
std::string_view run_path_in(const link_map& module);

// LD_LIBRARY_PATH, the program's run path, and the loader's own directories.
std::vector<std::string> search_directories();

// Whether this is an ELF file for another word size or processor, which the loader skips.
bool is_for_other_machine(const std::string& path);

// The versioned files of a stem, such as "libz.so.1" for "libz.so". They are in the loader's order
// of directories, and newest first within each directory.
std::vector<std::string> versioned_files(const std::string& stem);

// Returns the path that the loader would open, if it looked in `directories` first. Empty if the
// library is already loaded, or not found.
std::string path_to_load(const std::string& name, std::vector<std::string> directories = {});

// Looks for a truncated file, such as one that is still being copied, among the library and its
// dependencies. The loader would map such a file, and then crash with SIGBUS. Returns the file's
// path, or an empty string.
std::string find_truncated(const std::string& name_or_path);

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
