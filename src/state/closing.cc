// Closing an interpreter, and freeing what its threads leave behind.
//
// close() only refuses new entries and runs the pending calls and exit handlers. The values are
// freed when the last thread has left, so a thread that returns from a long C call still finds
// everything that its frames refer to.
#include <algorithm>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/failure.h>

#include "src/state/codec_tables.h"
#include "src/state/core.h"
#include "src/state/name_table.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

// Bounds the work when exit handlers or destructors keep adding more handlers or values.
constexpr int max_rounds = 100;
// Without this bound, handlers that each add two more would fill memory.
constexpr std::size_t max_late_handlers = 1 << 16;

}  // namespace

ignorable_result interpreter_handle::close() const { return core_->close(); }

error interpreter_handle::closed_error() const { return core_->closed_error(); }

error interpreter_core::closed_error() const {
  const std::scoped_lock held{registry::instance().mutex};
  return fail(errc::closed, "interpreter ", id, " is closed",
              is_broken_by_fork ? ": another thread was running it when the process forked" : "");
}

result<void> interpreter_core::close() noexcept {
  const errno_guard guard;
  {
    registry& all = registry::instance();
    const std::scoped_lock held{all.mutex};
    if (is_closing.exchange(true)) return {};
    if (all.main == this) all.main = nullptr;
    all.import_ended.notify_all();
  }
  lock->due = 1;
  lock->wake_waiters();

  const attach_scope::place entered = os_thread::enter(*this, entry_purpose::close);
  thread_core& thread = *entered.thread;
  const attach_scope scope{entered, thread.id_};
  thread.is_finalising_ = true;
  result<void> first_failure;
  const auto keep_first_failure = [&](result<void> done) {
    if (first_failure && !done) first_failure = std::move(done);
  };
  // A thread that is in the middle of a pending call may never return to run the remaining calls.
  call_runner = nullptr;
  do keep_first_failure(run_pending_calls(thread));
  while (has_calls);
  for (int round = 0; round < max_rounds && !exit_handlers.empty(); ++round) {
    if (round != 0 && exit_handlers.size() > max_late_handlers) break;
    for (auto handlers = std::exchange(exit_handlers, {}); !handlers.empty(); handlers.pop_back())
      keep_first_failure((*handlers.back())());
  }
  thread.is_finalising_ = false;
  awaits_teardown = true;
  return first_failure;
}

void interpreter_core::mark_frames_returned(thread_core& thread) noexcept {
  for (frame_record* next = thread.top_record_.get(); next != nullptr; next = next->back.get())
    next->running = nullptr;
}

void interpreter_core::take_values(thread_core& thread, std::vector<ref<object>>& taken) {
  for (ref<object>* value : {&thread.error_, &thread.dictionary_, &thread.async_exception_,
                             &thread.hooks_[0].subject, &thread.hooks_[1].subject}) {
    if (*value) taken.push_back(std::exchange(*value, {}));
  }
  thread.hooks_[0].function = thread.hooks_[1].function = nullptr;
  thread.has_hooks_ = false;
}

void interpreter_core::free_dead_threads() noexcept {
  const errno_guard guard;
  const immediate_destruction destroy_at_once;
  std::vector<thread_core*> exited;
  decltype(deferred_handlers) handlers;
  {
    const std::scoped_lock held{registry::instance().mutex};
    has_dead_threads = false;
    exited.swap(dead_threads);
    handlers.swap(deferred_handlers);
  }
  for (const auto& [destroy, handler] : handlers) destroy(handler);
  std::vector<ref<object>> values;
  for (thread_core* thread : exited) {
    // Each open scope held a reference. The caller holds one too, so the count cannot reach zero
    // here.
    scopes_inside -= thread->attach_depth_;
    count -= thread->attach_depth_;
    dead_threads_counters.allocations += thread->counters_.allocations;
    dead_threads_counters.deallocations += thread->counters_.deallocations;
    if (call_runner == thread) {
      call_runner = nullptr;
      has_calls = true;
    }
    // If the thread exited in the middle of close(), the last thread to leave must do the teardown.
    awaits_teardown |= thread->is_finalising_;
    abandon_imports(*thread);
    take_values(*thread, values);
    thread->destroy_(thread);
  }
}

// Releases the interpreter's values. Returns whether there were any.
bool interpreter_core::drop_values() {
  std::vector<ref<object>> values;
  {
    const std::scoped_lock held{registry::instance().mutex};
    for (thread_core* next = newest_thread; next != nullptr; next = next->older_)
      take_values(*next, values);
    for (ref<task>& call : std::exchange(calls, {})) values.emplace_back(std::move(call));
  }
  for (ref<task>& handler : std::exchange(exit_handlers, {}))
    values.emplace_back(std::move(handler));
  for (hook& each : hooks) values.push_back(std::exchange(each, {}).subject);
  values.emplace_back(std::move(load_module));
  bool has_dropped =
      std::ranges::any_of(values, [](const ref<object>& value) { return value.get() != nullptr; });
  values.clear();

  // The order matters: a module's destructor may need the module's state, and a state's destructor
  // may need the builtins.
  has_dropped |= clear_table(tables[static_cast<std::size_t>(table_role::modules)]);
  std::vector<std::pair<std::size_t, std::size_t>> newest_first;
  for (std::size_t index = 0; index < modules_by_index.size(); ++index) {
    if (modules_by_index[index]) newest_first.emplace_back(modules_by_index[index]->order, index);
  }
  std::ranges::sort(newest_first, std::ranges::greater{});
  for (const auto& [order, index] : newest_first) std::exchange(modules_by_index[index], {});
  has_dropped |= !newest_first.empty();
  has_dropped |= clear_table(tables[static_cast<std::size_t>(table_role::dictionary)]);
  has_dropped |= clear_table(tables[static_cast<std::size_t>(table_role::builtins)]);
  return clear_codecs(codecs) || has_dropped;
}

void interpreter_core::tear_down_if_last(thread_core& leaving) noexcept {
  const errno_guard guard;
  if (has_dead_threads) free_dead_threads();
  if (scopes_inside != 1) return;
  awaits_teardown = false;
  leaving.is_finalising_ = true;
  exchange_attachment(this);
  for (int round = 0; round < max_rounds && drop_values(); ++round) {
  }
  // Another thread may have entered to destroy a callback's handler, while a destructor had
  // released the lock.
  if (scopes_inside != 1) {
    awaits_teardown = true;
    leaving.is_finalising_ = false;
    return;
  }
  // The mutex is needed because an idle thread may exit at any moment until its state is unlinked.
  {
    const std::scoped_lock held{registry::instance().mutex};
    for (thread_core* next = newest_thread; next != nullptr;) {
      thread_core& thread = *std::exchange(next, next->older_);
      if (&thread != &leaving) unlink(thread);
    }
    is_torn_down = true;
  }
  if (has_dead_threads) free_dead_threads();
  leaving.is_finalising_ = false;
  const std::scoped_lock held{registry::instance().mutex};
  unlink(leaving);
}

}  // namespace MORTISE_NAMESPACE::detail
