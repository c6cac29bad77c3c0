// Opens a library by name. Tries versioned files and follows linker scripts, and records each
// attempt for the error message.
#pragma once

#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_LINUX

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cerrno>
#include <climits>
#include <cstring>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/file.h>
#include <mortise/base/system/linux.h>

namespace MORTISE_NAMESPACE::detail::os {
namespace {

constexpr std::size_t longest_script = 1 << 16;
constexpr std::size_t max_linker_scripts = 16;  // stops a script that includes itself

// Returns an empty string if the file cannot be read.
MORTISE_COLD std::string start_of_file(const std::string& path, std::size_t max_size) {
  return read_start(path, max_size).value_or("");
}

// The shared libraries that a linker script's GROUP and INPUT commands name.
MORTISE_COLD std::vector<std::string> script_inputs(std::string_view script) {
  constexpr std::string_view separators = " \t\r\n,;()\"";
  if (script.starts_with("\xef\xbb\xbf")) script.remove_prefix(3);
  std::vector<std::string> inputs;
  std::vector<std::string_view> commands;  // the commands whose brackets are open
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
      // libgcc is always a static archive.
      const bool is_static = word.ends_with(".a") || word.ends_with(".o") || word == "-lgcc";
      if (is_input && word != "AS_NEEDED" && !is_static) {
        inputs.push_back(word.starts_with("-l:")  ? std::string{word.substr(3)}
                         : word.starts_with("-l") ? concat("lib", word.substr(2), ".so")
                                                  : std::string{word});
      }
    }
    script.remove_prefix(length);
  }
  return inputs;
}

MORTISE_COLD std::string_view major_version_of(std::string_view file, std::string_view stem) {
  file.remove_prefix(stem.size() + 1);
  return file.substr(0, file.find('.'));
}

// The loader does not say how it bound a library, so this lists the handles that Mortise has opened
// with RTLD_DEEPBIND. Any thread may add to the list. It is never freed.
struct deep_binding {
  const void* handle;
  const deep_binding* next;
};
constinit std::atomic<const deep_binding*> deep_bindings{nullptr};

bool is_deeply_bound(const void* handle) {
  const deep_binding* next = deep_bindings;
  while (next != nullptr && next->handle != handle) next = next->next;
  return next != nullptr;
}

void remember_deep_binding(const void* handle) {
  auto* const added = new deep_binding{handle, deep_bindings};
  while (!deep_bindings.compare_exchange_weak(added->next, added)) {
  }
}

// Returns `file` itself if the loader found nothing, the path that it found if that is at fault,
// and an empty string if a dependency is.
MORTISE_COLD std::string file_at_fault(const std::string& file, const std::string& reason) {
  const std::size_t end = reason.find(file + ": ");
  if (end == std::string::npos) return {};
  // In every locale, glibc's message starts with the file at fault. musl's has the name as given.
  if (has_glibc) return reason.substr(0, end) + file;
  const std::string found = path_to_load(file);
  return found.empty() ? file : found;
}

class search {
 public:
  enum class outcome : std::uint8_t { opened, absent, broken };

  // Tries a versioned file only if `file` is absent. A broken file must be reported, not skipped.
  MORTISE_COLD outcome open_with_versions(const std::string& file) {
    outcome found = open(file);
    if (found != outcome::absent || !file.ends_with(".so") || file.find('/') != std::string::npos)
      return found;
    const std::vector<std::string> versions = versioned_files(file);
    if (versions.empty()) note(concat(file, ".*: none in the loader's directories or its cache"));
    const auto is_other_major = [&](const std::string& each) {
      return major_version_of(each, file) != major_version_of(versions.front(), file);
    };
    if (std::ranges::any_of(versions, is_other_major)) {
      std::string listed;
      for (const std::string& each : versions) listed += concat(listed.empty() ? "" : ", ", each);
      note(concat(file, ".*: there are several major versions, so name the one to open: ", listed));
      return outcome::broken;
    }
    for (std::size_t next = 0; next < versions.size() && found == outcome::absent; ++next) {
      found = open(versions[next]);
    }
    return found;
  }

  bool binds_deeply = false;
  std::vector<module_handle> modules;
  std::string tried;

 private:
  void note(std::string_view attempt) { tried += concat("\n  ", attempt); }

