// The slow paths of loans.h: beginning, suspending and ending calls, and deferring releases.
#pragma once

#include <mortise/value/loans.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <span>

#include <mortise/value/host.h>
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
constinit loan_list static_loan_lists[16];
constinit std::atomic<std::size_t> loan_lists_created{0};

loan_list& claim_loan_list() {
  for (loan_list* list = all_loan_lists.next; list != nullptr; list = list->next) {
    if (!list->has_thread && !list->has_thread.exchange(true)) return *list;
  }
  const std::size_t number = loan_lists_created++;
  loan_list& made =
      number < std::size(static_loan_lists) ? static_loan_lists[number] : *new loan_list;
  made.has_thread = true;
  loan_list* first = all_loan_lists.next;
  do {
    made.next = first;
  } while (!all_loan_lists.next.compare_exchange_weak(first, &made));
  return made;
}

call_id current_call_id() { return this_thread().call_state & ~call_flag::all; }

void add_hold(ref<region> owner, ref<object> other) {
  static_assert(sizeof(hold) <= block_size);
  open_current_call();
  hold*& first = this_thread().current_call->holds;
  first = ::new (take_block()) hold{first, std::move(owner), std::move(other)};
}

void suspend_current_call() {
  thread_block& thread = this_thread();
  if (current_call_id() == 0) return;
  open_current_call();
  for (object* borrowed : std::span{thread.loans->borrowed, thread.loans->count})
    add_hold(share_borrowed(*static_cast<region*>(borrowed)), {});
  std::exchange(thread.current_call, nullptr)->left_attachment =
      std::exchange(thread.left_attachment, nullptr);
  end_inline(thread);
}

// Frees an open_call that is no longer in any list, and returns its error. Releasing the holds runs
// destructors, which may make foreign calls.
std::unique_ptr<error> free_call(open_call& ended) {
  std::unique_ptr<error> failure{ended.failure};
  for (hold* next = ended.holds; next != nullptr;) {
    hold* const dead = std::exchange(next, next->next);
    dead->~hold();
    recycle_block(dead);
  }
  recycle_block(&ended);
  return failure;
}

MORTISE_DETAIL_ANY_TARGET void run_finishers(open_call& ended) {
  for (hold* next = ended.holds; next != nullptr && ended.failure == nullptr; next = next->next) {
    if (next->finisher == nullptr) continue;
    if (result<void> done = next->finisher->finish(*next->finisher); !done)
      ended.failure = new error{std::move(done).error()};
  }
}

void run_deferred_releases(loan_list& list) {
  deferred_release* next =
      list.deferred_releases != nullptr ? list.deferred_releases.exchange(nullptr) : nullptr;
  while (next != nullptr) delete std::exchange(next, next->next);
}

void abandon_call(void* subject) noexcept {
  open_call& abandoned = *static_cast<open_call*>(subject);
  if (abandoned.left_attachment != nullptr && current_attachment() == nullptr) {
    exchange_attachment(abandoned.left_attachment);
    // The error can be ignored: a VM that has closed reports that again at its next call.
    (void)abandoned.left_attachment->reenter();
  }
  const std::unique_ptr<error> failure = free_call(abandoned);
  if (!failure) return;
  enclosing_call() != nullptr ? set_callback_error(*failure) : report_to_error_hook(*failure);
}

// The open_call that is nearest to `position`, at or above it.
open_call* open_call_above(std::uintptr_t position) {
  const std::span<const open_frame> above = frames_at_or_above(position);
  const auto found = std::find_if(above.rbegin(), above.rend(), [](const open_frame& each) {
    return each.abandon == &abandon_call;
  });
  return found != above.rend() ? static_cast<open_call*>(found->subject) : nullptr;
}

