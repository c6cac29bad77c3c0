// Each thread's records of running callbacks. See callback_run.h for the protocol.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <new>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/system.h>
#include <mortise/call/impl/callback_shape.h>
#include <mortise/value/impl/thread_exit.h>
#include <mortise/value/jumps.h>
#include <mortise/value/loans.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// A signal handler must not call malloc.
template <class T>
T& new_in_pages() {
  void* const memory = os::allocate_pages(sizeof(T));
  // Without a record, the callback could not even report a failure.
  if (memory == nullptr) std::abort();
  return *::new (memory) T;
}

struct counted_block {
  callback_run runs[800];
  counted_block* next = nullptr;
};

// Any thread may read `watched`, so a thread_records is never freed. Instead, a new thread takes
// over the records of a thread that has exited.
struct thread_records {
  callback_run watched[8];
  counted_block* counted = nullptr;
  callback_run* free_counted = nullptr;
  std::size_t watched_in_use = 0;
  std::atomic<thread_records*> next{nullptr};
  std::atomic<bool> has_thread{false};
};

constinit std::atomic<thread_records*> all_threads{nullptr};
// Static, so that a plug-in with few threads leaks nothing when it is unloaded.
constinit thread_records first_threads[16];
constinit std::atomic<std::size_t> threads_made{0};
constinit MORTISE_DETAIL_PER_THREAD per_thread<thread_records*> own_records;

constinit os::static_mutex retired_lock;
constinit std::atomic<callback_body*> retired{nullptr};  // written under `retired_lock`

thread_records& claim_records() {
  for (thread_records* next = all_threads; next != nullptr; next = next->next) {
    if (!next->has_thread && !next->has_thread.exchange(true)) return *next;
  }
  const std::size_t number = threads_made++;
  thread_records& made =
      number < std::size(first_threads) ? first_threads[number] : new_in_pages<thread_records>();
  made.has_thread = true;
  thread_records* first = all_threads;
  do {
    made.next = first;
  } while (!all_threads.compare_exchange_weak(first, &made));
  return made;
}

void push_free_run(callback_run& run, callback_run*& first_free) {
  run.next_free = first_free;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  first_free = &run;
}

// Does not free a released body. That is left to a later collect_callbacks(), which a signal
// handler must not call.
void clear_run(callback_run& run) {
  const callback_slot* const slot = run.slot.exchange(nullptr);
  run.vm = nullptr;
  if (run.is_counted && slot != nullptr) --slot->counted_runs;
}

template <class Each>
void for_each_counted(const thread_records& records, Each each) {
  for (counted_block* block = records.counted; block != nullptr; block = block->next)
    std::ranges::for_each(block->runs, each);
}

// A run with an attachment is ended through its frame instead; see enter_attachment().
bool free_if_abandoned(callback_run& run, unused_stack_range& unused) {
  if (run.slot.load(std::memory_order_relaxed) == nullptr || run.vm != nullptr ||
      !unused.contains(run.position))
    return false;
  clear_run(run);
  push_free_run(run, run.is_counted ? own_records()->free_counted : this_thread().free_runs);
  return true;
}

// There may be thousands of counted runs, so they are searched only if `is_thorough`.
bool free_abandoned(std::uintptr_t position, bool is_thorough) {
  bool has_freed = false;
  unused_stack_range unused{position};
  const auto free = [&](callback_run& run) { has_freed |= free_if_abandoned(run, unused); };
  std::ranges::for_each(own_records()->watched, free);
  if (is_thorough) for_each_counted(*own_records(), free);
  return has_freed;
}

void release_thread_records(thread_records& records) {
  std::ranges::for_each(records.watched, &clear_run);
  for_each_counted(records, &clear_run);
  while (records.counted != nullptr)
    os::free_pages(std::exchange(records.counted, records.counted->next), sizeof(counted_block));
  records.free_counted = nullptr;
  records.has_thread = false;
}

