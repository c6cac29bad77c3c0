// Everything that Mortise asks of an operating system.
//
// ../system/ has the implementations: POSIX, the extras of Linux and of macOS, and Windows. Each
// part is compiled with the lowest layer that needs it, which its heading names. What is marked
// *optional* may do nothing, or answer that the system does not know.
//
// Paths, names and messages are in UTF-8.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <mortise/base/platform.h>
#include <mortise/base/result.h>

namespace MORTISE_NAMESPACE::detail::os {

// Memory and files (base)

// Zeroed pages, or null. Async-signal-safe.
void* allocate_pages(std::size_t size) noexcept;
void free_pages(void* pages, std::size_t size) noexcept;
// Returns an executable copy of `code`, followed by as many writable bytes, or null. No page is
// ever both. The size must be a multiple of 64 KiB. Free both halves with one free_pages().
unsigned char* map_code_and_data(std::span<const unsigned char> code) noexcept;
// Optional.
void prefer_huge_pages(void* memory, std::size_t size) noexcept;
// As whole.find(part), in linear time.
std::size_t find_bytes(std::string_view whole, std::string_view part);
// Whether AddressSanitizer is in the process, even if Mortise was compiled without it.
bool has_address_sanitizer() noexcept;

// On every system, open_for_reading() takes this path for standard input.
inline constexpr const char* standard_input = "/dev/stdin";
// Opens the file as binary. On failure returns null, and errno says why.
std::FILE* open_for_reading(const std::string& path);
// The message for a code from GetLastError(). On other systems, for a value of errno.
std::string describe_last_error(std::uint32_t code);

// Threads (base)

struct stack_bounds {
  std::uintptr_t lowest = 0;
  std::size_t size = 0;  // 0 if the system does not know
};
// The calling thread's own stack. It may allocate.
stack_bounds own_stack() noexcept;
// Optional: the return address of the first function of one of the system's fibers, or 0.
std::uintptr_t fiber_return_address() noexcept;

// Runs a function on each thread that asks for it, when that thread exits. Declare it constinit.
class thread_exit_hook {
 public:
  using handler = void (*)() noexcept;
  constexpr explicit thread_exit_hook(handler run) noexcept : run_{run} {}

  // Asks for the calling thread. Returns false if that cannot be arranged. It does not allocate.
  bool watch() noexcept;
  // No thread runs the handler after this, so a plug-in calls it when it is unloaded.
  void remove() noexcept;

 private:
  static constexpr std::uintptr_t removed = UINTPTR_MAX;

  handler run_;
  std::atomic<std::uintptr_t> key_{0};  // the system's key plus 1; 0 until the first watch()
};
// Runs `handler` if the calling thread calls exit(), before the atexit handlers. Every call must
// pass the same handler, which may also run when the thread exits.
void run_before_exit(thread_exit_hook::handler handler) noexcept;

// A mutex that is ready before any constructor runs, and stays usable at exit. Declare it
// constinit. std::mutex promises that only on some systems.
class static_mutex {
 public:
  constexpr static_mutex() noexcept {}  // NOLINT(modernize-use-equals-default): it is deleted.
  ~static_mutex() {}                    // NOLINT(modernize-use-equals-default)
  void lock() noexcept;
  void unlock() noexcept;

