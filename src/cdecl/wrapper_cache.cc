// A cached file is the shared library, a line with the note, and a line with a checksum.
#include "src/cdecl/wrapper_cache.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/file.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

namespace fs = std::filesystem;

// Change the number whenever the generated source or the note changes.
constexpr std::string_view cache_version = "1\n";
constexpr auto longest_kept = std::chrono::days{90};
constexpr int most_errors_quoted = 4;
constexpr std::size_t longest_error_quoted = 400;

error unusable_folder(const std::string& folder, std::string_view why) {
  return fail(errc::load_failed, "cannot keep compiled wrappers in ", folder, ": ", why,
              "; set XDG_CACHE_HOME to a folder that only you can write");
}

result<fs::path> cache_home() {
  // As the XDG specification says, a relative path is ignored.
  if (const char* const given = secure_getenv("XDG_CACHE_HOME"); given != nullptr && *given == '/')
    return fs::path{given};
  if (const char* const home = secure_getenv("HOME"); home != nullptr && *home == '/')
    return fs::path{home} / ".cache";
  // A service often has no HOME.
  passwd user{};
  passwd* found = nullptr;
  char strings[4096];
  if (getpwuid_r(geteuid(), &user, strings, sizeof strings, &found) == 0 && found != nullptr)
    return fs::path{user.pw_dir} / ".cache";
  return unusable_folder("a home folder", "this user has none");
}

// Whoever can write the folder, or replace it, can run code in this process.
result<std::string> private_folder() {
  MORTISE_TRY_LET(home, cache_home());
  const fs::path wanted = home / "mortise" / "wrappers";
  fs::path made;
  for (const fs::path& part : wanted) {
    made /= part;
    if (access(made.c_str(), F_OK) != 0 && mkdir(made.c_str(), 0700) != 0 && errno != EEXIST)
      return unusable_folder(wanted, std::strerror(errno));
  }
  std::error_code failure;
  const fs::path folder = fs::canonical(wanted, failure);
  if (failure) return unusable_folder(wanted, failure.message());
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return unusable_folder(folder, "another user can write to it");
  for (fs::path outer = folder.parent_path(); outer.has_relative_path();
       outer = outer.parent_path()) {
    if (stat(outer.c_str(), &status) == 0 && (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
      return unusable_folder(folder, concat("any user can write to ", outer.native()));
  }
  return folder.native();
}

void remove_old_files(const std::string& folder) {
  const auto oldest = fs::file_time_type::clock::now() - longest_kept;
  std::error_code ignored;  // Another process may be removing them too.
  for (fs::directory_iterator next{folder, ignored}; next != fs::directory_iterator{};
       next.increment(ignored)) {
    if (next->last_write_time(ignored) < oldest && !ignored) fs::remove(next->path(), ignored);
  }
}

}  // namespace

std::string compiled_wrapper::errors() const {
  std::string quoted;
  int count = 0;
  for (std::string_view rest = complaints; !rest.empty() && count < most_errors_quoted;) {
    const std::string_view line = first_line(rest);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const std::size_t start = line.find("error: ");
    if (start == std::string_view::npos && line.find("ld: ") == std::string_view::npos) continue;
    // A place in the generated source would mean nothing to the user.
    const bool is_generated = line.starts_with("<stdin>") && start != std::string_view::npos;
    const std::string_view shown = line.substr(is_generated ? start : 0, longest_error_quoted);
    // Our own use of that built-in fails only because of an earlier error.
    if (quoted.find(shown) != std::string::npos ||
        shown.find("__builtin_choose_expr") != std::string_view::npos)
      continue;
    quoted += concat("\n  ", shown);
    ++count;
  }
  return quoted.empty() ? concat("\n  ", first_line(complaints)) : quoted;
}

result<cache_entry> cache_entry::locate(std::string key) {
  MORTISE_TRY_LET(folder, private_folder());
  cache_entry made;
  made.key_ = std::move(key.append(cache_version));
  made.folder_ = std::move(folder);
  made.file_ = concat(made.folder_, '/', std::hash<std::string>{}(made.key_), ".so");
  return made;
}

std::string cache_entry::checksum_of(std::string_view contents) const {
  return concat(std::hash<std::string>{}(concat(contents, key_)));
}

std::optional<std::string> cache_entry::find() const {
  const std::string whole = read_start(file_, max_declaration_text).value_or("");
  const std::size_t end = whole.rfind('\n');
  if (end == std::string::npos) return std::nullopt;
  const std::string_view contents = std::string_view{whole}.substr(0, end);
  if (whole.substr(end + 1) != checksum_of(contents)) return std::nullopt;
  return std::string{contents.substr(contents.rfind('\n') + 1)};
}

result<std::string> cache_entry::make_temporary() const {
  std::string path = folder_ + "/unfinished-XXXXXX";
  const int opened = mkostemp(path.data(), O_CLOEXEC);
  if (opened < 0) return unusable_folder(folder_, std::strerror(errno));
  close(opened);
  return path;
}

result<compiled_wrapper> cache_entry::compile(const c_compiler& compiler, std::string_view source,
                                              std::vector<std::string> flags) const {
  MORTISE_TRY_LET(output, make_temporary());
  // Lazy binding and no RELRO keep the wrapper's references open and writable, so that the `call`
  // layer can point them at the user's library.
  flags.insert(flags.begin(), {"-shared", "-fPIC", "-O2", "-g0", "-fwrapv", "-fno-strict-aliasing",
                               "-fexceptions", "-fdiagnostics-color=never", "-pipe",
                               "-Wl,-z,lazy,-z,norelro,--no-as-needed", "-o", output});
  flags.insert(flags.end(), {"-x", "c"});
  result<compiler_output> ran = compiler.run(source, flags);
  std::string bytes = read_start(output, max_declaration_text).value_or("");
  unlink(output.c_str());
  if (!ran) return std::move(ran).error();
  return compiled_wrapper{std::move(bytes), std::move(ran->complaints)};
}

result<void> cache_entry::store(std::string bytes, std::string_view note) const {
  remove_old_files(folder_);
  MORTISE_TRY_LET(unfinished, make_temporary());
  bytes += concat('\n', note);
  std::ofstream written{unfinished, std::ios::binary};
  written << bytes << '\n' << checksum_of(bytes);
  written.close();
  if (written && rename(unfinished.c_str(), file_.c_str()) == 0) return {};
  error failure = unusable_folder(folder_, std::strerror(errno));
  unlink(unfinished.c_str());
  return failure;
}

}  // namespace MORTISE_NAMESPACE::detail
