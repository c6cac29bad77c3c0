// Memory, files, threads and signals, as far as POSIX has them. See impl/system.h.
#pragma once

#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_POSIX

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/system/posix.h>

namespace MORTISE_NAMESPACE::detail::os {

void* allocate_pages(std::size_t size) noexcept {
  const errno_guard guard;
  void* const pages =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

void free_pages(void* pages, std::size_t size) noexcept { munmap(pages, size); }

MORTISE_COLD unsigned char* map_code_and_data(std::span<const unsigned char> code) noexcept {
  const errno_guard guard;
  auto* const pages = static_cast<unsigned char*>(allocate_pages(2 * code.size()));
  if (pages == nullptr) return nullptr;
  constexpr int executable = PROT_READ | PROT_EXEC;
  // A sandbox that forbids making a written page executable may still let a file be mapped.
  const descriptor file{create_unnamed_file("mortise-trampolines")};
  bool is_mapped =
      file >= 0 && write(file, code.data(), code.size()) == static_cast<ssize_t>(code.size()) &&
      mmap(pages, code.size(), executable, MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED;
  // A failed MAP_FIXED may have removed the pages, so they are mapped again.
  if (!is_mapped && mmap(pages, code.size(), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
    memcpy(pages, code.data(), code.size());
    is_mapped = mprotect(pages, code.size(), executable) == 0;
  }
  if (!is_mapped) {
    free_pages(pages, 2 * code.size());
    return nullptr;
  }
  auto* const start = reinterpret_cast<char*>(pages);
  __builtin___clear_cache(start, start + code.size());
  return pages;
}

std::size_t find_bytes(std::string_view whole, std::string_view part) {
  const void* const found = memmem(whole.data(), whole.size(), part.data(), part.size());
  return found != nullptr ? static_cast<std::size_t>(static_cast<const char*>(found) - whole.data())
         : part.empty()   ? 0
                          : std::string_view::npos;
}

std::FILE* open_for_reading(const std::string& path) { return std::fopen(path.c_str(), "rbe"); }

MORTISE_COLD std::string describe_last_error(std::uint32_t code) {
  return std::generic_category().message(static_cast<int>(code));
}

// A key, because a thread_local with a destructor would prevent a plug-in from being unloaded, and
// is never destroyed if it is constructed as late as in another key's destructor.
bool thread_exit_hook::watch() noexcept {
  std::uintptr_t key = key_.load(std::memory_order_acquire);
  if (pthread_key_t made{}; key == 0) {
    const auto run = [](void* hook) { static_cast<thread_exit_hook*>(hook)->run_(); };
    if (pthread_key_create(&made, run) != 0) return false;
    if (key_.compare_exchange_strong(key, std::uintptr_t{made} + 1)) {
      key = std::uintptr_t{made} + 1;
    } else {
      pthread_key_delete(made);
    }
  }
  return key != removed && pthread_setspecific(static_cast<pthread_key_t>(key - 1), this) == 0;
}

void thread_exit_hook::remove() noexcept {
  const std::uintptr_t key = key_.exchange(removed);
  if (key != 0 && key != removed) pthread_key_delete(static_cast<pthread_key_t>(key - 1));
}

// exit() destroys the calling thread's thread_local objects before it runs any atexit handler.
void run_before_exit(thread_exit_hook::handler handler) noexcept {
  struct exit_watcher {
    ~exit_watcher() { run(); }
    thread_exit_hook::handler run;
  };
  thread_local const exit_watcher watcher{handler};
}

void static_mutex::lock() noexcept { state_.lock(); }
void static_mutex::unlock() noexcept { state_.unlock(); }

int disable_cancellation() noexcept {
  int state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
  return state;
}

void restore_cancellation(int state) noexcept { pthread_setcancelstate(state, &state); }

bool is_running_as_handler(int signal, const void* code) noexcept {
  const errno_guard guard;
  struct sigaction action{};
  sigset_t blocked;
  return signal > 0 && signal < NSIG && sigaction(signal, nullptr, &action) == 0 &&
         reinterpret_cast<void*>(action.sa_handler) == code &&
         pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 && sigismember(&blocked, signal) == 1;
}

bool blocks_any_signal() noexcept {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int signal = 1; signal < NSIG; ++signal) {
    if (sigismember(&blocked, signal) == 1) return true;
  }
  return false;
}

void let_fault_end_process(int signal, std::string_view message) noexcept {
  if (signal != SIGSEGV && signal != SIGBUS && signal != SIGFPE && signal != SIGILL) return;
  const errno_guard guard;
  (void)!write(STDERR_FILENO, message.data(), message.size());
  ::signal(signal, SIG_DFL);
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
