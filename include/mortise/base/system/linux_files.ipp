// Reads ELF files, the loader's search directories and its cache, without loading any library.
#pragma once

#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_LINUX

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>
#include <cstring>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/file.h>
#include <mortise/base/system/linux.h>

// The ELF header of the program or shared object that contains this code.
// NOLINTNEXTLINE(*-reserved-identifier,*-redundant-declaration): a layer is also compiled alone
extern "C" MORTISE_HIDDEN const char __ehdr_start[];

namespace MORTISE_NAMESPACE::detail::os {
namespace {

constexpr std::size_t longest_loader_cache = 1 << 26;

class elf_file {
 public:
  explicit elf_file(const std::string& path)
      : descriptor_{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)},
        header_{read<Elf64_Ehdr>(0)} {}
  elf_file(const elf_file&) = delete;
  ~elf_file() {
    if (exists()) close(descriptor_);
  }

  bool exists() const { return descriptor_ >= 0; }
  bool is_elf() const { return std::memcmp(header_.e_ident, ELFMAG, SELFMAG) == 0; }
  bool is_for_other_machine() const {
    const auto& own = *reinterpret_cast<const Elf64_Ehdr*>(__ehdr_start);
    return is_elf() &&
           (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_machine != own.e_machine);
  }

  bool is_file_truncated() const {
    struct stat status{};
    fstat(descriptor_, &status);
    return std::ranges::any_of(segments(PT_LOAD), [&](const Elf64_Phdr& each) {
      return each.p_offset + each.p_filesz > static_cast<std::size_t>(status.st_size);
    });
  }

  // The string of each dynamic entry that has one of these tags.
  std::vector<std::string> dynamic_strings(std::initializer_list<Elf64_Sxword> tags) const {
    std::vector<Elf64_Dyn> entries;
    for (const Elf64_Phdr& dynamic : segments(PT_DYNAMIC)) {
      for (std::size_t at = dynamic.p_offset; entries.emplace_back(read<Elf64_Dyn>(at)).d_tag != 0;)
        at += sizeof(Elf64_Dyn);
    }
    const auto table = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
    std::vector<std::string> found;
    for (const Elf64_Dyn& entry : entries) {
      if (table == entries.end() || std::ranges::count(tags, entry.d_tag) == 0) continue;
      const auto text =
          read<std::array<char, PATH_MAX>>(offset_of(table->d_un.d_ptr) + entry.d_un.d_val);
      found.emplace_back(text.data(), strnlen(text.data(), text.size()));
    }
    return found;
  }

 private:
  // Whatever lies past the end of the file reads as zero.
  template <class T>
  T read(std::size_t offset) const {
    T item{};
    return pread(descriptor_, &item, sizeof item, static_cast<off_t>(offset)) > 0 ? item : T{};
  }

  std::vector<Elf64_Phdr> segments(Elf64_Word type) const {
    std::vector<Elf64_Phdr> found;
    for (std::size_t index = 0; is_elf() && index < header_.e_phnum; ++index) {
      const auto segment = read<Elf64_Phdr>(header_.e_phoff + index * sizeof(Elf64_Phdr));
      if (segment.p_type == type) found.push_back(segment);
    }
    return found;
  }

  std::size_t offset_of(Elf64_Addr address) const {
    for (const Elf64_Phdr& each : segments(PT_LOAD)) {
      if (address - each.p_vaddr < each.p_filesz) return each.p_offset + address - each.p_vaddr;
    }
    return 0;
  }

  const int descriptor_;
  const Elf64_Ehdr header_;
};

MORTISE_COLD std::vector<std::string> names_in(const std::string& directory) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing{opendir(directory.c_str()), &closedir};
  std::vector<std::string> names;
  while (const dirent* const entry = listing ? readdir(listing.get()) : nullptr) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  return names;
}

// Returns the directories, each preceded by its subdirectories for particular processors.
MORTISE_COLD std::vector<std::string> with_hwcaps(const std::vector<std::string>& directories) {
  std::vector<std::string> all;
  for (const std::string& directory : directories) {
    for (const std::string& level : names_in(has_glibc ? directory + "/glibc-hwcaps" : ""))
      all.push_back(concat(directory, "/glibc-hwcaps/", level));
    all.push_back(directory);
  }
  return all;
}

// The paths in the loader's cache whose file names begin with `start`. Every format of the cache
// stores its paths as C strings, so there is no need to parse it.
MORTISE_COLD std::vector<std::string> cached_paths(std::string_view start) {
  if (!has_glibc) return {};
  const std::string cache = read_start("/etc/ld.so.cache", longest_loader_cache).value_or("");
  const std::string wanted = concat('/', start);
  std::vector<std::string> paths;
  for (std::size_t at = 0; (at = cache.find(wanted, at + 1)) != std::string::npos;)
    paths.emplace_back(cache.c_str() + cache.rfind('\0', at) + 1);
  return paths;
}

MORTISE_COLD std::string_view file_name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// Each dot-separated part must start with a digit: "1.2" and "0d" are versions, "1.debug" is not.
MORTISE_COLD bool is_version(std::string_view text) {
  for (char before = '.'; const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::exchange(before, letter) == '.' ? std::isdigit(byte) == 0
                                             : std::isalnum(byte) == 0 && letter != '.')
      return false;
  }
  return !text.empty() && !text.ends_with('.');
}

// Appends to `out` the file names in `paths` that are `stem` plus a version, newest first.
MORTISE_COLD void add_versions(const std::string& stem, const std::vector<std::string>& paths,
                               std::vector<std::string>& out) {
  std::vector<std::string> names;
  for (const std::string& path : paths) {
    const std::string_view name = file_name_of(path);
    if (name.starts_with(stem + '.') && is_version(name.substr(stem.size() + 1)) &&
        !is_for_other_machine(path))
      names.emplace_back(name);
  }
  // A selection sort: there are few names, and std::sort would add 5 KB to every program.
  while (!names.empty()) {
    const auto newest = std::ranges::max_element(
        names, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
    // Skips libz.so.1.* if libz.so.1 exists. Programs ask for libz.so.1, which selects the file in
    // use.
    const auto is_prefix_of_newest = [&](const std::string& name) {
      return newest->starts_with(name) && (*newest)[name.size()] == '.';
    };
    if (std::ranges::find(out, *newest) == out.end() &&
        std::ranges::none_of(names, is_prefix_of_newest))
      out.push_back(*newest);
    names.erase(newest);
  }
}

// Appends each directory of a list. `owner` is the file whose folder $ORIGIN stands for.
MORTISE_COLD void add_directories(std::string_view list, std::string_view owner,
                                  std::vector<std::string>& directories) {
  for (std::size_t at = 0; at < list.size();) {
    std::string next{list.substr(at, list.find_first_of(":\n", at) - at)};
    at += next.size() + 1;
    for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
      if (next.starts_with(origin))
        next.replace(0, origin.size(), owner.substr(0, owner.rfind('/')));
    }
    if (has_glibc || !next.empty()) directories.push_back(std::move(next));
  }
}

// The directories that a library names for its dependencies, with DT_RPATH or DT_RUNPATH.
MORTISE_COLD std::vector<std::string> run_path_of(const elf_file& library, std::string_view path,
                                                  Elf64_Sxword tag) {
  std::vector<std::string> directories;
  for (const std::string& list : library.dynamic_strings({tag}))
    add_directories(list, path, directories);
  return directories;
}

}  // namespace

MORTISE_COLD std::string path_to_load(const std::string& name,
                                      std::vector<std::string> directories) {
  if (is_loaded(name.c_str())) return {};
  if (name.find('/') != std::string::npos) return name;
  const auto is_usable = [](const std::string& path) {
    const elf_file file{path};
    return file.exists() && !file.is_for_other_machine();
  };
  for (std::string& usual : search_directories()) directories.push_back(std::move(usual));
  for (const std::string& directory : with_hwcaps(directories)) {
    if (std::string path = concat(directory, '/', name); is_usable(path)) return path;
  }
  for (const std::string& path : cached_paths(name)) {
    if (file_name_of(path) == name && is_usable(path)) return path;
  }
  return {};
}

