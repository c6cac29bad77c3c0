#include <mortise/value/loans.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "src/value/spare_blocks.h"
#include "src/value/thread_exit.h"

namespace mortise::detail {

constinit loan_list all_loan_lists;

struct orphan {
  orphan* next;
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

call_id call_in_progress() { return this_thread.call_state & ~call_flag::all; }

hold& add_hold(call_id call) {
  static_assert(sizeof(hold) <= block_size);
  loan_list& list = *this_thread.loans;
  this_thread.call_state |= call_flag::is_disturbed;
  return *(list.holds = ::new (take_block()) hold{list.holds, call, {}, {}, {}});
}

void turn_loans_into_holds(loan_list& list, call_id call) {
  for (object* borrowed : std::span{list.borrowed, list.count})
    add_hold(call).owner = share_borrowed(*static_cast<region*>(borrowed));
}

// Ends `call`, or with 0 every call. Destructors may make calls, so they run last.
void release_holds(loan_list& list, call_id call) {
  // With fibers, the call that has the list may be another, which goes on.
  if (call == 0 || call_in_progress() == call || call_in_progress() == 0) end_inline(this_thread);
  hold* ended = nullptr;
  for (hold** link = &list.holds; *link != nullptr;) {
    hold& next = **link;
    if (call != 0 && next.call != call) {
      link = &next.next;
      continue;
    }
    *link = std::exchange(next.next, ended);
    ended = &next;
    if (next.earlier_error) set_callback_error(*std::move(next.earlier_error));
  }

  orphan* abandoned = list.orphans != nullptr ? list.orphans.exchange(nullptr) : nullptr;
  const int errno_of_call = saved_errno();
  while (ended != nullptr) {
    hold* const dead = std::exchange(ended, ended->next);
    dead->~hold();
    give_back_block(dead);
  }
  while (abandoned != nullptr) delete std::exchange(abandoned, abandoned->next);
  set_saved_errno(errno_of_call);
}

void add_orphan(loan_list& list, ref<object> kept) {
  auto* const added = new orphan{list.orphans, std::move(kept)};
  while (!list.orphans.compare_exchange_weak(added->next, added)) {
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

void begin_call(call_id call) noexcept {
  thread_block& thread = this_thread;
  if (thread.loans == nullptr) {
    thread.errno_address = &errno;
    thread.loans = &take_list();
    watch_thread_exit();
  }
  // An earlier call at this same address was abandoned, by longjmp or an exception.
  if (const call_id outer = call_in_progress(); outer != 0 && outer != call)
    turn_loans_into_holds(*thread.loans, outer);
  end_inline(thread);
  thread.call_state = call | call_flag::has_work;
  if (thread.callback_error != nullptr)
    add_hold(call).earlier_error = take_callback_error().error();
}

void resume_call(call_id call) noexcept {
  if (call_in_progress() == call) return;
  begin_call(call);
  this_thread.call_state |= call_flag::is_disturbed;  // Its earlier loans may have become holds.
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
  hold& added = add_hold(call);
  added.owner = std::move(owner);
  added.other = std::move(other);
}

result<void> end_call(call_id call) {
  result<void> outcome = take_callback_error();
  release_holds(*this_thread.loans, call);
  return outcome;
}

void enclosing_call::return_to(call_id call) noexcept {
  const call_id inner = call_in_progress();
  if (inner == call) return;
  if (inner != 0) turn_loans_into_holds(*this_thread.loans, inner);
  end_inline(this_thread);
  this_thread.call_state = call | call_flag::is_disturbed;
  for (hold* next = this_thread.loans->holds; next != nullptr; next = next->next) {
    if (next->call == inner && next->earlier_error)
      set_call_error(*std::exchange(next->earlier_error, std::nullopt));
  }
}

void give_up_loan_list() noexcept {
  loan_list* const list = this_thread.loans;
  if (list == nullptr) return;
  release_holds(*list, 0);
  (void)take_callback_error();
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
      add_orphan(*list, ref<object>::adopt(&dying));
      return true;
    }
    if (!count_down(dying.count)) return true;
  }
}

}  // namespace mortise::detail
