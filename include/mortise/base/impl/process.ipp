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

#include <mortise/base/impl/kept_errno.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

bool membarrier(int command) {
  const kept_errno guard;
  const bool succeeded = syscall(SYS_membarrier, command, 0, 0) == 0;
  return succeeded;
}

enum class fence : std::uint8_t { untried, never_offered, offered, withdrawn };
constinit std::atomic<fence> fence_state{fence::untried};

// Whatever thread ran on a core has been switched out once this one runs there, and a switch is a
// full fence. A core that refuses this thread is closed to the whole process.
bool visit_every_core() {
  cpu_set_t original;
  if (sched_getaffinity(0, sizeof original, &original) != 0) return false;
  bool has_moved = false;
  const auto cores = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF));
  for (std::size_t core = 0; core < cores && core < CPU_SETSIZE; ++core) {
    cpu_set_t only{};
    CPU_SET(core, &only);
    has_moved |= sched_setaffinity(0, sizeof only, &only) == 0;
  }
  sched_setaffinity(0, sizeof original, &original);
  return has_moved;
}

// The kernel interrupts each core that runs this process, to flush the page from its TLB. That is
// the last resort, since some processors flush with no interrupt.
void unmap_a_written_page() {
  void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) std::abort();
  *static_cast<volatile char*>(page) = 1;
  munmap(page, 1);
}

constexpr std::size_t stage_count = static_cast<std::size_t>(fork_stage::callback_threads) + 1;

constinit std::array<std::atomic<const fork_handlers*>, stage_count> stages{};
// A stage that joins during a fork has no part in that one.
constinit thread_local std::array<const fork_handlers*, stage_count> begun{};

void before_fork() {
  for (std::size_t stage = 0; stage < stage_count; ++stage) {
    begun[stage] = stages[stage].load();
    if (begun[stage] != nullptr) begun[stage]->before();
  }
}

template <void (*fork_handlers::*Step)()>
void after_fork() {
  for (std::size_t stage = stage_count; stage-- != 0;) {
    if (begun[stage] != nullptr) (begun[stage]->*Step)();
  }
}

constinit pthread_rwlock_t delays = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
constinit thread_local std::size_t own_delays = 0;
// The child's thread has a new id, so it cannot unlock what its parent locked.
constexpr fork_handlers delay_handlers{
    [] { pthread_rwlock_wrlock(&delays); }, [] { pthread_rwlock_unlock(&delays); },
    [] { delays = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; }};
const fork_watcher delay_watcher{fork_stage::delays, delay_handlers};

}  // namespace

fork_delay::fork_delay() noexcept {
  if (own_delays++ == 0) pthread_rwlock_rdlock(&delays);
}

fork_delay::~fork_delay() {
  if (--own_delays == 0) pthread_rwlock_unlock(&delays);
}

bool can_order_all_threads() noexcept {
  if (fence untried = fence::untried; fence_state == untried) {
    const bool is_offered = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    fence_state.compare_exchange_strong(untried,
                                        is_offered ? fence::offered : fence::never_offered);
  }
  return fence_state == fence::offered;
}

void order_all_threads() noexcept {
  if (fence_state < fence::offered) return;
  if (fence_state == fence::offered && membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
  fence_state = fence::withdrawn;
  const kept_errno guard;
  if (!visit_every_core()) unmap_a_written_page();
}

fork_watcher::fork_watcher(fork_stage stage, const fork_handlers& handlers) noexcept {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  stages[static_cast<std::size_t>(stage)] = &handlers;
  pthread_once(&once, [] {
    pthread_atfork(&before_fork, &after_fork<&fork_handlers::in_parent>,
                   &after_fork<&fork_handlers::in_child>);
  });
}

}  // namespace MORTISE_NAMESPACE::detail
