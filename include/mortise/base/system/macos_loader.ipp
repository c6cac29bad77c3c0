// What macOS adds to posix_loader.ipp: the names of its libraries, and their segments.
#pragma once

#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_MACOS

#include <dlfcn.h>
#include <mach-o/dyld.h>
#include <mach-o/loader.h>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE::detail::os {
namespace {

// The system's own libraries are in the loader's cache, and have no files.
std::vector<std::string> files_named_by(std::string_view name) {
  if (name.find('/') != std::string_view::npos || name.ends_with(".dylib") || name.ends_with(".so"))
    return {std::string{name}};
  std::vector<std::string> files{concat("lib", name, ".dylib"),
                                 concat("/System/Library/Frameworks/", name, ".framework/", name)};
  if (name.starts_with("lib")) files.insert(files.begin(), concat(name, ".dylib"));
  return files;
}

void* loaded_module(const char* path) {
  void* const module = dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD);
  if (module != nullptr) dlclose(module);
  return module;
}

// Calls `visit` with each load command of the image that has this kind.
template <class Command, class Visit>
void for_each_command(const void* image, std::uint32_t kind, Visit visit) {
  const auto* const header = static_cast<const mach_header_64*>(image);
  const auto* next = reinterpret_cast<const char*>(header + 1);
  for (std::uint32_t left = header->ncmds; left != 0; --left) {
    const auto& command = *reinterpret_cast<const load_command*>(next);
    if (command.cmd == kind) visit(*reinterpret_cast<const Command*>(next));
    next += command.cmdsize;
  }
}

// Returns the number of images if the module is none of them.
std::uint32_t image_index_of(void* module) {
  std::uint32_t index = 0;
  while (index < _dyld_image_count() && loaded_module(_dyld_get_image_name(index)) != module)
    ++index;
  return index;
}

std::string_view without_folder(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

// Each reference of a library names the library that it is for, so every binding is deep.
result<std::vector<module_handle>> open_modules(std::string_view name, bool /*binds_deeply*/) {
  std::vector<module_handle> modules;
  std::string tried;
  for (const std::string& file : files_named_by(name)) {
    if (void* const module = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
      modules.emplace_back(module);
      return modules;
    }
    tried += concat("\n  ", dlerror());
  }
  return fail(errc::load_failed, tried);
}

std::string path_of(void* module) {
  const char* const path =
      _dyld_get_image_name(is_running_program(module) ? 0 : image_index_of(module));
  return path != nullptr ? path : "";
}

bool has_soname(void* module, std::string_view soname) {
  bool is_named = without_folder(path_of(module)) == soname;
  if (const mach_header* const image = _dyld_get_image_header(image_index_of(module))) {
    for_each_command<dylib_command>(image, LC_ID_DYLIB, [&](const dylib_command& own) {
      is_named |=
          without_folder(reinterpret_cast<const char*>(&own) + own.dylib.name.offset) == soname;
    });
  }
  return is_named;
}

std::optional<void*> find_symbol(void* module, const symbol_name& name) {
  void* const address = dlsym(module, name.plain.c_str());
  return address != nullptr ? std::optional{address} : std::nullopt;
}

void* module_at(const void* address) {
  Dl_info found{};
  return dladdr(address, &found) != 0 ? loaded_module(found.dli_fname) : nullptr;
}

segment_facts segment_at(const void* address) {
  Dl_info found{};
  if (dladdr(address, &found) == 0) return {};
  segment_facts facts;
  // Segments list their addresses as they were linked. The header is at the start of __TEXT.
  std::uint64_t as_linked =
      reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(found.dli_fbase);
  for_each_command<segment_command_64>(found.dli_fbase, LC_SEGMENT_64, [&](const auto& segment) {
    if (std::string_view{segment.segname, sizeof SEG_TEXT - 1} == SEG_TEXT &&
        segment.segname[sizeof SEG_TEXT - 1] == '\0')
      as_linked += segment.vmaddr;
  });
  for_each_command<segment_command_64>(found.dli_fbase, LC_SEGMENT_64, [&](const auto& segment) {
    if (as_linked - segment.vmaddr >= segment.vmsize) return;
    facts.is_mapped = true;
    facts.is_writable =
        (segment.initprot & VM_PROT_WRITE) != 0 && (segment.flags & SG_READ_ONLY) == 0;
    // Constants share the executable segment with code, so the section decides.
    const auto* const sections = reinterpret_cast<const section_64*>(&segment + 1);
    for (const section_64& each : std::span{sections, segment.nsects}) {
      facts.is_executable |=
          as_linked - each.addr < each.size &&
          (each.flags & (S_ATTR_PURE_INSTRUCTIONS | S_ATTR_SOME_INSTRUCTIONS)) != 0;
    }
  });
  return facts;
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