void end_abandoned_callbacks(std::uintptr_t position) noexcept {
  if (own_records() == nullptr) return;
  if (position == 0) {
    this_thread().free_runs = nullptr;
    release_thread_records(*std::exchange(own_records(), nullptr));
  } else if (!free_abandoned(position, false)) {
    return;
  }
  if (retired != nullptr) collect_callbacks();
}

void prepare_for_callbacks() {
  const errno_guard guard;
  thread_records& records = claim_records();
  // If a callback in a signal handler has just prepared this thread, the records that it claimed
  // are left unused.
  this_thread().free_runs = nullptr;
  own_records() = &records;
  this_thread().end_abandoned_callbacks = &end_abandoned_callbacks;
  watch_thread_exit();
  records.watched_in_use = 0;
}

// Measuring the stack is not async-signal-safe, and a signal handler runs with some signal blocked.
// But the threads of many C libraries also block signals, so a thread that blocks any signal is
// measured only once its callbacks nest. Until then the thread has just one watched run, so that a
// nested callback comes here again.
void add_watched_runs(thread_records& records, bool is_signal) {
  if (this_thread().stack_top == 0 && !is_signal &&
      (records.watched_in_use != 0 || records.counted != nullptr || !os::blocks_any_signal()))
    measure_stack();
  if (!os::can_fence_all_threads()) return;  // Without that fence, every run is counted.
  const std::size_t wanted = this_thread().stack_top != 0 ? std::size(records.watched) : 1;
  while (records.watched_in_use < wanted)
    push_free_run(records.watched[records.watched_in_use++], this_thread().free_runs);
}

// Frees the abandoned runs that lie just beneath a new run at `position`. They can be recognised
// without unwinding the stack, which a signal handler must not do.
void free_runs_at(std::uintptr_t position) {
  const auto free = [position](callback_run& run) {
    unused_stack_range nearby{position};
    if (position - run.position <= min_stack_room) free_if_abandoned(run, nearby);
  };
  std::ranges::for_each(own_records()->watched, free);
  if (own_records()->free_counted == nullptr) for_each_counted(*own_records(), free);
}

callback_run& take_counted(thread_records& records) {
  if (records.free_counted == nullptr) {
    counted_block& added = new_in_pages<counted_block>();
    added.next = std::exchange(records.counted, &added);
    for (callback_run& run : added.runs) {
      run.is_counted = true;
      push_free_run(run, records.free_counted);
    }
  }
  callback_run& taken = *records.free_counted;
  records.free_counted = taken.next_free;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return taken;
}

// Tells each thread that is running the slot to call collect_callbacks() when its run ends. Returns
// whether any thread is running the slot.
bool mark_runners(const callback_slot& slot) {
  bool found = slot.counted_runs != 0;
  for (thread_records* next = all_threads; next != nullptr; next = next->next) {
    if (!next->has_thread) continue;
    for (callback_run& run : next->watched) {
      if (run.slot.load(std::memory_order_acquire) != &slot) continue;
      run.released.store(&slot, std::memory_order_relaxed);
      found = true;
    }
  }
  return found;
}

void fence_running_threads() {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  for (thread_records* next = all_threads; next != nullptr; next = next->next) {
    if (next != own_records() && next->has_thread) return os::fence_all_threads();
  }
}

// Frees each released body that no thread is running. `released`, which may be null, is first added
// to the list. Returns true if `released` is still running, and so was not freed.
bool collect(callback_body* released) {
  const errno_guard guard;
  callback_body* idle = nullptr;
  bool is_waiting = released != nullptr;
  {
    const std::scoped_lock held{retired_lock};
    callback_body* waiting = retired.load(std::memory_order_relaxed);
    if (released != nullptr) released->next_retired = std::exchange(waiting, released);
    retired.store(waiting, std::memory_order_relaxed);
    // A thread may end its run before it sees its mark. The second pass finds that the run has
    // ended.
    for (int pass = 0; pass < 2 && waiting != nullptr; ++pass) {
      fence_running_threads();
      for (callback_body** link = &waiting; *link != nullptr;) {
        callback_body& body = **link;
        if (mark_runners(*body.slot)) {
          link = &body.next_retired;
        } else {
          *link = std::exchange(body.next_retired, std::exchange(idle, &body));
          is_waiting &= &body != released;
        }
      }
    }
    retired.store(waiting, std::memory_order_relaxed);
  }
  while (idle != nullptr) free_body(*std::exchange(idle, idle->next_retired));
  return is_waiting;
}

