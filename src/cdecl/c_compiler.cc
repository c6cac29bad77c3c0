#include "src/cdecl/c_compiler.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "src/base/failure.h"

namespace mortise::detail {
namespace {

constexpr std::size_t longest_excerpt = 4096;

constexpr std::string_view layout_flags[] = {
    "-fpack-struct",      "-fshort-",        "-fsigned-char",      "-funsigned-",
    "-fsso-struct",       "-fms-extensions", "-fplan9-extensions", "-mabi=ms",
    "-malign-double",     "-mlong-double-",  "-mms-bitfields",     "-m128bit-long-double",
    "-m96bit-long-double"};

// Never 0, 1 or 2, even in a program that has closed those, since the child needs them free.
class descriptor {
 public:
  explicit descriptor(int number) : number_{fcntl(number, F_DUPFD_CLOEXEC, 3)} { ::close(number); }
  descriptor(const descriptor&) = delete;
  ~descriptor() { close(); }

  operator int() const { return number_; }
  void close() {
    if (number_ >= 0) ::close(std::exchange(number_, -1));
  }

 private:
  int number_;
};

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

std::vector<std::string> usual_compiler(target machine) {
  std::vector<std::string> words;
  const char* const chosen = std::getenv("CC");
  for (std::string_view rest = chosen != nullptr ? chosen : ""; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
    if (!word.empty()) words.emplace_back(word);
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  if (!words.empty()) return words;
  if (machine == target::native) return {"cc"};
  if (machine == target::x86_64_windows_msvc) return {"clang", "--target=x86_64-windows-msvc"};
  return {concat(facts_of(machine).triple, "-gcc")};
}

}  // namespace

std::string_view compiler_output::excerpt() const noexcept {
  const std::string_view first = std::string_view{complaints}.substr(0, longest_excerpt);
  return first.substr(0, first.find_last_not_of('\n') + 1);
}

result<c_compiler> c_compiler::configure(const import_options& options, target machine) {
  c_compiler made;
  made.command_ = options.compiler.empty() ? usual_compiler(machine) : options.compiler;
  // Each is joined to its flag, and a relative folder starts with "./", so that none can be read
  // as another flag, a response file or the system root.
  for (const std::string& folder : options.include_directories) {
    made.command_.push_back(concat(folder.starts_with('/') ? "-I" : "-I./", folder));
  }
  for (const std::string& definition : options.definitions) {
    if (definition.empty() || definition[0] == '@' || definition[0] == '-' ||
        definition.find_first_of("\r\n") != std::string::npos) {
      return fail(errc::invalid_argument, "'", definition,
                  "' is not a definition; write NAME or NAME=VALUE, on one line");
    }
    made.command_.push_back("-D" + definition);
  }
  for (const std::string& word : made.command_) {
    if (std::ranges::any_of(layout_flags,
                            [&](std::string_view flag) { return word.starts_with(flag); })) {
      return fail(errc::unsupported, "the compiler's flag ", word,
                  " changes layouts in a way that is not followed");
    }
    if (word.find('\0') != std::string::npos)
      return fail(errc::invalid_argument, "a compiler's argument cannot hold a NUL");
  }
  return made;
}

result<std::string> c_compiler::preprocess(std::string_view source,
                                           std::vector<std::string> flags) const {
  flags.insert(flags.end(), {"-E", "-x", "c"});
  MORTISE_TRY_LET(output, run(source, flags));
  if (output.succeeded) return std::move(output.text);
  return fail(errc::load_failed, "the preprocessor '", name(), "' failed:\n", output.excerpt());
}

result<compiler_output> c_compiler::run(std::string_view source,
                                        const std::vector<std::string>& flags) const {
  // Only the output is a pipe, so there is one stream to wait on and nothing can deadlock.
  const descriptor input{memfd_create("source", MFD_CLOEXEC)};
  const descriptor complaints{memfd_create("complaints", MFD_CLOEXEC)};
  int ends[2] = {-1, -1};
  const bool has_pipe = pipe2(ends, O_CLOEXEC) == 0;
  descriptor output{ends[0]};
  descriptor childs_output{ends[1]};
  if (!has_pipe || input < 0 || complaints < 0 || output < 0 || childs_output < 0 ||
      pwrite(input, source.data(), source.size(), 0) != static_cast<ssize_t>(source.size())) {
    return fail(errc::load_failed,
                "cannot make files for the preprocessor: ", std::strerror(errno));
  }

  std::vector<std::string> words = command_;
  words.insert(words.end(), flags.begin(), flags.end());
  words.insert(words.end(), {"-w", "-"});
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, childs_output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, complaints, STDERR_FILENO);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) {
    return fail(errc::load_failed, "cannot run the C preprocessor '", name(),
                "': ", std::strerror(failure), "; set CC to a C compiler");
  }

  childs_output.close();
  compiler_output made{read_from(output, max_declaration_text), {}};
  const bool is_too_long = made.text.size() > max_declaration_text;
  output.close();
  if (is_too_long) kill(child, SIGKILL);
  int status = 0;
  pid_t waited = 0;
  while ((waited = waitpid(child, &status, 0)) < 0 && errno == EINTR) {
  }
  if (is_too_long) return fail(errc::limit_exceeded, "the preprocessor wrote more than 64 MiB");

  lseek(complaints, 0, SEEK_SET);
  made.complaints = read_from(complaints, max_declaration_text);
  // A program that ignores SIGCHLD gets no status. With -w, any complaint is an error.
  made.succeeded = waited == child ? status == 0 : made.complaints.empty();
  return made;
}

}  // namespace mortise::detail