void prepare_thread(thread_block& thread) {
  thread.errno_address = &errno;
  thread.loans = &claim_loan_list();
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
  loan_list* const lent_to = candidate.lent_to.load(std::memory_order_acquire);
  if (lent_to == nullptr) return nullptr;
  if (lent_to != candidate.operations->loan_lists)
    return has_borrowed(*lent_to, candidate) ? lent_to : nullptr;
  loan_list* list = lent_to->next;
  while (list != nullptr && !has_borrowed(*list, candidate)) list = list->next;
  return list;
}

}  // namespace

void open_current_call() noexcept {
  static_assert(sizeof(open_call) <= block_size);
  thread_block& thread = this_thread();
  if (thread.current_call != nullptr || current_call_id() == 0) return;
  const call_id call = current_call_id();
  open_call* const earlier = open_call_above(call);
  thread.current_call = ::new (take_block()) open_call{call};
  open_frame_at(call, &abandon_call, thread.current_call);
  thread.current_call->serial = open_frames().opened;
  thread.call_state |= call_flag::needs_slow_path;
  if (earlier == nullptr || earlier->id != call) [[likely]]
    return;
  // A longjmp abandoned `earlier`, and the current call began inline at the same position without
  // noticing.
  close_frame_at(call, earlier);
  attachment* const left = std::exchange(earlier->left_attachment, nullptr);
  if (thread.left_attachment == nullptr && thread.attached == nullptr)
    thread.left_attachment = left;
  if (const std::unique_ptr<error> failure = free_call(*earlier)) report_to_error_hook(*failure);
  resume_call(call);
}

void suspend_call_beneath(std::uintptr_t position) noexcept {
  if (current_call_id() <= position) suspend_current_call();
}

MORTISE_NOINLINE void begin_call(call_id call) noexcept {
  thread_block& thread = this_thread();
  if (thread.loans == nullptr) prepare_thread(thread);
  if (current_call_id() <= call) end_abandoned(call);
  suspend_current_call();
  thread.call_state = call | call_flag::needs_cleanup;
}

void resume_call(call_id call) noexcept {
  thread_block& thread = this_thread();
  if (current_call_id() == call) return;
  if (thread.loans == nullptr) prepare_thread(thread);
  suspend_current_call();
  thread.call_state = call | call_flag::all;
  if (open_call* const record = open_call_above(call); record != nullptr && record->id == call) {
    thread.current_call = record;
    thread.left_attachment = std::exchange(record->left_attachment, nullptr);
  }
}

MORTISE_NOINLINE void reenter_after(thread_block& thread, call_id call) noexcept {
  const error_numbers of_call = thread.saved;
  result<void> reentered = thread.attached->reenter();
  if (rarely((thread.call_state & ~call_flag::all) != call)) resume_call(call);
  if (!reentered) [[unlikely]] {
    open_current_call();
    // The attachment's error replaces a callback's error, because it is more informative.
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): no error could be made instead
    delete std::exchange(thread.current_call->failure, new error{std::move(reentered).error()});
  }
  thread.saved = of_call;
  restore_errors(thread);
}

MORTISE_NOINLINE void return_to_call(call_id call) noexcept {
  thread_block& thread = this_thread();
  resume_call(call);
  const auto abandon_newer_than = [&](std::uint64_t serial) {
    abandon_frames(call, serial, thread.current_call);
    resume_call(call);
  };
  if (thread.current_call != nullptr) abandon_newer_than(thread.current_call->serial);
  if (thread.left_attachment != nullptr) {
    thread.attached = std::exchange(thread.left_attachment, nullptr);
    reenter_after(thread, call);
  }
  abandon_newer_than(0);
  if (thread.end_abandoned_callbacks != nullptr) thread.end_abandoned_callbacks(call);
  resume_call(call);
}

