// The lock of one or more interpreters.
//
// The lock is biased. A thread that takes it many times in a row without contention becomes its
// biased owner, and from then on takes and releases it with plain stores. A competing thread pays
// instead: it revokes the bias, forces a memory barrier on every core, and then checks whether the
// biased owner holds the lock.
//
// Waiting threads form a queue. Any thread may take a free lock, until the first waiter has waited
// one switch interval. That waiter then sets `due`, and the next drop() hands the lock directly to
// it.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include <mortise/base/biased_lock.h>

namespace MORTISE_NAMESPACE::detail {

// Reference-counted, because a lock keeps the record of its biased owner alive.
struct lock_user : lock_holder {
  virtual ~lock_user() = default;
  void retain() noexcept { count.fetch_add(1, std::memory_order_relaxed); }
  void release() noexcept {
    if (count.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }

  std::atomic<std::size_t> count{1};
};

class alignas(64) interpreter_lock : public biased_lock {
 public:
  using clock = std::chrono::steady_clock;

  struct wait_limits {
    const std::atomic<bool>* cancel_flag = nullptr;  // checked after each wake_waiters()
    clock::time_point deadline = clock::time_point::max();
    bool is_urgent = false;  // jumps the queue, and asks for a handover at once
  };

  interpreter_lock() = default;
  ~interpreter_lock();

  bool seems_biased_to(const lock_user& user) const noexcept {
    return biased_owner.load(std::memory_order_relaxed) == &user;
  }
  // Returns false only if `limits` ends the wait. take() and drop() preserve errno.
  bool take(lock_user& user, const wait_limits& limits) noexcept;
  MORTISE_ALWAYS_INLINE void drop(lock_user& user) noexcept {
    if (!drop_as_biased_owner(user)) [[unlikely]]
      drop_slowly(user);
  }

  bool must_hand_over() const noexcept { return must_hand_over_; }
  void wake_waiters() noexcept;

  // For the child of a fork. `survivor` keeps the lock if it held the lock; otherwise the lock
  // becomes free. Returns whether a thread other than `survivor` and `stand_in` held the lock.
  bool reset_in_child(lock_user* survivor, const lock_user& stand_in) noexcept;

  // Set by anyone who has work for the holder's next checkpoint, and cleared by the holder.
  std::atomic<std::uint32_t> due{0};
  std::atomic<std::chrono::nanoseconds> switch_interval{std::chrono::milliseconds{5}};

 private:
  struct waiter {
    lock_user* user;
    std::condition_variable changed{};
    waiter* next = nullptr;
  };

  void drop_slowly(lock_user& user) noexcept;
  bool wait_in_queue(lock_user& user, const wait_limits& limits,
                     std::unique_lock<std::mutex>& held);
  void leave_queue(const waiter& leaving) noexcept;
  void revoke_bias() noexcept;
  void give_to(lock_user& user) noexcept;

  std::atomic<bool> must_hand_over_{false};

  // Guards the members below, and stores to `must_hand_over_` and `biased_owner`.
  std::mutex mutex_;
  // While the lock is biased, this is the biased owner, whether or not that thread holds the lock.
  const lock_user* holder_ = nullptr;
  const lock_user* last_holder_ = nullptr;
  // How many times in a row `last_holder_` has retaken the lock with no thread waiting.
  std::uint32_t streak_ = 0;
  std::uint32_t streak_for_bias_ = 64;
  waiter* first_ = nullptr;
  waiter* last_ = nullptr;
  clock::time_point first_since_{};
};

}  // namespace MORTISE_NAMESPACE::detail
