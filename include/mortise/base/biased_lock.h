// The fast path of an interpreter's lock, which a foreign call releases and reacquires inline.
//
// The lock is biased towards one thread, its biased owner, which acquires and releases the lock
// with plain stores. src/state/lock.h has the rest of the protocol.
#pragma once

#include <atomic>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

struct biased_lock;
class thread_core;

// The locking state of one thread. A thread holds at most one lock at a time.
struct lock_holder {
  std::atomic<const biased_lock*> holding{nullptr};
  thread_core* current = nullptr;  // null while the thread holds no lock
  // A call that reacquires the lock inline restores `current` from `resumed`. If `*is_closing` says
  // that the interpreter is closing, the call takes the slow path instead.
  thread_core* resumed = nullptr;
  const std::atomic<bool>* is_closing = nullptr;
};

struct biased_lock {
  // If this returns false, the caller must acquire or release the lock by the full protocol.
  MORTISE_ALWAYS_INLINE bool take_as_biased_owner(lock_holder& thread) noexcept {
    thread.holding.store(this, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return biased_owner.load(std::memory_order_acquire) == &thread;
  }
  // If this returns false, the caller must release the lock by the full protocol.
  MORTISE_ALWAYS_INLINE bool drop_as_biased_owner(lock_holder& thread) noexcept {
    thread.holding.store(nullptr, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return biased_owner.load(std::memory_order_relaxed) == &thread;
  }

  // The lock owns a reference to its biased owner. Null while any thread waits for the lock.
  std::atomic<lock_holder*> biased_owner{nullptr};
};

}  // namespace MORTISE_NAMESPACE::detail
