// Tracks which callbacks each thread is running, so that no callback is freed while it runs.
//
// A thread that runs a callback stores the callback's slot in a record of its own, with plain
// stores. The thread that releases a callback pays for the synchronisation instead: it issues a
// memory fence on every core, reads those records, and leaves the body to be freed by the last
// thread that runs it. Only a few records per thread are *watched* in this way. Further runs are
// *counted* in the slot, so a release costs the same at any depth of nesting.
//
// Records may be acquired and freed in any order, as fibers require. Neither operation uses a lock
// or malloc, so both are safe in a signal handler.
#pragma once

#include <atomic>
#include <cstdint>

#include <mortise/base/compiler.h>
#include <mortise/base/stack.h>

namespace MORTISE_NAMESPACE::detail {

struct callback_body;
struct callback_shape;

// An address that C can call. A slot outlives the callback that used it.
struct callback_slot {
  void* entry;                       // the trampoline jumps here; must be the first member
  std::atomic<callback_body*> body;  // null once released
  callback_shape* shape;             // owned
  void* code;
  mutable std::atomic<std::size_t> counted_runs;
};

struct callback_run {
  std::atomic<const callback_slot*> slot{nullptr};  // null while the record is free
  callback_run* next_free = nullptr;
  std::uintptr_t position = 0;    // just above the entry's stack position; see value/jumps.h
  std::uintptr_t call_state = 0;  // the thread's call_state when the run began
  // Set to the slot by a thread that released the callback and found this record running it.
  std::atomic<const callback_slot*> released{nullptr};
  bool is_counted = false;

  // The remaining members are used only if the callback has an attachment.
  bool has_entered = false;
  attachment* vm = nullptr;
  attachment* previous_vm = nullptr;  // the attachment that the thread left to run the callback
  attachment::frame_position frames;
};

// Frees the bodies of released callbacks that no thread is running any more.
void collect_callbacks() noexcept;

MORTISE_ALWAYS_INLINE inline void fill_run(thread_block& thread, callback_run& run,
                                           const callback_slot& slot,
                                           std::uintptr_t position) noexcept {
  run.position = position;
  run.call_state = thread.call_state;
  // The enclosing call must look for this run as it ends, in case a longjmp abandons the run.
  if (run.call_state != 0) thread.call_state = run.call_state | call_flag::needs_slow_path;
  run.slot.store(&slot, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// Takes `run`, which must be the thread's first free record. Returns the callback's body, or null
// if the callback has been released.
MORTISE_ALWAYS_INLINE inline callback_body* begin_run(thread_block& thread, callback_run& run,
                                                      const callback_slot& slot,
                                                      std::uintptr_t position) noexcept {
  thread.free_runs = run.next_free;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  fill_run(thread, run, slot, position);
  return slot.body.load(std::memory_order_acquire);
}

MORTISE_ALWAYS_INLINE inline void end_run(thread_block& thread, callback_run& run,
                                          const callback_slot& slot) noexcept {
  run.slot.store(nullptr, std::memory_order_release);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (rarely(run.released.load(std::memory_order_relaxed) == &slot)) {
    run.released.store(nullptr, std::memory_order_relaxed);
    collect_callbacks();
  }
  // Usually unchanged. A store would make the next callback wait for this one.
  if (rarely(run.next_free != thread.free_runs)) run.next_free = thread.free_runs;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  thread.free_runs = &run;
}

}  // namespace MORTISE_NAMESPACE::detail
