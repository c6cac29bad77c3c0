// The linker knows the build's folders, system root and linker scripts. So it links an empty shared
// library to the one that was asked for, and the answer is the first that this then needs.
#include "src/cli/bind/soname.h"

#include <elf.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/file.h>

namespace MORTISE_NAMESPACE::cli {
namespace {

using detail::concat;
using detail::fail;

// Zero where the bytes end too soon.
template <class T>
T read_at(std::string_view bytes, std::size_t offset) {
  T read{};
  if (offset <= bytes.size()) bytes.copy(reinterpret_cast<char*>(&read), sizeof read, offset);
  return read;
}

// Empty if the module needs no other.
std::string first_needed(std::string_view module) {
  const auto header = read_at<Elf64_Ehdr>(module, 0);
  const auto section = [&](std::size_t index) {
    return read_at<Elf64_Shdr>(module, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr next = section(index);
    for (std::size_t at = 0; next.sh_type == SHT_DYNAMIC && at < next.sh_size;
         at += sizeof(Elf64_Dyn)) {
      const auto entry = read_at<Elf64_Dyn>(module, next.sh_offset + at);
      if (entry.d_tag != DT_NEEDED) continue;
      const std::string_view name =
          module.substr(section(next.sh_link).sh_offset + entry.d_un.d_val);
      return std::string{name.substr(0, name.find('\0'))};
    }
  }
  return {};
}

std::vector<std::string> link_flags(const std::string& library) {
  std::vector<std::string> flags{"-shared", "-nostdlib", "-fno-sanitize=all", "-Wl,--no-as-needed"};
  // library::open() would look there too.
  const char* const folders = std::getenv("LD_LIBRARY_PATH");
  std::istringstream listed{folders != nullptr ? folders : ""};
  for (std::string folder; std::getline(listed, folder, ':');) {
    if (!folder.empty()) flags.push_back("-L" + folder);
  }
  if (library.find('/') != std::string::npos) {
    flags.push_back(library.starts_with('/') || library.starts_with('.') ? library
                                                                         : "./" + library);
  } else {
    flags.push_back(concat(library.ends_with(".so") ? "-l:" : "-l", library));
  }
  return flags;
}

}  // namespace

std::string soname_for(const std::string& library, const detail::c_compiler& compiler) {
  if (library.find('/') == std::string::npos && library.find(".so.") != std::string::npos)
    return library;
  std::string output = std::filesystem::temp_directory_path() / "mortise-XXXXXX";
  const int made = mkstemp(output.data());
  if (made < 0)
    throw exception{fail(errc::load_failed, "cannot write '", output, "': ", std::strerror(errno))};
  close(made);
  std::vector<std::string> flags = link_flags(library);
  flags.insert(flags.end(), {"-o", output, "-x", "c"});
  const result<detail::compiler_output> linked = compiler.run("typedef int nothing;\n", flags);
  std::string soname = first_needed(detail::read_start(output, max_declaration_text).value_or(""));
  unlink(output.c_str());
  if (linked.value().succeeded && !soname.empty()) return soname;
  throw exception{fail(errc::not_found, "the linker finds no shared library '", library,
                       "'; give its path, or its soname such as libz.so.1",
                       linked->succeeded ? "" : ":\n", linked->excerpt())};
}

}  // namespace MORTISE_NAMESPACE::cli