constexpr os::fork_handlers runs_fork_handlers{
    [] { retired_lock.lock(); }, [] { retired_lock.unlock(); },
    [] {
      // In the child process, the other threads' callbacks will never return.
      for (thread_records* next = all_threads; next != nullptr; next = next->next) {
        if (next != own_records()) release_thread_records(*next);
      }
      retired_lock.unlock();
    }};
const os::fork_watcher runs_fork_watcher{os::fork_stage::callback_threads, runs_fork_handlers};

}  // namespace

void collect_callbacks() noexcept { collect(nullptr); }

void retire(callback_body& body) {
  body.slot->body.store(nullptr);
  const std::uintptr_t position = stack_position();
  const bool is_counted = body.slot->counted_runs != 0;
  if (!collect(&body)) return;
  // After a longjmp, an abandoned run can make this thread itself appear to be running the
  // callback.
  if (own_records() != nullptr) free_abandoned(position, is_counted);
  abandon_frames_beneath(position);
  collect(nullptr);
}

bool is_running_anywhere(const callback_slot& slot) { return mark_runners(slot); }

// The bounds of a fiber's stack are not known, so the nearest call above this stack position may
// belong to another fiber.
open_call* call_of_running_callback() noexcept {
  open_call* const nearest = enclosing_call();
  const std::uintptr_t here = stack_position();
  if (nearest == nullptr || is_on_own_stack(here) || is_on_own_stack(nearest->id)) return nearest;
  const callback_run* this_run = nullptr;
  std::uintptr_t highest = 0;
  std::size_t count = 0;
  const auto note = [&](const callback_run& run) {
    if (run.slot == nullptr || run.position < here || run.position > nearest->id) return;
    if (this_run == nullptr || run.position < this_run->position) this_run = &run;
    highest = std::max(highest, run.position);
    ++count;
  };
  std::ranges::for_each(own_records()->watched, note);
  for_each_counted(*own_records(), note);
  if (this_run == nullptr || nearest->id - this_run->position <= min_stack_room) return nearest;
  // The nearest call belongs to another fiber if it is running a callback far from this one, or if
  // this callback began during a call on the thread's own stack.
  const bool is_other_fiber = highest - this_run->position > (count - 1) * min_stack_room ||
                              is_on_own_stack(this_run->call_state);
  return is_other_fiber ? innermost_call_on_own_stack() : nearest;
}

callback_run& begin_any_run(const callback_slot& slot, std::uintptr_t position,
                            const void* return_address, callback_body*& body) {
  thread_block& thread = this_thread();
  if (own_records() == nullptr) prepare_for_callbacks();
  if (thread.free_runs == nullptr) {
    add_watched_runs(*own_records(), is_signal_return(return_address).value_or(false));
    free_runs_at(position);
  }
  callback_run* run = thread.free_runs;
  if (run != nullptr) {
    body = begin_run(thread, *run, slot, position);
  } else {
    run = &take_counted(*own_records());
    ++slot.counted_runs;
    fill_run(thread, *run, slot, position);
    body = slot.body.load();
  }
  return *run;
}

void end_any_run(callback_run& run) noexcept {
  const callback_slot& slot = *run.slot.load(std::memory_order_relaxed);
  if (!run.is_counted) return end_run(this_thread(), run, slot);
  clear_run(run);
  push_free_run(run, own_records()->free_counted);
  if (slot.body == nullptr && slot.counted_runs == 0) collect_callbacks();
}

}  // namespace MORTISE_NAMESPACE::detail
