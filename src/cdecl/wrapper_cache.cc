// A cached file is the shared library, a line with the note, and a line with a checksum.
#include "src/cdecl/wrapper_cache.h"

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <fstream>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/file.h>
#include <mortise/base/impl/paths.h>

#include "src/cdecl/scratch_folder.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

namespace fs = std::filesystem;

// Change the number whenever the generated source or the note changes.
constexpr std::string_view cache_version = "1\n";
constexpr auto longest_kept = std::chrono::days{90};
constexpr int most_errors_quoted = 4;
constexpr std::size_t longest_error_quoted = 400;

constexpr bool is_windows = this_system == system_kind::windows;

error cannot_keep(std::string_view why) {
  return fail(errc::load_failed, "cannot keep compiled wrappers in ", why);
}

void remove_old_files(const std::string& folder) {
  const auto oldest = fs::file_time_type::clock::now() - longest_kept;
  std::error_code ignored;  // Another process may be removing them too.
  for (fs::directory_iterator next{to_path(folder), ignored}; next != fs::directory_iterator{};
       next.increment(ignored)) {
    if (next->last_write_time(ignored) < oldest && !ignored) fs::remove_all(next->path(), ignored);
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
  if (this_system == system_kind::macos)
    return fail(errc::unsupported, "it needs a compiled wrapper, and those are not built on macOS");
  result<std::string> folder = os::private_cache_folder("mortise/wrappers");
  if (!folder) return cannot_keep(folder.error().message());
  cache_entry made;
  made.key_ = std::move(key.append(cache_version));
  made.folder_ = *std::move(folder);
  made.file_ =
      concat(made.folder_, '/', std::hash<std::string>{}(made.key_), is_windows ? ".dll" : ".so");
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

result<compiled_wrapper> cache_entry::compile(const c_compiler& compiler, std::string_view source,
                                              std::vector<std::string> flags,
                                              const std::vector<std::string>& libraries) const {
  const scratch_folder scratch{to_path(folder_)};
  if (scratch.failure()) return cannot_keep(concat(folder_, ": ", scratch.failure().message()));
  // A DLL records its own name, and another wrapper that is linked to it asks for that name.
  const std::string output = text_of(scratch / to_path(file_).filename());
  // Lazy binding and no RELRO keep the wrapper's references open and writable, so that the `call`
  // layer can point them at the user's library. A DLL names that library in its imports instead.
  flags.insert(flags.begin(),
               {"-shared", is_windows ? "-static-libgcc" : "-fPIC", "-O2", "-g0", "-fwrapv",
                "-fno-strict-aliasing", "-fexceptions", "-fdiagnostics-color=never", "-pipe",
                is_windows ? "-Wl,--export-all-symbols" : "-Wl,-z,lazy,-z,norelro,--no-as-needed",
                "-o", output});
  flags.insert(flags.end(), {"-x", "c"});
  MORTISE_TRY_LET(ran, compiler.run(source, flags, libraries));
  return compiled_wrapper{read_start(output, max_declaration_text).value_or(""),
                          std::move(ran.complaints)};
}

result<void> cache_entry::store(std::string bytes, std::string_view note) const {
  remove_old_files(folder_);
  const scratch_folder scratch{to_path(folder_)};
  std::error_code failure = scratch.failure();
  bytes += concat('\n', note);
  std::ofstream written{scratch / "unfinished", std::ios::binary};
  written << bytes << '\n' << checksum_of(bytes);
  written.close();
  if (!failure && !written) failure.assign(errno, std::generic_category());
  if (!failure) fs::rename(scratch / "unfinished", to_path(file_), failure);
  // Windows cannot replace a DLL that another process has stored and loaded meanwhile.
  if (!failure || find()) return {};
  return cannot_keep(concat(folder_, ": ", failure.message()));
}

}  // namespace MORTISE_NAMESPACE::detail