  MORTISE_COLD outcome open(std::string file) {
    if (file.find('/') != std::string::npos && !make_unambiguous(file)) return outcome::broken;
    if (const std::string truncated = find_truncated(file); !truncated.empty()) {
      note(concat(truncated, ": the file is cut short"));
      return outcome::broken;
    }
    const module_handle loaded{binds_deeply ? dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD)
                                            : nullptr};
    if (loaded && !is_deeply_bound(loaded.get())) {
      note(concat(file, ": it is loaded already, so its symbols can no longer be bound deeply"));
      return outcome::broken;
    }
    if (void* const handle = dlopen(
            file.c_str(), RTLD_NOW | RTLD_LOCAL | (binds_deeply ? loader_flags::deep_bind : 0))) {
      modules.emplace_back(handle);
      if (binds_deeply && !is_deeply_bound(handle)) remember_deep_binding(handle);
      return outcome::opened;
    }
    const std::string reason = dlerror();
    const std::string culprit = file_at_fault(file, reason);
    if (culprit.find('/') != std::string::npos) {
      const std::string contents = start_of_file(culprit, longest_script);
      const bool is_text = contents.find('\0') == std::string::npos;
      const std::vector<std::string> inputs = script_inputs(is_text ? contents : "");
      if (!inputs.empty()) return open_script(culprit, inputs);
    }
    note(culprit.empty() ? concat(file, ": ", reason) : reason);
    return culprit == file && !was_passed_over(file) ? outcome::absent : outcome::broken;
  }

  // Whether the file exists although the loader reported it as missing, as it does for a broken
  // link.
  MORTISE_COLD bool was_passed_over(const std::string& file) {
    for (const std::string& folder :
         file[0] == '/' ? std::vector<std::string>(1) : search_directories()) {
      const std::string path = concat(folder, folder.empty() ? "" : "/", file);
      if (struct stat status{}; lstat(path.c_str(), &status) != 0) continue;
      if (!folder.empty() && is_for_other_machine(path)) {
        note(concat(path, ": this is no library that this machine can read"));
        continue;
      }
      note(concat(path, ": this is a broken link, or no library that this machine can read"));
      return true;
    }
    return false;
  }

  // Makes the path absolute: the loader identifies an open library by name, so "./a.so" could
  // return a library from another directory. Refuses a path with a variable that the loader would
  // expand, since there is no way to quote one.
  MORTISE_COLD bool make_unambiguous(std::string& path) {
    if (char folder[PATH_MAX]; path[0] != '/') {
      if (getcwd(folder, sizeof folder) == nullptr) {
        note(concat(path, ": the current folder: ", std::strerror(errno)));
        return false;
      }
      path = concat(folder, '/', std::string_view{path}.substr(path.starts_with("./") ? 2 : 0));
    }
    for (std::size_t at = 0; has_glibc && (at = path.find('$', at)) != std::string::npos;) {
      at += 1;
      const std::size_t start = path[at] == '{' ? at + 1 : at;
      std::size_t end = start;
      while (std::isalnum(static_cast<unsigned char>(path[end])) != 0 || path[end] == '_') ++end;
      const std::string_view word = std::string_view{path}.substr(start, end - start);
      if (!is_among(" ORIGIN LIB PLATFORM ", word) || (start != at && path[end] != '}')) continue;
      note(concat(path, ": the loader would replace $", word, " in this path"));
      return false;
    }
    return true;
  }

  MORTISE_COLD outcome open_script(const std::string& script,
                                   const std::vector<std::string>& inputs) {
    note(concat(
        script, ": a linker script",
        ++scripts_ > max_linker_scripts ? " that includes itself, or the 17th in a row" : ""));
    if (scripts_ > max_linker_scripts) return outcome::broken;
    for (const std::string& input : inputs) {
      // As the linker does, look beside the script first.
      const std::string beside = concat(script.substr(0, script.rfind('/') + 1), input);
      const bool is_beside = input[0] != '/' && !start_of_file(beside, 1).empty();
      if (open_with_versions(is_beside ? beside : input) != outcome::opened) return outcome::broken;
    }
    return outcome::opened;
  }

  std::size_t scripts_ = 0;
};

MORTISE_COLD std::vector<std::string> files_named_by(std::string_view name) {
  const bool is_file = name.find('/') != std::string_view::npos || name.ends_with(".so") ||
                       name.find(".so.") != std::string_view::npos;
  if (is_file) return {std::string{name}};
  if (name.starts_with("lib")) return {concat(name, ".so"), concat("lib", name, ".so")};
  return {concat("lib", name, ".so")};
}

}  // namespace

MORTISE_COLD result<std::vector<module_handle>> open_modules(std::string_view name,
                                                             bool binds_deeply) {
  if (binds_deeply && !has_glibc)
    return fail(errc::unsupported, "\n  nothing, since musl's loader cannot bind deeply");
  search attempt;
  attempt.binds_deeply = binds_deeply;
  for (const std::string& file : files_named_by(name)) {
    const search::outcome found = attempt.open_with_versions(file);
    if (found == search::outcome::opened) return std::move(attempt.modules);
    if (found == search::outcome::broken) break;
  }
  return fail(errc::load_failed, attempt.tried);
}

MORTISE_COLD std::string path_of(void* module) {
  return is_running_program(module) ? program_invocation_name : map_of(module).l_name;
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
