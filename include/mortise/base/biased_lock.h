// The part of an interpreter's lock that a foreign call drops and retakes inline.
//
// The lock is biased towards one thread, its favourite, which takes and drops the lock with plain
// stores. src/state/lock.h has the rest of the protocol.
#pragma once

#include <atomic>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

struct biased_lock;
class thread_core;

// One thread, which holds at most one lock.
struct lock_holder {
  std::atomic<const biased_lock*> holding{nullptr};
  thread_core* current = nullptr;  // null while the thread holds no lock
  // For a call that retakes the lock inline: what `current` becomes, and its interpreter's flag.
  thread_core* resumed = nullptr;
  const std::atomic<bool>* is_closing = nullptr;
};

struct biased_lock {
  // After a failure, the caller must take or drop the lock by the full protocol.
  MORTISE_ALWAYS_INLINE bool take_as_biased_owner(lock_holder& thread) noexcept {
    thread.holding.store(this, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return biased_owner.load(std::memory_order_acquire) == &thread;
  }
  // After a failure, the caller must drop the lock by the full protocol.
  MORTISE_ALWAYS_INLINE bool drop_as_biased_owner(lock_holder& thread) noexcept {
    thread.holding.store(nullptr, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return biased_owner.load(std::memory_order_relaxed) == &thread;
  }

  std::atomic<lock_holder*> biased_owner{nullptr};  // counted; null while any thread waits
};

}  // namespace MORTISE_NAMESPACE::detail