 private:
  union {
    std::conditional_t<this_system == system_kind::windows, void*, std::mutex> state_{};
  };
};

// Whether the shared library with this code is being unloaded, rather than the process exiting.
// Call it from a MORTISE_AT_UNLOAD function: a static object's destructor will not do, because its
// callers cannot be unwound.
bool is_unloading() noexcept;

// Optional. The first returns the state to pass to the second.
int disable_cancellation() noexcept;
void restore_cancellation(int state) noexcept;

// Optional. Whether fence_all_threads() is fast. If it is not, the caller must use atomics instead.
// The first call may take milliseconds. The answer becomes false if a sandbox forbids the fence.
bool can_fence_all_threads() noexcept;
// Runs a full memory fence on every running thread, so that the threads' fast paths need only a
// compiler fence. It need do nothing if can_fence_all_threads() has never returned true.
void fence_all_threads() noexcept;

// Signals (base). All of these are async-signal-safe.

// Whether a function with this return address is running as a signal handler. Optional.
std::optional<bool> is_signal_return(const void* return_address) noexcept;
// Whether `code` is the handler of `signal`, and that signal is blocked, as during its handler.
bool is_running_as_handler(int signal, const void* code) noexcept;
// False if the calling thread is surely not in a signal handler.
bool blocks_any_signal() noexcept;
// If the signal is a fault such as SIGSEGV, prints the message and restores the default action.
void let_fault_end_process(int signal, std::string_view message) noexcept;

// fork (base; optional)

// Before a fork, the stages acquire their locks in this order, because a thread that holds an
// earlier lock may need a later lock before it can release the earlier. After the fork, the stages
// run in reverse order.
enum class fork_stage : std::uint8_t {
  interpreters,
  delays,
  wordexp,
  callback_slots,
  callback_threads
};

// While a fork_delay exists, fork() on another thread waits. Hold one while using any lock that has
// no fork_stage of its own, so that a child never inherits the lock in a locked state. Never hold
// one while users' code runs.
class fork_delay {
 public:
  fork_delay() noexcept;
  fork_delay(const fork_delay&) = delete;
  ~fork_delay();
};

struct fork_handlers {
  void (*before)();
  void (*in_parent)();
  void (*in_child)();
};

// Registers the handlers of one stage. Define each fork_watcher at namespace scope: handlers
// registered at first use could miss a fork that had already begun. `handlers` must have static
// storage duration.
struct fork_watcher {
  fork_watcher(fork_stage stage, const fork_handlers& handlers) noexcept;
};

// Libraries (call)
//
// A *module* is a loaded program or library. It is identified by the system's handle for it, as
// dlopen() or LoadLibrary() returns. A plain `void*` does not keep the module loaded.

struct module_closer {
  void operator()(void* module) const noexcept;
};
using module_handle = std::unique_ptr<void, module_closer>;

// Opens a library by short name, file name or path. Returns at least one module, and more if the
// name leads to a linker script. The error's message lists the attempts, each on a new line.
result<std::vector<module_handle>> open_modules(std::string_view name, bool binds_deeply);
// Opens a wrapper (types/header_item.h), whose references need not all be resolved yet.
result<module_handle> open_wrapper(const std::string& path);
result<module_handle> open_running_program();
enum class reopen_as : std::uint8_t { another_handle, global, permanent };
// Null if the system cannot open the module again.
module_handle reopen(void* module, reopen_as how = reopen_as::another_handle);

bool is_running_program(void* module);
std::string path_of(void* module);
// Whether programs that are linked to the module ask for it by this file name.
bool has_soname(void* module, std::string_view soname);
bool is_loaded(const char* soname);

// The numbers of dlopen()'s flags, for scripts. A system that lacks a flag has Linux's number.
struct loader_flags {
  static constexpr bool is_macos = this_system == system_kind::macos;
  static constexpr int lazy = 1;
  static constexpr int now = 2;
  static constexpr int local = is_macos ? 4 : 0;
  static constexpr int global = is_macos ? 8 : 0x100;
  static constexpr int no_load = is_macos ? 0x10 : 4;
  static constexpr int no_delete = is_macos ? 0x80 : 0x1000;
  static constexpr int deep_bind = is_macos ? 0x1000 : 8;
};

// Symbols (call)

// "name", or where symbols have versions, "name@VERSION" or nm's "name@@VERSION".
struct symbol_name {
  explicit symbol_name(std::string_view written)
      : plain{written.substr(0, has_versions ? written.find('@') : written.size())},
        has_version{plain.size() != written.size()} {
    written.remove_prefix(plain.size());
    if (has_version) version = written.substr(written.starts_with("@@") ? 2 : 1);
  }

  static constexpr bool has_versions =
      this_system == system_kind::linux_gnu || this_system == system_kind::linux_musl;
  std::string plain;
  std::string version;
  bool has_version;
};

// Returns nullopt if there is no such symbol. A symbol may exist and be null.
std::optional<void*> find_symbol(void* module, const symbol_name& name);
// The symbol that code with no preference would be bound to, or null.
void* global_symbol(const char* name);
// Whether `address` is the C library's function of that name, or the program's replacement for it.
bool is_c_library_function(const char* name, const void* address);
// Optional: whether this is the address of setjmp(), vfork() or the like.
bool returns_twice(const void* address) noexcept;
// Null if the address is in no module, as for thread-local storage.
void* module_at(const void* address);

struct segment_facts {
  bool is_mapped = false;  // false for thread-local storage
  bool is_writable = false;
  bool is_executable = false;
  // Optional. If the address is in this thread's own storage: an address in the module it is for.
  const void* thread_local_to = nullptr;
};
segment_facts segment_at(const void* address);

struct symbol_facts {
  bool is_variable = false;  // both are false if the system does not know
  bool is_function = false;
  std::size_t size = 0;
};
// Optional. If several symbols share the address, prefers the one with this name.
symbol_facts symbol_at(const void* address, const symbol_name& name);
symbol_facts thread_local_symbol(const segment_facts& segment, const symbol_name& name);

// Returns the address that a library's own code uses for the variable defined at `definition`. On
// Linux, a program that refers to the variable gets a copy of it at start-up, and from then on the
// library uses that copy.
void* variable_in_use(void* definition, const symbol_name& name);

// A word of a module that the loader sets to the address of a function or an ordinary variable.
struct symbol_reference {
  const char* name;
  std::uintptr_t* slot;
  std::uintptr_t addend;
  bool is_required;  // The module does not define the symbol, and the reference is not weak.
};
// Empty on a system where each reference names its library, and so cannot be bound to another.
std::vector<symbol_reference> references_in(void* module);

// Other programs (cdecl; implemented in src/cdecl/system/)

std::optional<std::string> environment_variable(const char* name);
// Splits a command line into words as the system's shell would, but runs no command.
result<std::vector<std::string>> split_words(const std::string& line);

struct program_request {
  std::vector<std::string> words;  // the program, which is searched for on PATH, and its arguments
  std::string_view input;
  std::string directory;  // empty for the current one
  bool wants_english = false;
  std::size_t max_output = 0;
};
struct program_output {
  std::string text;
  std::string complaints;
  std::optional<bool> succeeded;  // unknown to a program that ignores SIGCHLD
};
// Never uses a shell. Fails with errc::limit_exceeded if the program writes more than `max_output`.
// Any other error's message is the reason why the program did not start.
result<program_output> run_program(const program_request& request);

// Creates the folder of that relative name among the user's caches, and returns its path. Fails if
// another user could change the folder's files.
result<std::string> private_cache_folder(const std::string& name);

}  // namespace MORTISE_NAMESPACE::detail::os
