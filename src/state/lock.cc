// The slow paths of the interpreter's lock: the queue of waiters, and granting and revoking the
// bias.
#include "src/state/lock.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <mortise/base/impl/system.h>

#include "src/state/uncancellable_wait.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

// Revoking the bias costs as much as several hundred slow-path acquisitions, so each revocation
// doubles the streak needed to earn the bias again, up to this limit.
constexpr std::uint32_t max_streak_for_bias = 4096;

}  // namespace

interpreter_lock::~interpreter_lock() {
  if (lock_holder* const old_owner = biased_owner) static_cast<lock_user*>(old_owner)->release();
}

bool interpreter_lock::take(lock_user& user, const wait_limits& limits) noexcept {
  user.holding.store(this, std::memory_order_relaxed);
  std::unique_lock held{mutex_};
  if (biased_owner != nullptr && biased_owner != &user) revoke_bias();
  // An urgent user may hold several locks at once, so it must not become a biased owner.
  if (limits.is_urgent) last_holder_ = nullptr;
  // A thread that revoked our bias may have seen us about to take the lock, and left us as the
  // holder.
  if (holder_ == &user) return true;
  if (holder_ == nullptr) {
    give_to(user);
    return true;
  }
  if (wait_in_queue(user, limits, held)) return true;
  user.holding.store(nullptr, std::memory_order_relaxed);
  return false;
}

bool interpreter_lock::wait_in_queue(lock_user& user, const wait_limits& limits,
                                     std::unique_lock<std::mutex>& held) {
  const uncancellable_wait guard;
  waiter self{&user};
  if (first_ == nullptr) first_since_ = clock::now();
  if (first_ != nullptr && limits.is_urgent) {
    self.next = std::exchange(first_, &self);
  } else {
    (first_ == nullptr ? first_ : last_->next) = &self;
    last_ = &self;
  }
  while (holder_ != &user) {
    const clock::time_point now = clock::now();
    const bool is_first = first_ == &self;
    const bool can_take = is_first && holder_ == nullptr;
    if (can_take || now >= limits.deadline ||
        (limits.cancel_flag != nullptr && *limits.cancel_flag)) {
      leave_queue(self);
      if (can_take) give_to(user);
      return can_take;
    }
    const clock::time_point handover_time =
        limits.is_urgent ? now : first_since_ + switch_interval.load();
    if (is_first && now >= handover_time && !must_hand_over_.exchange(true)) due = 1;
    const clock::time_point until =
        is_first && !must_hand_over_ ? std::min(handover_time, limits.deadline) : limits.deadline;
    if (until == clock::time_point::max()) {
      self.changed.wait(held);
    } else {
      self.changed.wait_until(held, until);
    }
  }
  return true;
}

void interpreter_lock::leave_queue(const waiter& leaving) noexcept {
  waiter* before = nullptr;
  for (waiter* next = first_; next != &leaving; next = next->next) before = next;
  (before == nullptr ? first_ : before->next) = leaving.next;
  if (last_ == &leaving) last_ = before;
  if (before != nullptr) return;
  must_hand_over_ = false;
  if (first_ == nullptr) return;
  first_since_ = clock::now();
  first_->changed.notify_one();
}

void interpreter_lock::drop_slowly(lock_user& user) noexcept {
  const std::scoped_lock held{mutex_};
  if (holder_ != &user) return;  // The thread that revoked our bias saw the lock as released.
  holder_ = nullptr;
  waiter* const first = first_;
  if (first == nullptr) return;
  if (must_hand_over_) {
    leave_queue(*first);
    give_to(*first->user);
  }
  first->changed.notify_one();
}

void interpreter_lock::give_to(lock_user& user) noexcept {
  holder_ = &user;
  streak_ = std::exchange(last_holder_, &user) == &user && first_ == nullptr ? streak_ + 1 : 0;
  if (streak_ < streak_for_bias_ || !os::can_fence_all_threads()) return;
  user.retain();
  biased_owner = &user;
}

void interpreter_lock::revoke_bias() noexcept {
  auto* const old_owner = static_cast<lock_user*>(biased_owner.exchange(nullptr));
  os::fence_all_threads();
  if (old_owner->holding.load(std::memory_order_acquire) != this) holder_ = nullptr;
  old_owner->release();
  streak_ = 0;
  streak_for_bias_ = std::min(2 * streak_for_bias_, max_streak_for_bias);
}

void interpreter_lock::wake_waiters() noexcept {
  const std::scoped_lock held{mutex_};
  for (waiter* next = first_; next != nullptr; next = next->next) next->changed.notify_one();
}

bool interpreter_lock::reset_in_child(lock_user* survivor, const lock_user& stand_in) noexcept {
  auto* const old_owner = static_cast<lock_user*>(biased_owner.exchange(nullptr));
  const bool is_held = holder_ != nullptr && (old_owner == nullptr || old_owner->holding == this);
  const bool was_busy = is_held && holder_ != survivor && holder_ != &stand_in;
  if (old_owner != nullptr) old_owner->release();
  std::construct_at(&mutex_);
  holder_ = survivor != nullptr && survivor->holding == this ? survivor : nullptr;
  first_ = last_ = nullptr;
  must_hand_over_ = false;
  streak_ = 0;
  return was_busy;
}

}  // namespace MORTISE_NAMESPACE::detail
