#include "src/base/process.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "src/base/kept_errno.h"

namespace mortise::detail {
namespace {

bool membarrier(int command) {
  const kept_errno guard;
  const bool succeeded = syscall(SYS_membarrier, command, 0, 0) == 0;
  return succeeded;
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

}  // namespace

bool can_order_all_threads() noexcept {
  static constinit std::atomic<int> answer{0};  // Not a guarded static, which a fork could tear.
  if (answer == 0) answer = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) ? 1 : -1;
  return answer > 0;
}

bool order_all_threads() noexcept { return membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED); }

void handle_forks(fork_stage stage, const fork_handlers& handlers) noexcept {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  stages[static_cast<std::size_t>(stage)] = &handlers;
  pthread_once(&once, [] {
    pthread_atfork(&before_fork, &after_fork<&fork_handlers::in_parent>,
                   &after_fork<&fork_handlers::in_child>);
  });
}

}  // namespace mortise::detail
