// The registry of interpreters, and its handling of fork().
//
// A host's data is consistent only while no thread is running the host's code, so the forking
// thread first takes every interpreter's lock that it can get within a time limit. An interpreter
// that stays busy is closed in the child.
#include <memory>
#include <set>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/lazy.h>
#include <mortise/base/impl/system.h>

#include "src/state/core.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::chrono::milliseconds longest_wait{250};
// The limit for the interpreter that the forking thread will return to. This wait is bounded too,
// because the lock's holder may be waiting for a mutex that the forking thread holds.
constexpr std::chrono::milliseconds longest_wait_for_own{3000};

struct fork_in_progress {
  // Takes the locks on the thread's behalf, because the thread's own record can hold only one lock.
  lock_user* stand_in = new lock_user;
  std::vector<std::shared_ptr<interpreter_lock>> taken;
};
constinit MORTISE_DETAIL_PER_THREAD per_thread<fork_in_progress*> forking;

void before_fork() {
  const errno_guard guard;
  registry& all = registry::instance();
  forking() = new fork_in_progress;
  std::set<std::shared_ptr<interpreter_lock>> locks;
  {
    const std::scoped_lock held{all.mutex};
    for (const auto& [id, core] : all.interpreters) locks.insert(core->lock);
  }
  const auto take = [](const std::shared_ptr<interpreter_lock>& lock,
                       std::chrono::milliseconds wait) {
    if (lock->take(*forking()->stand_in,
                   {.deadline = interpreter_lock::clock::now() + wait, .is_urgent = true}))
      forking()->taken.push_back(lock);
  };
  if (this_os_thread() != nullptr && !this_os_thread()->scopes.empty()) {
    const std::shared_ptr<interpreter_lock>& own = this_os_thread()->innermost_lock();
    locks.erase(own);
    if (this_os_thread()->current == nullptr) take(own, longest_wait_for_own);
  }
  for (const std::shared_ptr<interpreter_lock>& lock : locks) take(lock, longest_wait);
  all.mutex.lock();
}

void end_fork() {
  forking()->stand_in->release();
  delete std::exchange(forking(), nullptr);
}

void after_fork_in_parent() {
  const errno_guard guard;
  registry::instance().mutex.unlock();
  for (const std::shared_ptr<interpreter_lock>& lock : forking()->taken)
    lock->drop(*forking()->stand_in);
  end_fork();
}

void after_fork_in_child() {
  registry& all = registry::instance();
  std::construct_at(&all.import_ended);
  const bool was_main_busy = all.main_lock->reset_in_child(this_os_thread(), *forking()->stand_in);
  for (const auto& [id, core] : all.interpreters) {
    core->continue_in_child(
        core->lock == all.main_lock
            ? was_main_busy
            : core->lock->reset_in_child(this_os_thread(), *forking()->stand_in));
  }
  if (all.main != nullptr && all.main->is_closing) all.main = nullptr;
  all.mutex.unlock();
  end_fork();
}

constexpr os::fork_handlers registry_fork_handlers{&before_fork, &after_fork_in_parent,
                                                   &after_fork_in_child};
const os::fork_watcher registry_fork_watcher{os::fork_stage::interpreters, registry_fork_handlers};

constinit lazy<registry> only_registry;

// The registry is freed only by dlclose(). At exit it must stay, because C may still call back.
MORTISE_AT_UNLOAD(101) void free_registry_of_plugin() {
  const registry* const all = only_registry.peek();
  if (all != nullptr && os::is_unloading() && all->interpreters.empty()) only_registry.destroy();
}

}  // namespace

void interpreter_core::continue_in_child(bool was_busy) {
  signal_calls.clear_in_child();
  import_waiters = 0;
  for (thread_core* next = newest_thread; next != nullptr;) {
    thread_core& thread = *std::exchange(next, next->older_);
    if (thread.owner_ != this_os_thread()) mark_dead(thread);
  }
  // The thread that was to finish closing may not exist in the child.
  if (is_closing) retain();
  if (!was_busy) return;
  // The interpreter's values may be half modified. The extra scope and reference ensure that they
  // are never freed.
  is_closing = is_broken_by_fork = true;
  lock->due = 1;
  ++scopes_inside;
  retain();
}

registry& registry::instance() { return only_registry.get(); }

}  // namespace MORTISE_NAMESPACE::detail
