// Dispatches the handlers of fork(). See impl/system.h.
#pragma once

#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_POSIX

#include <pthread.h>

#include <array>
#include <atomic>

namespace MORTISE_NAMESPACE::detail::os {
namespace {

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

// By default, glibc lets a stream of readers starve a writer.
#ifdef MORTISE_DETAIL_GLIBC
#define MORTISE_DETAIL_UNLOCKED PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
#else
#define MORTISE_DETAIL_UNLOCKED PTHREAD_RWLOCK_INITIALIZER
#endif
constinit pthread_rwlock_t fork_delay_lock = MORTISE_DETAIL_UNLOCKED;
constinit thread_local std::size_t fork_delay_depth = 0;
// The child's thread has a new id and cannot unlock its parent's lock, so it resets the lock.
constexpr fork_handlers delay_handlers{[] { pthread_rwlock_wrlock(&fork_delay_lock); },
                                       [] { pthread_rwlock_unlock(&fork_delay_lock); },
                                       [] { fork_delay_lock = MORTISE_DETAIL_UNLOCKED; }};
const fork_watcher delay_watcher{fork_stage::delays, delay_handlers};

}  // namespace

fork_delay::fork_delay() noexcept {
  if (fork_delay_depth++ == 0) pthread_rwlock_rdlock(&fork_delay_lock);
}

fork_delay::~fork_delay() {
  if (--fork_delay_depth == 0) pthread_rwlock_unlock(&fork_delay_lock);
}

fork_watcher::fork_watcher(fork_stage stage, const fork_handlers& handlers) noexcept {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  registered_fork_handlers[static_cast<std::size_t>(stage)] = &handlers;
  pthread_once(&once, [] {
    pthread_atfork(&before_fork, &after_fork<&fork_handlers::in_parent>,
                   &after_fork<&fork_handlers::in_child>);
  });
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