open_call* enclosing_call() noexcept {
  const std::uintptr_t here = stack_position();
  if (current_call_id() >= here) open_current_call();
  open_call* const nearest = open_call_above(here);
  if (nearest == nullptr || nearest->id - here <= min_stack_room) return nearest;
  // A call that switched to a fiber counts as enclosing the code that runs on the fiber.
  const bool is_other_fiber =
      ancestry_of(nearest->id) == ancestry::other_stack && is_on_own_stack(here);
  return is_other_fiber ? nullptr : nearest;
}

open_call* innermost_call_on_own_stack() noexcept {
  open_call* const nearest = open_call_above(this_thread().stack_end);
  return nearest != nullptr && is_on_own_stack(nearest->id) ? nearest : nullptr;
}

MORTISE_NOINLINE bool borrow(region& owner) noexcept {
  loan_list& list = *this_thread().loans;
  if (list.count.load(std::memory_order_relaxed) == loan_list::capacity ||
      owner.operations->loan_lists != &all_loan_lists || owner.is_gone)
    return false;
  loan_list* lent_to = owner.lent_to.load(std::memory_order_relaxed);
  if (lent_to == nullptr && MORTISE_DETAIL_IS_SINGLE_THREADED) {
    owner.lent_to.store(&list, std::memory_order_relaxed);
  } else if (lent_to != &list && lent_to != &all_loan_lists &&
             (lent_to != nullptr || !owner.lent_to.compare_exchange_strong(lent_to, &list))) {
    owner.lent_to = &all_loan_lists;
  }
  return borrower{this_thread()}.keep(owner);
}

void hold_for_call(call_id call, ref<region> owner, ref<object> other) {
  resume_call(call);
  add_hold(std::move(owner), std::move(other));
}

void finish_after_call(call_id call, ref<region> owner, ref<call_finisher> finisher) {
  call_finisher* const due = finisher.get();
  hold_for_call(call, std::move(owner), std::move(finisher));
  this_thread().current_call->holds->finisher = due;
}

void fail_call(call_id call, error failure) {
  resume_call(call);
  open_current_call();
  error*& first = this_thread().current_call->failure;
  if (first == nullptr) first = new error{std::move(failure)};
}

MORTISE_NOINLINE result<void> end_call(call_id call) {
  thread_block& thread = this_thread();
  resume_call(call);
  open_call* const record = std::exchange(thread.current_call, nullptr);
  end_inline(thread);
  const error_numbers of_call = this_thread().saved;
  if (record != nullptr) {
    close_frame_at(call, record);
    run_finishers(*record);
  }
  const std::unique_ptr<error> failure = record != nullptr ? free_call(*record) : nullptr;
  run_deferred_releases(*thread.loans);
  this_thread().saved = of_call;
  if (failure) return std::move(*failure);
  return {};
}

void release_loan_list() noexcept {
  loan_list* const list = this_thread().loans;
  if (list == nullptr) return;
  suspend_current_call();
  while (open_call* const abandoned = open_call_above(0)) {
    close_frame_at(abandoned->id, abandoned);
    free_call(*abandoned);
  }
  run_deferred_releases(*list);
  this_thread().loans = nullptr;
  this_thread().call_state = call_flag::needs_slow_path;
  list->has_thread = false;
}

bool is_borrowed(const object& candidate) noexcept { return borrower_of(candidate) != nullptr; }

MORTISE_NOINLINE bool defer_if_borrowed(object& dying) noexcept {
  for (;;) {
    loan_list* const list = borrower_of(dying);
    if (list == nullptr && dying.count.load(std::memory_order_acquire) == 0) return false;
    // After this exchange the caller owns one reference, whether or not share_borrowed() ran first.
    std::uintptr_t expected = 0;
    dying.count.compare_exchange_strong(expected, 1);
    if (list != nullptr) {
      // If the call is ending at this very moment, the object is released later: after the thread's
      // next call that borrows, or when the thread exits.
      defer_release(*list, ref<object>::adopt(&dying));
      return true;
    }
    if (!count_down(dying.count)) return true;
  }
}

}  // namespace MORTISE_NAMESPACE::detail
