// The linker knows the build's folders, system root and linker scripts. So it links an empty shared
// library to the one that was asked for, and the answer is the first that this then needs.
#include "src/cli/bind/soname.h"

#include <cstdlib>
#include <filesystem>
#include <sstream>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/file.h>
#include <mortise/base/impl/paths.h>

#include "src/cdecl/scratch_folder.h"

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

// ELF's Elf64_Shdr and Elf64_Dyn. Only Linux has <elf.h>.
struct elf_section {
  std::uint32_t name, type;
  std::uint64_t flags, address, offset, size;
  std::uint32_t link, info;
  std::uint64_t alignment, entry_size;
};
struct elf_dynamic_entry {
  std::uint64_t tag, value;
};

// Empty if the module needs no other.
std::string first_needed(std::string_view module) {
  constexpr std::uint32_t dynamic_section = 6;
  constexpr std::uint64_t needed_library = 1;
  const auto first_section = read_at<std::uint64_t>(module, 40);
  const auto section_count = read_at<std::uint16_t>(module, 60);
  const auto section = [&](std::size_t index) {
    return read_at<elf_section>(module, first_section + index * sizeof(elf_section));
  };
  for (std::size_t index = 0; index < section_count; ++index) {
    const elf_section next = section(index);
    for (std::size_t at = 0; next.type == dynamic_section && at < next.size;
         at += sizeof(elf_dynamic_entry)) {
      const auto entry = read_at<elf_dynamic_entry>(module, next.offset + at);
      if (entry.tag != needed_library) continue;
      const std::string_view name = module.substr(section(next.link).offset + entry.value);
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

std::string soname_for(const std::string& library, const detail::c_compiler& compiler,
                       target machine) {
  const system_kind system = facts_of(machine).system;
  if (system == system_kind::windows || system == system_kind::macos) {
    const char* const ending = system == system_kind::windows ? ".dll" : ".dylib";
    if (library.ends_with(ending)) return library;
    throw exception{fail(errc::invalid_argument, "for ", facts_of(machine).triple,
                         ", --library needs the name of the library's file, which ends in ",
                         ending)};
  }
  if (library.find('/') == std::string::npos && library.find(".so.") != std::string::npos)
    return library;
  const detail::scratch_folder scratch{std::filesystem::temp_directory_path()};
  const std::string output = detail::text_of(scratch / "linked");
  if (scratch.failure())
    throw exception{
        fail(errc::load_failed, "cannot write '", output, "': ", scratch.failure().message())};
  std::vector<std::string> flags = link_flags(library);
  flags.insert(flags.end(), {"-o", output, "-x", "c"});
  const result<detail::compiler_output> linked = compiler.run("typedef int nothing;\n", flags);
  std::string soname = first_needed(detail::read_start(output, max_declaration_text).value_or(""));
  if (linked.value().succeeded && !soname.empty()) return soname;
  throw exception{fail(errc::not_found, "the linker finds no shared library '", library,
                       "'; give its path, or its soname such as libz.so.1",
                       linked->succeeded ? "" : ":\n", linked->excerpt())};
}

}  // namespace MORTISE_NAMESPACE::cli
