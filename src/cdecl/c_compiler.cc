#include "src/cdecl/c_compiler.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/process.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t longest_excerpt = 4096;

// A compiler's flag that chooses a layout rule. Of the flags for one rule, the last wins.
struct layout_flag {
  std::string_view rule;
  std::string_view spelling;  // A final '=' or '-' matches any value.
  bool is_default;            // for the target

  bool matches(std::string_view word) const {
    const bool takes_value = spelling.ends_with('=') || spelling.ends_with('-');
    return takes_value ? word.starts_with(spelling) : word == spelling;
  }
};

// Fails if the command leaves any layout rule other than the target's default.
result<void> check_layout_flags(const std::vector<std::string>& command, target machine) {
  const target_facts facts = facts_of(machine);
  const bool is_microsoft = facts.rules == layout_rules::microsoft;
  const bool has_x87 = machine == target::x86_64_linux_gnu || machine == target::i686_linux_gnu;
  const layout_flag flags[] = {
      {"char", "-fsigned-char", facts.char_is_signed},
      {"char", "-fno-unsigned-char", facts.char_is_signed},
      {"char", "-funsigned-char", !facts.char_is_signed},
      {"char", "-fno-signed-char", !facts.char_is_signed},
      {"bit-field sign", "-fsigned-bitfields", true},
      {"bit-field sign", "-fno-unsigned-bitfields", true},
      {"bit-field sign", "-funsigned-bitfields", false},
      {"bit-field sign", "-fno-signed-bitfields", false},
      {"bit-field layout", "-mms-bitfields", is_microsoft},
      {"bit-field layout", "-mno-ms-bitfields", !is_microsoft},
      {"enum", "-fshort-enums", false},
      {"enum", "-fno-short-enums", true},
      {"wchar_t", "-fshort-wchar", facts.wchar_size == 2},
      {"wchar_t", "-fno-short-wchar", facts.wchar_size != 2},
      {"packing", "-fpack-struct", false},
      {"packing", "-fno-pack-struct", true},
      {"packing limit", "-fpack-struct=", false},  // -fno-pack-struct does not undo this flag.
      {"byte order", "-fsso-struct=native", true},
      {"byte order", "-fsso-struct=little-endian", true},
      {"byte order", "-fsso-struct=", false},
      {"Microsoft C", "-fms-extensions", is_microsoft},
      {"Microsoft C", "-fno-ms-extensions", true},
      {"Plan 9 C", "-fplan9-extensions", false},
      {"Plan 9 C", "-fno-plan9-extensions", true},
      {"convention", "-mabi=ms", is_microsoft},
      {"convention", "-mabi=sysv", !is_microsoft},
      {"double", "-malign-double", facts.eight_byte_alignment == 8},
      {"double", "-mno-align-double", facts.eight_byte_alignment == 4},
      {"long double format", "-mlong-double-64", facts.long_double_size == 8},
      {"long double format", "-mlong-double-80", has_x87},
      {"long double format", "-mlong-double-", false},
      {"long double size", "-m96bit-long-double", facts.long_double_size == 12},
      {"long double size", "-m128bit-long-double", facts.long_double_size == 16}};

  std::vector<std::string_view> settled;
  for (std::size_t left = command.size(); left != 0; --left) {
    const std::string& word = command[left - 1];
    const layout_flag* const flag =
        std::ranges::find_if(flags, [&](const layout_flag& each) { return each.matches(word); });
    if (flag == std::end(flags) || std::ranges::count(settled, flag->rule) != 0) continue;
    if (!flag->is_default) {
      return fail(errc::unsupported, "the compiler's flag ", word,
                  " changes layouts in a way that is not followed");
    }
    settled.push_back(flag->rule);
  }
  return {};
}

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

constinit std::mutex wordexp_lock;  // That function is not thread-safe.
constexpr fork_handlers handlers{[] { wordexp_lock.lock(); }, [] { wordexp_lock.unlock(); },
                                 [] { wordexp_lock.unlock(); }};
const fork_watcher watcher{fork_stage::wordexp, handlers};

// Splits and expands $CC as a shell would, but runs no command.
result<std::vector<std::string>> words_of_cc() {
  const char* const chosen = std::getenv("CC");
  if (chosen == nullptr) return std::vector<std::string>{};
  const std::scoped_lock held{wordexp_lock};
  wordexp_t split{};
  const int failure = wordexp(chosen, &split, WRDE_NOCMD);
  std::vector<std::string> words;
  if (failure == 0) words.assign(split.we_wordv, split.we_wordv + split.we_wordc);
  if (failure == 0 || failure == WRDE_NOSPACE) wordfree(&split);
  if (failure == 0) return words;
  return fail(failure == WRDE_NOSPACE ? errc::out_of_memory : errc::invalid_argument,
              "cannot split CC=", chosen, " into words: ",
              failure == WRDE_CMDSUB    ? "command substitution is not allowed"
              : failure == WRDE_BADCHAR ? "a newline or one of |&;<>(){} needs quotes"
              : failure == WRDE_NOSPACE ? "out of memory"
                                        : "a quote or an expansion is incomplete");
}

result<std::vector<std::string>> usual_compiler(target machine) {
  using command = std::vector<std::string>;
  result<command> chosen = words_of_cc();
  if (!chosen || !chosen->empty()) return chosen;
  if (machine == target::native) return command{"cc"};
  if (machine == target::x86_64_windows_msvc)
    return command{"clang", "--target=x86_64-windows-msvc"};
  return command{concat(facts_of(machine).triple, "-gcc")};
}

}  // namespace

std::string_view compiler_output::excerpt() const noexcept {
  const std::string_view first = std::string_view{complaints}.substr(0, longest_excerpt);
  return first.substr(0, first.find_last_not_of('\n') + 1);
}

result<c_compiler> c_compiler::configure(const import_options& options, target machine) {
  c_compiler made;
  made.command_ = options.compiler;
  if (made.command_.empty()) {
    MORTISE_TRY_LET(usual, usual_compiler(machine));
    made.command_ = std::move(usual);
  }
  MORTISE_TRY(check_layout_flags(made.command_, machine));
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
    if (word.find('\0') != std::string::npos)
      return fail(errc::invalid_argument, "a compiler's argument cannot hold a NUL");
  }
  return made;
}

c_compiler c_compiler::for_wrappers(std::vector<std::string> command, std::string directory) {
  c_compiler made;
  made.command_ = std::move(command);
  std::erase(made.command_, "-w");
  if (access(directory.c_str(), X_OK) == 0) made.directory_ = std::move(directory);
  made.builds_wrappers_ = true;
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
  words.insert(words.end(), {builds_wrappers_ ? "-Wno-error" : "-w", "-"});
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::string plain_locale = "LC_ALL=C";
  std::vector<char*> environment;
  for (char** next = environ; next != nullptr && *next != nullptr; ++next) {
    if (!builds_wrappers_ || !std::string_view{*next}.starts_with("LC_ALL="))
      environment.push_back(*next);
  }
  if (builds_wrappers_) environment.push_back(plain_locale.data());
  environment.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (!directory_.empty()) posix_spawn_file_actions_addchdir_np(&files, directory_.c_str());
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, childs_output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, complaints, STDERR_FILENO);
  pid_t child = 0;
  const int failure =
      posix_spawnp(&child, arguments[0], &files, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) {
    return fail(errc::load_failed, "cannot run the C ",
                builds_wrappers_ ? "compiler '" : "preprocessor '", name(),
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

}  // namespace MORTISE_NAMESPACE::detail