#ifdef MORTISE_DETAIL_GLIBC
MORTISE_COLD std::vector<std::string> search_directories() {
  const result<module_handle> program = open_running_program();
  Dl_serinfo sizes{};
  if (!program || dlinfo(program->get(), RTLD_DI_SERINFOSIZE, &sizes) != 0) return {};
  std::vector<Dl_serinfo> storage(sizes.dls_size / sizeof sizes + 1, sizes);
  if (dlinfo(program->get(), RTLD_DI_SERINFO, storage.data()) != 0) return {};
  const Dl_serpath* const paths = storage[0].dls_serpath;
  std::vector<std::string> directories;
  directories.reserve(sizes.dls_cnt);
  for (unsigned index = 0; index < sizes.dls_cnt; ++index)
    directories.emplace_back(paths[index].dls_name);
  return directories;
}
#else
// musl's loader cannot be asked. /lib/ld-musl-x86_64.so.1 reads /etc/ld-musl-x86_64.path.
MORTISE_COLD std::vector<std::string> search_directories() {
  std::vector<std::string> directories;
  const result<module_handle> program = open_running_program();
  void* const loader = module_at(dlsym(RTLD_NEXT, "dlinfo"));
  if (!program || loader == nullptr) return directories;
  if (const char* const given = secure_getenv("LD_LIBRARY_PATH"))
    add_directories(given, {}, directories);
  char own_path[PATH_MAX]{};
  (void)!readlink("/proc/self/exe", own_path, sizeof own_path - 1);
  add_directories(run_path_in(map_of(program->get())), own_path, directories);
  const std::string_view name = file_name_of(map_of(loader).l_name);
  add_directories(
      read_start(concat("/etc/", name.substr(0, name.find('.')), ".path"), longest_loader_cache)
          .value_or("/lib:/usr/local/lib:/usr/lib"),
      {}, directories);
  return directories;
}
#endif

MORTISE_COLD bool is_for_other_machine(const std::string& path) {
  return elf_file{path}.is_for_other_machine();
}

MORTISE_COLD std::vector<std::string> versioned_files(const std::string& stem) {
  std::vector<std::string> found;
  for (const std::string& directory : with_hwcaps(search_directories())) {
    std::vector<std::string> paths = names_in(directory);
    std::erase_if(paths, [&](const std::string& name) { return !name.starts_with(stem); });
    for (std::string& name : paths) name.insert(0, directory + '/');
    add_versions(stem, paths, found);
  }
  add_versions(stem, cached_paths(stem + '.'), found);
  return found;
}

MORTISE_COLD std::string find_truncated(const std::string& name_or_path) {
  std::vector<std::string> names{name_or_path};
  // Each library's path, and the DT_RPATH directories of the libraries that led to it.
  std::vector<std::pair<std::string, std::vector<std::string>>> pending{
      {path_to_load(name_or_path), {}}};
  for (std::size_t next = 0; next < pending.size(); ++next) {
    auto [path, inherited] = std::move(pending[next]);
    const elf_file library{path};
    if (library.is_for_other_machine()) continue;
    if (library.is_file_truncated()) return path;
    const std::vector<std::string> rpath = run_path_of(library, path, DT_RPATH);
    inherited.insert(inherited.begin(), rpath.begin(), rpath.end());
    const std::vector<std::string> runpath = run_path_of(library, path, DT_RUNPATH);
    for (const std::string& needed : library.dynamic_strings({DT_NEEDED})) {
      if (std::ranges::count(names, needed) != 0) continue;
      pending.emplace_back(
          path_to_load(names.emplace_back(needed), runpath.empty() ? inherited : runpath),
          inherited);
    }
  }
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
