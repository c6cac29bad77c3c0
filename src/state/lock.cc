#include "src/state/lock.h"

#include <algorithm>
#include <memory>
#include <utility>

#include <mortise/base/impl/process.h>

#include "src/state/undisturbed.h"

namespace MORTISE_NAMESPACE::detail {
namespace {

// Ending a favour costs as much as some hundreds of slow turns, so each makes the next harder to
// win.
constexpr std::uint32_t longest_streak_for_favour = 4096;

}  // namespace

interpreter_lock::~interpreter_lock() {
  if (lock_holder* const favoured = biased_owner) static_cast<lock_user*>(favoured)->release();
}

bool interpreter_lock::take(lock_user& user, const wait_limits& limits) noexcept {
  user.holding.store(this, std::memory_order_relaxed);
  std::unique_lock held{mutex_};
  if (biased_owner != nullptr && biased_owner != &user) end_favour();
  if (limits.is_urgent) last_holder_ = nullptr;  // It may hold several locks, so it wins no favour.
  // A rival that ended our favour may have seen us about to take it, and left it to us.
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
  const undisturbed_wait guard;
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
    if (can_take || now >= limits.deadline || (limits.gives_up != nullptr && *limits.gives_up)) {
      leave_queue(self);
      if (can_take) give_to(user);
      return can_take;
    }
    const clock::time_point turn = limits.is_urgent ? now : first_since_ + switch_interval.load();
    if (is_first && now >= turn && !must_hand_over_.exchange(true)) due = 1;
    const clock::time_point until =
        is_first && !must_hand_over_ ? std::min(turn, limits.deadline) : limits.deadline;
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
  if (holder_ != &user) return;  // A rival found it dropped.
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
  if (streak_ < streak_for_favour_ || !can_order_all_threads()) return;
  user.retain();
  biased_owner = &user;
}

void interpreter_lock::end_favour() noexcept {
  auto* const favoured = static_cast<lock_user*>(biased_owner.exchange(nullptr));
  order_all_threads();
  if (favoured->holding.load(std::memory_order_acquire) != this) holder_ = nullptr;
  favoured->release();
  streak_ = 0;
  streak_for_favour_ = std::min(2 * streak_for_favour_, longest_streak_for_favour);
}

void interpreter_lock::wake_waiters() noexcept {
  const std::scoped_lock held{mutex_};
  for (waiter* next = first_; next != nullptr; next = next->next) next->changed.notify_one();
}

bool interpreter_lock::reset_in_child(lock_user* survivor, const lock_user& stand_in) noexcept {
  auto* const favoured = static_cast<lock_user*>(biased_owner.exchange(nullptr));
  const bool is_held = holder_ != nullptr && (favoured == nullptr || favoured->holding == this);
  const bool was_torn = is_held && holder_ != survivor && holder_ != &stand_in;
  if (favoured != nullptr) favoured->release();
  std::construct_at(&mutex_);
  holder_ = survivor != nullptr && survivor->holding == this ? survivor : nullptr;
  first_ = last_ = nullptr;
  must_hand_over_ = false;
  streak_ = 0;
  return was_torn;
}

}  // namespace MORTISE_NAMESPACE::detail
