#include "src/call/loader.h"

#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include "src/base/failure.h"

namespace mortise::detail {
namespace {

constexpr std::size_t longest_script = 1 << 16;
constexpr std::size_t longest_loader_cache = 1 << 26;
constexpr std::size_t most_scripts = 16;  // ends a script that includes itself

// Empty if it cannot be read.
std::string read_start(const std::string& path, std::size_t most) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file{std::fopen(path.c_str(), "rbe"),
                                                             &std::fclose};
  std::string contents;
  for (char block[4096]; file && contents.size() < most;) {
    const std::size_t got = std::fread(block, 1, sizeof block, file.get());
    contents.append(block, got);
    if (got < sizeof block) break;
  }
  return contents;
}

// The shared libraries that a linker script's GROUP and INPUT commands name.
[[gnu::cold]] std::vector<std::string> script_inputs(std::string_view script) {
  constexpr std::string_view separators = " \t\r\n,;()\"";
  if (script.starts_with("\xef\xbb\xbf")) script.remove_prefix(3);
  std::vector<std::string> inputs;
  std::vector<std::string_view> commands;  // whose brackets are open
  std::string_view word;
  while (!script.empty()) {
    std::size_t length = 1;
    if (script.starts_with("/*")) {
      length = std::min(script.find("*/", 2), script.size() - 2) + 2;
    } else if (script[0] == '(') {
      commands.push_back(word);
    } else if (script[0] == ')') {
      if (!commands.empty()) commands.pop_back();
    } else if (script[0] == '"' || separators.find(script[0]) == std::string_view::npos) {
      const bool is_quoted = script[0] == '"';
      if (is_quoted) script.remove_prefix(1);
      word = script.substr(0, script.find_first_of(is_quoted ? "\"" : separators));
      length = std::min(word.size() + (is_quoted ? 1 : 0), script.size());
      const bool is_input =
          commands.size() == 1 && (commands[0] == "GROUP" || commands[0] == "INPUT");
      if (is_input && word != "AS_NEEDED" && !word.ends_with(".a") && !word.ends_with(".o")) {
        inputs.push_back(word.starts_with("-l") ? concat("lib", word.substr(2), ".so")
                                                : std::string{word});
      }
    }
    script.remove_prefix(length);
  }
  return inputs;
}

// LD_LIBRARY_PATH, the program's run path, and the loader's own directories.
[[gnu::cold]] std::vector<std::string> search_directories() {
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

// Appends those of `names` that are `stem` with a version, newest first.
[[gnu::cold]] void add_versions(const std::string& stem, std::vector<std::string> names,
                                std::vector<std::string>& out) {
  std::erase_if(names, [&](const std::string& name) {
    return !name.starts_with(stem + '.') ||
           name.find_first_not_of("0123456789.", stem.size()) != std::string::npos;
  });
  // There are few, and std::sort would add 5 KB to every program.
  while (!names.empty()) {
    const auto newest = std::ranges::max_element(
        names, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
    if (std::ranges::find(out, *newest) == out.end()) out.push_back(*newest);
    names.erase(newest);
  }
}

// "libz.so.1" and the like, for "libz.so", in the loader's order of directories.
[[gnu::cold]] std::vector<std::string> versioned_files(const std::string& stem) {
  std::vector<std::string> found;
  for (const std::string& directory : search_directories()) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing{opendir(directory.c_str()), &closedir};
    std::vector<std::string> names;
    while (const dirent* const entry = listing ? readdir(listing.get()) : nullptr)
      names.emplace_back(entry->d_name);
    add_versions(stem, std::move(names), found);
  }
  // Every format of the cache keeps its file names as C strings, which is all that we need.
  const std::string cache = read_start("/etc/ld.so.cache", longest_loader_cache);
  std::vector<std::string> names;
  const std::string wanted = concat('/', stem, '.');
  for (std::size_t at = cache.find(wanted); at != std::string::npos;
       at = cache.find(wanted, at + 1)) {
    names.emplace_back(cache.c_str() + at + 1);
  }
  add_versions(stem, std::move(names), found);
  return found;
}

class search {
 public:
  enum class outcome : std::uint8_t { opened, absent, broken };

  // Only a file that is absent gives way to another: a broken one must be heard of.
  [[gnu::cold]] outcome open_with_versions(const std::string& file) {
    outcome found = open(file);
    if (found != outcome::absent || !file.ends_with(".so") || file.find('/') != std::string::npos)
      return found;
    const std::vector<std::string> versions = versioned_files(file);
    if (versions.empty()) note(concat(file, ".*: none in the loader's directories or its cache"));
    for (std::size_t next = 0; next < versions.size() && found == outcome::absent; ++next) {
      found = open(versions[next]);
    }
    return found;
  }

  std::vector<module_handle> modules;
  std::string tried;

 private:
  void note(std::string_view attempt) { tried += concat("\n  ", attempt); }

  [[gnu::cold]] outcome open(std::string file) {
    if (file.find('/') != std::string::npos && !make_unambiguous(file)) return outcome::broken;
    if (void* const handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
      modules.emplace_back(handle);
      return outcome::opened;
    }
    // In every language, the loader's message starts with the file at fault: the name as we gave
    // it if nothing was found, and otherwise the path of what was, or the name of a dependency.
    const std::string reason = dlerror();
    const std::size_t end = reason.find(file + ": ");
    const std::string culprit = end == std::string::npos ? "" : reason.substr(0, end) + file;
    if (culprit.find('/') != std::string::npos) {
      const std::string contents = read_start(culprit, longest_script);
      const bool is_text = contents.find('\0') == std::string::npos;
      const std::vector<std::string> inputs = script_inputs(is_text ? contents : "");
      if (!inputs.empty()) return open_script(culprit, inputs);
    }
    note(culprit.empty() ? concat(file, ": ", reason) : reason);
    return culprit == file ? outcome::absent : outcome::broken;
  }

  // The loader knows an open library by its name, so "./a.so" could give another folder's. It also
  // replaces a few variables in a path, with no way to quote them.
  [[gnu::cold]] bool make_unambiguous(std::string& path) {
    if (char folder[PATH_MAX]; path[0] != '/') {
      if (getcwd(folder, sizeof folder) == nullptr) {
        note(concat(path, ": the current folder: ", std::strerror(errno)));
        return false;
      }
      path = concat(folder, '/', std::string_view{path}.substr(path.starts_with("./") ? 2 : 0));
    }
    for (std::size_t at = 0; (at = path.find('$', at)) != std::string::npos;) {
      at += 1;
      const std::size_t start = path[at] == '{' ? at + 1 : at;
      const std::size_t end = path.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", start);
      const std::string_view word = std::string_view{path}.substr(start, end - start);
      if (word != "ORIGIN" && word != "LIB" && word != "PLATFORM") continue;
      note(concat(path, ": the loader would replace $", word, " in this path"));
      return false;
    }
    return true;
  }

  [[gnu::cold]] outcome open_script(const std::string& script,
                                    const std::vector<std::string>& inputs) {
    note(concat(script, ": a linker script",
                ++scripts_ > most_scripts ? " that includes itself" : ""));
    if (scripts_ > most_scripts) return outcome::broken;
    for (const std::string& input : inputs) {
      // As the linker does, look beside the script first.
      const std::string beside = concat(script.substr(0, script.rfind('/') + 1), input);
      const bool is_beside = input[0] != '/' && !read_start(beside, 1).empty();
      if (open_with_versions(is_beside ? beside : input) != outcome::opened) return outcome::broken;
    }
    return outcome::opened;
  }

  std::size_t scripts_ = 0;
};

std::vector<std::string> files_named_by(std::string_view name) {
  const bool is_file = name.find('/') != std::string_view::npos || name.ends_with(".so") ||
                       name.find(".so.") != std::string_view::npos;
  if (is_file) return {std::string{name}};
  if (name.starts_with("lib")) return {concat(name, ".so"), concat("lib", name, ".so")};
  return {concat("lib", name, ".so")};
}

}  // namespace

void module_closer::operator()(void* handle) const noexcept { dlclose(handle); }

[[gnu::cold]] result<std::vector<module_handle>> open_modules(std::string_view name) {
  if (name.empty() || name.find('\0') != std::string_view::npos) {
    return fail(errc::invalid_argument,
                "a library's name cannot be empty or hold a NUL; open() with no name gives the "
                "running program");
  }
  search attempt;
  for (const std::string& file : files_named_by(name)) {
    const search::outcome found = attempt.open_with_versions(file);
    if (found == search::outcome::opened) return std::move(attempt.modules);
    if (found == search::outcome::broken) break;
  }
  return fail(errc::load_failed, "cannot open the library '", name, "'; tried", attempt.tried);
}

result<module_handle> open_running_program() {
  module_handle program{dlopen(nullptr, RTLD_NOW)};
  if (!program) return fail(errc::load_failed, "cannot open the running program: ", dlerror());
  return program;
}

std::string path_of(const module_handle& module) {
  link_map* map = nullptr;
  const bool has_name = dlinfo(module.get(), RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 &&
                        map->l_name[0] != '\0';
  return has_name ? map->l_name : program_invocation_name;
}

}  // namespace mortise::detail
