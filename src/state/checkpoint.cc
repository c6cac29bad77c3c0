// The work of a checkpoint: running pending calls, handing the lock to a waiter, and delivering
// asynchronous exceptions.
#include <mortise/base/impl/failure.h>

#include "src/state/core.h"

namespace MORTISE_NAMESPACE::detail {

result<void> thread_core::run_checkpoint() {
  MORTISE_TRY(require_current());
  interpreter_core& core = *interpreter_;
  interpreter_lock& lock = *core.lock;
  lock.due.exchange(0);
  if (core.has_dead_threads) core.free_dead_threads();
  result<void> done;
  if (core.has_calls && !core.is_closing) done = core.run_pending_calls(*this);
  if (lock.must_hand_over()) {
    lock.drop(*this_os_thread());
    lock.take(*this_os_thread(), {});
  }

  if (core.is_closed_to(*this)) {
    if (core.has_attachment(current_attachment())) exchange_attachment(&core.attachment_for(*this));
    done = core.closed_error();
  } else if (done && is_interrupted_) {
    std::unique_lock held{registry::instance().mutex};
    ref<object> raised = std::exchange(async_exception_, {});
    is_interrupted_ = false;
    held.unlock();
    if (raised) {
      error_ = std::move(raised);
      done = fail(errc::interrupted, "thread ", id_, " got an asynchronous exception");
    }
  }
  core.request_checkpoint_if_needed(*this);
  return done;
}

// Runs a bounded number of calls, so that a call that queues itself again cannot keep the thread
// here for ever.
result<void> interpreter_core::run_pending_calls(thread_core& thread) {
  has_calls = false;
  // A thread that is already running the calls checks the queues again when it finishes.
  if (call_runner != nullptr) return {};
  call_runner = &thread;
  const jump_guard guard{[](void* core) noexcept {
                           static_cast<interpreter_core*>(core)->call_runner = nullptr;
                           static_cast<interpreter_core*>(core)->has_calls = true;
                         },
                         this};
  result<void> done;
  for (std::size_t left = max_signal_calls; done && left != 0 && signal_calls.has_ready(); --left) {
    const signal_queue::call next = signal_calls.take();
    done = next.run(next.argument);
  }
  std::unique_lock held{registry::instance().mutex};
  for (std::size_t left = calls.size(); done && left != 0 && !calls.empty(); --left) {
    ref<task> next = std::move(calls.front());
    calls.pop_front();
    held.unlock();
    done = (*next)();
    next = {};
    held.lock();
  }
  call_runner = nullptr;
  if (!calls.empty() || signal_calls.has_ready()) has_calls = true;
  return done;
}

result<void> interpreter_handle::add_task(ref<task> call) const {
  {
    const std::scoped_lock held{registry::instance().mutex};
    if (!core_->is_closing) {
      core_->calls.push_back(std::move(call));
      core_->has_calls = true;
      core_->lock->due = 1;
      return {};
    }
  }
  return core_->closed_error();
}

bool interpreter_core::add_signal_call(signal_queue::call added) noexcept {
  if (added.run == nullptr || is_closing || !signal_calls.add(added)) return false;
  has_calls = true;
  lock->due = 1;
  return true;
}

bool interpreter_handle::add_pending_call_from_signal(result<void> (*call)(void*) noexcept,
                                                      void* argument) const noexcept {
  return core_->add_signal_call({call, argument});
}

// If the queue is full, the signal is merged with those already queued, just as the operating
// system merges pending signals.
bool interpreter_core::defer_from_signal(deferred_call run, void* argument) noexcept {
  add_signal_call({run, argument});
  return true;
}

result<void> interpreter_handle::interrupt(std::uint64_t thread_id, ref<object> raised) const {
  if (raised) core_->roots->add(static_cast<held_value&>(*raised));
  registry& all = registry::instance();
  std::unique_lock held{all.mutex};
  if (core_->is_closing) {
    held.unlock();
    return core_->closed_error();
  }
  MORTISE_TRY_LET(thread, core_->find_thread(thread_id));
  thread.is_interrupted_ = static_cast<bool>(raised);
  // The replaced exception is released with `raised`, after the mutex is unlocked.
  std::swap(thread.async_exception_, raised);
  core_->lock->due = 1;
  if (thread.awaited_importer_ != nullptr) all.import_ended.notify_all();
  return {};
}

ignorable_result interpreter_handle::cancel_async_exception(std::uint64_t thread_id) const {
  return interrupt(thread_id, {});
}

std::chrono::nanoseconds interpreter_handle::switch_interval() const {
  return core_->lock->switch_interval;
}

result<void> interpreter_handle::set_switch_interval(std::chrono::nanoseconds interval) const {
  constexpr std::chrono::hours longest{24};
  if (interval.count() <= 0 || interval > longest)
    return fail(errc::out_of_range, "a switch interval must be above zero, and at most a day");
  core_->lock->switch_interval = interval;
  core_->lock->wake_waiters();
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail
