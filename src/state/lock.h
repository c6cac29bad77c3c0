// The lock of one or more interpreters.
//
// A thread that keeps taking it with no rival becomes its favourite, and then takes and drops it
// with plain stores. A rival pays instead: it ends the favour, orders memory on every core, and
// looks whether the favourite holds the lock.
//
// Waiters queue. A free lock goes to whoever comes, until the first waiter has waited one switch
// interval. That one then sets `due`, and the next drop hands the lock straight to it.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include <mortise/base/biased_lock.h>

namespace MORTISE_NAMESPACE::detail {

// A lock keeps its favourite's record alive.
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
    const std::atomic<bool>* gives_up = nullptr;  // looked at after wake_waiters()
    clock::time_point deadline = clock::time_point::max();
    bool is_urgent = false;  // goes first in the queue, and asks for the lock at once
  };

  interpreter_lock() = default;
  ~interpreter_lock();

  bool seems_to_favour(const lock_user& user) const noexcept {
    return biased_owner.load(std::memory_order_relaxed) == &user;
  }
  // False only if its patience ends. This and drop() keep errno.
  bool take(lock_user& user, const wait_limits& limits) noexcept;
  MORTISE_ALWAYS_INLINE void drop(lock_user& user) noexcept {
    if (!drop_as_biased_owner(user)) [[unlikely]]
      drop_slowly(user);
  }

  bool must_hand_over() const noexcept { return must_hand_over_; }
  void wake_waiters() noexcept;

  // In the child of a fork, leaves the lock to `survivor` if that holds it, and otherwise free.
  // Says whether some thread but these two held it.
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
  void end_favour() noexcept;
  void give_to(lock_user& user) noexcept;

  std::atomic<bool> must_hand_over_{false};

  std::mutex mutex_;  // guards the rest, and stores to that flag and to `biased_owner`
  const lock_user* holder_ = nullptr;  // or the favourite, whether it holds the lock or not
  const lock_user* last_holder_ = nullptr;
  std::uint32_t streak_ = 0;
  std::uint32_t streak_for_favour_ = 64;
  waiter* first_ = nullptr;
  waiter* last_ = nullptr;
  clock::time_point first_since_{};
};

}  // namespace MORTISE_NAMESPACE::detail
