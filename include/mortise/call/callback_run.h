// Which callbacks a thread is running, so that none is freed under it.
//
// A running thread names the slot in a record of its own, with plain stores. Whoever releases a
// callback pays instead: it orders memory on every core, reads those records, and leaves the body
// to be freed by the last thread that runs it. Past a few records, a thread counts itself in the
// slot, so a release costs the same at any depth.
//
// Records are taken and given back in any order, for fibers, and with no lock or malloc, for signal
// handlers.
#pragma once

#include <atomic>
#include <cstdint>

#include <mortise/base/compiler.h>
#include <mortise/base/stack.h>

namespace MORTISE_NAMESPACE::detail {

struct callback_body;
struct callback_shape;

// An address that C can call. It outlives the callback that had it.
struct callback_slot {
  void* entry;                       // where the trampoline jumps; it must stay first
  std::atomic<callback_body*> body;  // null once released
  callback_shape* shape;             // owned
  void* code;
  mutable std::atomic<std::size_t> counted_runs;
};

struct callback_run {
  std::atomic<const callback_slot*> slot{nullptr};  // null while the record is free
  callback_run* next_free = nullptr;
  std::uintptr_t position = 0;    // just above the entry's own; see value/jumps.h
  std::uintptr_t call_state = 0;  // the thread's, when the run began
  // Set by a releaser that found this record running that slot.
  std::atomic<const callback_slot*> released{nullptr};
  bool is_counted = false;

  // The rest is for a callback that has an attachment.
  bool has_entered = false;
  attachment* vm = nullptr;
  attachment* previous_vm = nullptr;  // that the thread had, and left for the callback
  attachment::frame_position frames;
};

// Frees the released bodies that no thread runs any more.
void collect_callbacks() noexcept;

MORTISE_ALWAYS_INLINE inline void fill_run(thread_block& thread, callback_run& run,
                                           const callback_slot& slot,
                                           std::uintptr_t position) noexcept {
  run.position = position;
  run.call_state = thread.call_state;
  // The enclosing call must look for this run as it ends, in case a longjmp abandons the run.
  if (run.call_state != 0) thread.call_state = run.call_state | call_flag::is_disturbed;
  run.slot.store(&slot, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// Takes the thread's first free record, which must exist. Gives the body, or null if it has gone.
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
  run.next_free = thread.free_runs;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  thread.free_runs = &run;
}

}  // namespace MORTISE_NAMESPACE::detail
