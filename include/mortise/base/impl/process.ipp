// The fence on all threads, with its fallbacks, and the dispatch of fork handlers.
#pragma once

#include <mortise/base/impl/process.h>

#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include <mortise/base/impl/errno_guard.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

bool membarrier(int command) {
  const errno_guard guard;
  const bool succeeded = syscall(SYS_membarrier, command, 0, 0) == 0;
  return succeeded;
}

enum class membarrier_support : std::uint8_t { untried, unavailable, available, withdrawn };
constinit std::atomic<membarrier_support> membarrier_state{membarrier_support::untried};

// A fallback for membarrier: runs this thread on each core in turn. That switches out whichever
// thread was running on the core, and a context switch is a full fence. A core that this thread may
// not use is unavailable to the whole process, so it can be skipped.
bool visit_every_core() {
  cpu_set_t original;
  if (sched_getaffinity(0, sizeof original, &original) != 0) return false;
  bool has_moved = false;
  const auto cores = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF));
  for (std::size_t core = 0; core < cores && core < CPU_SETSIZE; ++core) {
    cpu_set_t one_core{};
    CPU_SET(core, &one_core);
    has_moved |= sched_setaffinity(0, sizeof one_core, &one_core) == 0;
  }
  sched_setaffinity(0, sizeof original, &original);
  return has_moved;
}

// Unmapping a page makes the kernel interrupt each core that runs this process, to flush the core's
// TLB. This fallback is the last resort, since some processors flush with no interrupt.
void unmap_a_written_page() {
  void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) std::abort();
  *static_cast<volatile char*>(page) = 1;
  munmap(page, 1);
}

constexpr std::size_t stage_count = static_cast<std::size_t>(fork_stage::callback_threads) + 1;

constinit std::array<std::atomic<const fork_handlers*>, stage_count> registered_fork_handlers{};
// The stages whose before() ran for this thread's fork. A stage that is registered during a fork
// takes no part in that fork.
constinit thread_local std::array<const fork_handlers*, stage_count> started_fork_handlers{};

void before_fork() {
  for (std::size_t stage = 0; stage < stage_count; ++stage) {
    started_fork_handlers[stage] = registered_fork_handlers[stage].load();
    if (started_fork_handlers[stage] != nullptr) started_fork_handlers[stage]->before();
  }
}

template <void (*fork_handlers::*Step)()>
void after_fork() {
  for (std::size_t stage = stage_count; stage-- != 0;) {
    if (started_fork_handlers[stage] != nullptr) (started_fork_handlers[stage]->*Step)();
  }
}

constinit pthread_rwlock_t fork_delay_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
constinit thread_local std::size_t fork_delay_depth = 0;
// The child's thread has a new id and cannot unlock its parent's lock, so it resets the lock.
constexpr fork_handlers delay_handlers{
    [] { pthread_rwlock_wrlock(&fork_delay_lock); },
    [] { pthread_rwlock_unlock(&fork_delay_lock); },
    [] { fork_delay_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; }};
const fork_watcher delay_watcher{fork_stage::delays, delay_handlers};

}  // namespace

fork_delay::fork_delay() noexcept {
  if (fork_delay_depth++ == 0) pthread_rwlock_rdlock(&fork_delay_lock);
}

fork_delay::~fork_delay() {
  if (--fork_delay_depth == 0) pthread_rwlock_unlock(&fork_delay_lock);
}

bool can_fence_all_threads() noexcept {
  if (membarrier_support untried = membarrier_support::untried; membarrier_state == untried) {
    const bool is_available = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    membarrier_state.compare_exchange_strong(
        untried, is_available ? membarrier_support::available : membarrier_support::unavailable);
  }
  return membarrier_state == membarrier_support::available;
}

void fence_all_threads() noexcept {
  if (membarrier_state < membarrier_support::available) return;
  if (membarrier_state == membarrier_support::available &&
      membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED))
    return;
  membarrier_state = membarrier_support::withdrawn;
  const errno_guard guard;
  if (!visit_every_core()) unmap_a_written_page();
}

fork_watcher::fork_watcher(fork_stage stage, const fork_handlers& handlers) noexcept {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  registered_fork_handlers[static_cast<std::size_t>(stage)] = &handlers;
  pthread_once(&once, [] {
    pthread_atfork(&before_fork, &after_fork<&fork_handlers::in_parent>,
                   &after_fork<&fork_handlers::in_child>);
  });
}

}  // namespace MORTISE_NAMESPACE::detail
