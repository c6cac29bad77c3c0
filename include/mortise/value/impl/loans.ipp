#pragma once

#include <mortise/value/loans.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <span>

#include <mortise/value/impl/frame_list.h>
#include <mortise/value/impl/spare_blocks.h>
#include <mortise/value/impl/thread_exit.h>

namespace MORTISE_NAMESPACE::detail {

constinit loan_list all_loan_lists;

struct deferred_release {
  deferred_release* next;
  ref<object> kept;
};

namespace {

// Static, so that a plug-in with few threads leaves nothing on the heap when it is unloaded.
constinit loan_list first_lists[16];
constinit std::atomic<std::size_t> lists_made{0};

loan_list& take_list() {
  for (loan_list* list = all_loan_lists.next; list != nullptr; list = list->next) {
    if (!list->has_thread && !list->has_thread.exchange(true)) return *list;
  }
  const std::size_t number = lists_made++;
  loan_list& made = number < std::size(first_lists) ? first_lists[number] : *new loan_list;
  made.has_thread = true;
  loan_list* first = all_loan_lists.next;
  do {
    made.next = first;
  } while (!all_loan_lists.next.compare_exchange_weak(first, &made));
  return made;
}

call_id current_call_id() { return this_thread.call_state & ~call_flag::all; }

void add_hold(ref<region> owner, ref<object> other) {
  static_assert(sizeof(hold) <= block_size);
  open_current_call();
  hold*& first = this_thread.current_call->holds;
  first = ::new (take_block()) hold{first, std::move(owner), std::move(other)};
}

void suspend_current_call() {
  thread_block& thread = this_thread;
  if (current_call_id() == 0) return;
  open_current_call();
  for (object* borrowed : std::span{thread.loans->borrowed, thread.loans->count})
    add_hold(share_borrowed(*static_cast<region*>(borrowed)), {});
  std::exchange(thread.current_call, nullptr)->left = std::exchange(thread.left, nullptr);
  end_inline(thread);
}

// Frees a call that is in no list any more, and gives its error. Destructors may make calls.
std::unique_ptr<error> free_call(open_call& ended) {
  std::unique_ptr<error> failure{ended.failure};
  for (hold* next = ended.holds; next != nullptr;) {
    hold* const dead = std::exchange(next, next->next);
    dead->~hold();
    give_back_block(dead);
  }
  give_back_block(&ended);
  return failure;
}

void run_deferred_releases(loan_list& list) {
  deferred_release* next =
      list.deferred_releases != nullptr ? list.deferred_releases.exchange(nullptr) : nullptr;
  while (next != nullptr) delete std::exchange(next, next->next);
}

void abandon_call(void* subject) noexcept {
  open_call& abandoned = *static_cast<open_call*>(subject);
  if (abandoned.left != nullptr && current_attachment() == nullptr) {
    exchange_attachment(abandoned.left);
    (void)abandoned.left->reenter();  // A VM that has closed says so again at its next call.
  }
  const std::unique_ptr<error> failure = free_call(abandoned);
  if (!failure) return;
  enclosing_call() != nullptr ? set_callback_error(*failure) : report_to_error_hook(*failure);
}

// The open_call that is nearest to `position`, at or above it.
open_call* open_call_above(std::uintptr_t position) {
  const std::span<const open_frame> above = frames_at_or_above(position);
  for (auto next = above.rbegin(); next != above.rend(); ++next) {
    if (next->abandon == &abandon_call) return static_cast<open_call*>(next->subject);
  }
  return nullptr;
}

void prepare_thread(thread_block& thread) {
  thread.errno_address = &errno;
  thread.loans = &take_list();
  thread.error_of_enclosing_call = []() noexcept {
    open_call* const call = enclosing_call();
    return call != nullptr ? &call->failure : nullptr;
  };
  watch_thread_exit();
}

void defer_release(loan_list& list, ref<object> kept) {
  auto* const added = new deferred_release{list.deferred_releases, std::move(kept)};
  while (!list.deferred_releases.compare_exchange_weak(added->next, added)) {
  }
}

bool has_borrowed(const loan_list& list, const object& candidate) {
  return std::ranges::any_of(std::span{list.borrowed, list.count},
                             [&](const object* each) { return each == &candidate; });
}

loan_list* borrower_of(const object& candidate) {
  loan_list* const marked = candidate.lent_to.load(std::memory_order_acquire);
  if (marked == nullptr) return nullptr;
  if (marked != candidate.operations->loan_lists)
    return has_borrowed(*marked, candidate) ? marked : nullptr;
  loan_list* list = marked->next;
  while (list != nullptr && !has_borrowed(*list, candidate)) list = list->next;
  return list;
}

}  // namespace

void open_current_call() noexcept {
  static_assert(sizeof(open_call) <= block_size);
  thread_block& thread = this_thread;
  if (thread.current_call != nullptr || current_call_id() == 0) return;
  const call_id call = current_call_id();
  open_call* const earlier = open_call_above(call);
  thread.current_call = ::new (take_block()) open_call{call};
  open_frame_at(call, &abandon_call, thread.current_call);
  thread.current_call->serial = open_frames.opened;
  thread.call_state |= call_flag::is_disturbed;
  if (earlier == nullptr || earlier->id != call) [[likely]]
    return;
  // A jump abandoned that one, and this call began inline without noticing.
  close_frame_at(call, earlier);
  attachment* const left = std::exchange(earlier->left, nullptr);
  if (thread.left == nullptr && thread.attached == nullptr) thread.left = left;
  if (const std::unique_ptr<error> failure = free_call(*earlier)) report_to_error_hook(*failure);
  resume_call(call);
}

void suspend_call_beneath(std::uintptr_t position) noexcept {
  if (current_call_id() <= position) suspend_current_call();
}

void begin_call(call_id call) noexcept {
  thread_block& thread = this_thread;
  if (thread.loans == nullptr) prepare_thread(thread);
  if (current_call_id() <= call) end_abandoned(call);
  suspend_current_call();
  thread.call_state = call | call_flag::has_work;
}

void resume_call(call_id call) noexcept {
  thread_block& thread = this_thread;
  if (current_call_id() == call) return;
  if (thread.loans == nullptr) prepare_thread(thread);
  suspend_current_call();
  thread.call_state = call | call_flag::all;
  if (open_call* const own = open_call_above(call); own != nullptr && own->id == call) {
    thread.current_call = own;
    thread.left = std::exchange(own->left, nullptr);
  }
}

void reenter_after(call_id call) noexcept {
  thread_block& thread = this_thread;
  const int errno_of_call = thread.saved_errno;
  result<void> back = thread.attached->reenter();
  resume_call(call);
  if (!back) [[unlikely]] {
    open_current_call();
    // The attachment's error says more than a callback's.
    delete std::exchange(thread.current_call->failure, new error{std::move(back).error()});
  }
  thread.saved_errno = *thread.errno_address = errno_of_call;
}

void return_to_call(call_id call) noexcept {
  thread_block& thread = this_thread;
  resume_call(call);
  const auto abandon_newer_than = [&](std::uint64_t serial) {
    abandon_frames(call, serial, thread.current_call);
    resume_call(call);
  };
  if (thread.current_call != nullptr) abandon_newer_than(thread.current_call->serial);
  if (thread.left != nullptr) {
    thread.attached = std::exchange(thread.left, nullptr);
    reenter_after(call);
  }
  abandon_newer_than(0);
  if (thread.end_abandoned_callbacks != nullptr) thread.end_abandoned_callbacks(call);
  resume_call(call);
}

open_call* enclosing_call() noexcept {
  const std::uintptr_t here = stack_position();
  if (current_call_id() >= here) open_current_call();
  open_call* const nearest = open_call_above(here);
  if (nearest == nullptr || nearest->id - here <= least_stack_room) return nearest;
  // A call that switched to a fiber encloses whatever runs there.
  const bool is_other_fiber =
      ancestry_of(nearest->id) == ancestry::other_stack && is_on_own_stack(here);
  return is_other_fiber ? nullptr : nearest;
}

open_call* innermost_call_on_own_stack() noexcept {
  open_call* const nearest = open_call_above(this_thread.stack_end);
  return nearest != nullptr && is_on_own_stack(nearest->id) ? nearest : nullptr;
}

bool borrow(region& owner) noexcept {
  loan_list& list = *this_thread.loans;
  if (list.count.load(std::memory_order_relaxed) == loan_list::capacity ||
      owner.operations->loan_lists != &all_loan_lists)
    return false;
  loan_list* marked = owner.lent_to.load(std::memory_order_relaxed);
  if (marked == nullptr && MORTISE_DETAIL_IS_ALONE) {
    owner.lent_to.store(&list, std::memory_order_relaxed);
  } else if (marked != &list && marked != &all_loan_lists &&
             (marked != nullptr || !owner.lent_to.compare_exchange_strong(marked, &list))) {
    owner.lent_to = &all_loan_lists;
  }
  return borrower{this_thread}.keep(owner);
}

void hold_for_call(call_id call, ref<region> owner, ref<object> other) {
  resume_call(call);
  add_hold(std::move(owner), std::move(other));
}

void fail_call(call_id call, error failure) {
  resume_call(call);
  open_current_call();
  error*& first = this_thread.current_call->failure;
  if (first == nullptr) first = new error{std::move(failure)};
}

result<void> end_call(call_id call) {
  thread_block& thread = this_thread;
  resume_call(call);
  open_call* const own = std::exchange(thread.current_call, nullptr);
  end_inline(thread);
  const int errno_of_call = saved_errno();
  if (own != nullptr) close_frame_at(call, own);
  const std::unique_ptr<error> failure = own != nullptr ? free_call(*own) : nullptr;
  run_deferred_releases(*thread.loans);
  set_saved_errno(errno_of_call);
  if (failure) return std::move(*failure);
  return {};
}

void give_up_loan_list() noexcept {
  loan_list* const list = this_thread.loans;
  if (list == nullptr) return;
  suspend_current_call();
  while (open_call* const abandoned = open_call_above(0)) {
    close_frame_at(abandoned->id, abandoned);
    free_call(*abandoned);
  }
  run_deferred_releases(*list);
  this_thread.loans = nullptr;
  this_thread.call_state = call_flag::is_disturbed;
  list->has_thread = false;
}

bool is_borrowed(const object& candidate) noexcept { return borrower_of(candidate) != nullptr; }

bool is_spared_by_loan(object& dying) noexcept {
  for (;;) {
    loan_list* const list = borrower_of(dying);
    if (list == nullptr && dying.count.load(std::memory_order_acquire) == 0) return false;
    // After this the caller has one count, whether or not share_borrowed() came first.
    std::uintptr_t none = 0;
    dying.count.compare_exchange_strong(none, 1);
    if (list != nullptr) {
      // If the call ends at this very moment, the thread's next loan or its exit releases this.
      defer_release(*list, ref<object>::adopt(&dying));
      return true;
    }
    if (!count_down(dying.count)) return true;
  }
}

}  // namespace MORTISE_NAMESPACE::detail
