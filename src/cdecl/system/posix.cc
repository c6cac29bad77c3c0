// Running other programs, and the folder of caches, on POSIX. See <mortise/base/impl/system.h>.
#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_POSIX

#include <pwd.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include <mortise/base/impl/failure.h>
#include <mortise/base/system/posix.h>

extern "C" char** environ;  // NOLINT(*-redundant-declaration): only some systems declare it

namespace MORTISE_NAMESPACE::detail::os {
namespace {

// Stops once it has more than `most`.
std::string read_from(int source, std::size_t most) {
  std::string text;
  for (char block[1 << 14]; text.size() <= most;) {
    const ssize_t got = read(source, block, sizeof block);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) break;
    text.append(block, static_cast<std::size_t>(got));
  }
  return text;
}

constinit static_mutex wordexp_lock;  // That function is not thread-safe.
constexpr fork_handlers handlers{[] { wordexp_lock.lock(); }, [] { wordexp_lock.unlock(); },
                                 [] { wordexp_lock.unlock(); }};
const fork_watcher watcher{fork_stage::wordexp, handlers};

std::vector<char*> environment_for(const program_request& request) {
  static char plain_locale[] = "LC_ALL=C";
  std::vector<char*> environment;
  for (char** next = environ; next != nullptr && *next != nullptr; ++next) {
    if (!request.wants_english || !std::string_view{*next}.starts_with("LC_ALL="))
      environment.push_back(*next);
  }
  if (request.wants_english) environment.push_back(plain_locale);
  environment.push_back(nullptr);
  return environment;
}

result<pid_t> start(const program_request& request, int input, int output, int complaints) {
  std::vector<char*> arguments;
  arguments.reserve(request.words.size() + 1);
  for (const std::string& word : request.words)
    arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (!request.directory.empty())
    posix_spawn_file_actions_addchdir_np(&files, request.directory.c_str());
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, complaints, STDERR_FILENO);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, arguments[0], &files, nullptr, arguments.data(),
                                   environment_for(request).data());
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) return fail(errc::load_failed, std::strerror(failure));
  return child;
}

error unusable_folder(const std::string& folder, std::string_view why) {
  return fail(errc::load_failed, folder, ": ", why,
              "; set XDG_CACHE_HOME to a folder that only you can write");
}

// As the XDG specification says, a relative path is ignored. So is the environment of a program
// that has more rights than the user who set it.
const char* folder_in(const char* variable) {
#ifdef MORTISE_DETAIL_LINUX
  const char* const given = secure_getenv(variable);
#else
  const char* const given = issetugid() == 0 ? std::getenv(variable) : nullptr;
#endif
  return given != nullptr && *given == '/' ? given : nullptr;
}

result<std::filesystem::path> cache_home() {
  using std::filesystem::path;
  if (const char* const given = folder_in("XDG_CACHE_HOME")) return path{given};
  if (const char* const home = folder_in("HOME")) return path{home} / ".cache";
  // A service often has no HOME.
  passwd user{};
  passwd* found = nullptr;
  char strings[4096];
  if (getpwuid_r(geteuid(), &user, strings, sizeof strings, &found) == 0 && found != nullptr)
    return path{user.pw_dir} / ".cache";
  return unusable_folder("a home folder", "this user has none");
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* const given = std::getenv(name);
  return given != nullptr ? std::optional<std::string>{given} : std::nullopt;
}

result<std::vector<std::string>> split_words(const std::string& line) {
  // Only glibc's needs the lock. Others fork a shell, and our fork handlers take the same lock.
  std::unique_lock held{wordexp_lock, std::defer_lock};
  if (this_system == system_kind::linux_gnu) held.lock();
  wordexp_t split{};
  const int failure = wordexp(line.c_str(), &split, WRDE_NOCMD);
  std::vector<std::string> words;
  if (failure == 0) words.assign(split.we_wordv, split.we_wordv + split.we_wordc);
  if (failure == 0 || failure == WRDE_NOSPACE) wordfree(&split);
  if (failure == 0) return words;
  return fail(failure == WRDE_NOSPACE ? errc::out_of_memory : errc::invalid_argument,
              failure == WRDE_CMDSUB    ? "command substitution is not allowed"
              : failure == WRDE_BADCHAR ? "a newline or one of |&;<>(){} needs quotes"
              : failure == WRDE_NOSPACE ? "out of memory"
                                        : "a quote or an expansion is incomplete");
}

result<program_output> run_program(const program_request& request) {
  // Only the output is a pipe, so there is one stream to wait on and nothing can deadlock.
  const descriptor input{create_unnamed_file("source")};
  const descriptor complaints{create_unnamed_file("complaints")};
  int ends[2] = {-1, -1};
  create_pipe(ends);
  descriptor output{ends[0]};
  descriptor childs_output{ends[1]};
  if (input < 0 || complaints < 0 || output < 0 || childs_output < 0 ||
      pwrite(input, request.input.data(), request.input.size(), 0) != std::ssize(request.input))
    return fail(errc::load_failed, "cannot make its files: ", std::strerror(errno));
  MORTISE_TRY_LET(child, start(request, input, childs_output, complaints));

  childs_output.close();
  program_output made{read_from(output, request.max_output), {}, {}};
  const bool is_too_long = made.text.size() > request.max_output;
  output.close();
  if (is_too_long) kill(child, SIGKILL);
  int status = 0;
  pid_t waited = 0;
  while ((waited = waitpid(child, &status, 0)) < 0 && errno == EINTR) {
  }
  if (is_too_long) return fail(errc::limit_exceeded, "too much output");

  lseek(complaints, 0, SEEK_SET);
  made.complaints = read_from(complaints, request.max_output);
  if (waited == child) made.succeeded = status == 0;
  return made;
}

// Whoever can write the folder, or replace it, can run code in this process.
result<std::string> private_cache_folder(const std::string& name) {
  using std::filesystem::path;
  MORTISE_TRY_LET(home, cache_home());
  const path wanted = home / name;
  path made;
  for (const path& part : wanted) {
    made /= part;
    if (access(made.c_str(), F_OK) != 0 && mkdir(made.c_str(), 0700) != 0 && errno != EEXIST)
      return unusable_folder(wanted, std::strerror(errno));
  }
  std::error_code failure;
  const path folder = canonical(wanted, failure);
  if (failure) return unusable_folder(wanted, failure.message());
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0 || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    return unusable_folder(folder, "another user can write to it");
  for (path outer = folder.parent_path(); outer.has_relative_path(); outer = outer.parent_path()) {
    if (stat(outer.c_str(), &status) == 0 && (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
      return unusable_folder(folder, concat("any user can write to ", outer.native()));
  }
  return folder.native();
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
