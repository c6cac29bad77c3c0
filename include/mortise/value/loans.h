// How a foreign call keeps its arguments alive and in place without touching their counts.
//
// The call writes each object's address into its thread's loan list, with plain stores. The rare
// side pays instead: whoever resizes an object that was ever lent, or drops its last count, looks
// in the borrower's list. A resize is then refused, and destruction waits until the call ends.
//
// A list serves one call. A call that starts inside another, as from a callback, first turns the
// outer call's loans into holds, which are counts. So calls may nest to any depth, and end in any
// order. A call is identified by the address of its record. That address is only compared, since a
// longjmp may have ended the call.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include <mortise/base/branch_hints.h>
#include <mortise/base/thread.h>
#include <mortise/value/object.h>

namespace mortise::detail {

using call_id = std::uintptr_t;

// What a call keeps when its loan list will not do. Any member but `call` may be empty.
struct hold {
  hold* next;
  call_id call;
  ref<region> owner;                   // of memory that C was given
  ref<object> other;                   // anything else that must outlive the call
  std::optional<error> earlier_error;  // of an outer call's callback, hidden until this call ends
};

// A keeper for the rule in words.h, which fills the calling thread's list. The call has begun, and
// the caller has checked that the list has room.
class borrower {
 public:
  explicit borrower(thread_block& thread) noexcept : thread_{thread} {}

  // False unless this thread has borrowed the object before.
  [[gnu::always_inline]] bool keep(region& owner) const noexcept {
    loan_list& list = *thread_.loans;
    const loan_list* const marked = owner.lent_to.load(std::memory_order_relaxed);
    if (rarely(marked != &list) && rarely(marked != &all_loan_lists)) return false;
    const std::size_t count = list.count.load(std::memory_order_relaxed);
    list.borrowed[count].store(&owner, std::memory_order_release);
    list.count.store(count + 1, std::memory_order_release);
    thread_.call_state |= call_flag::has_work;
    return true;
  }

 private:
  thread_block& thread_;
};

// Borrows any object for the call that has the list. False if the list is full, or if the object is
// of a kind that cannot be lent.
bool borrow(region& owner) noexcept;

// Whether a call may start by storing its state in the thread block, with no begin_call().
[[gnu::always_inline]] inline bool can_begin_inline(const thread_block& thread) noexcept {
  return thread.call_state == 0;
}
// Gives the thread's list to `call`, and hides any pending callback error from that call.
void begin_call(call_id call) noexcept;
// The same, unless `call` still has the list. For after code that may have made calls of its own.
void resume_call(call_id call) noexcept;

// Keeps objects, which may be null, until `call` ends.
void hold_for_call(call_id call, ref<region> owner, ref<object> other);

// Whether a call that may have borrowed has nothing else to clean up.
[[gnu::always_inline]] inline bool can_end_inline(const thread_block& thread,
                                                  call_id call) noexcept {
  return usually(thread.call_state == (call | call_flag::has_work)) &&
         usually(thread.loans->orphans.load(std::memory_order_relaxed) == nullptr);
}
[[gnu::always_inline]] inline void end_inline(thread_block& thread) noexcept {
  thread.loans->count.store(0, std::memory_order_release);
  thread.call_state = 0;
}
// Releases all that the call kept, and gives the error of its first failed callback.
result<void> end_call(call_id call);

// Calls `each(region&)` on the memory that the call keeps, until `each` returns true.
template <class Each>
[[gnu::always_inline]] inline bool any_kept_by(const thread_block& thread, call_id call,
                                               Each each) {
  const loan_list& list = *thread.loans;
  const std::size_t count = (thread.call_state & ~call_flag::all) == call
                                ? list.count.load(std::memory_order_relaxed)
                                : 0;
  for (std::size_t index = 0; index != count; ++index) {
    if (each(*static_cast<region*>(list.borrowed[index].load(std::memory_order_relaxed))))
      return true;
  }
  for (const hold* next = list.holds; next != nullptr; next = next->next) {
    if (next->call == call && next->owner && each(*next->owner)) return true;
  }
  return false;
}

// A count on an object that this thread has borrowed.
//
// A count of 0 means that another thread is on its way into is_spared_by_loan(). That thread gets a
// count too, which tells it that the object lives on.
inline ref<region> share_borrowed(region& borrowed) noexcept {
  if (MORTISE_DETAIL_IS_ALONE) return ref<region>::share(&borrowed);
  std::uintptr_t count = borrowed.count.load(std::memory_order_relaxed);
  while (!borrowed.count.compare_exchange_weak(count, count == 0 ? 2 : count + 1)) {
  }
  return ref<region>::adopt(&borrowed);
}

// Whether a call in progress, on any thread, has borrowed the object.
bool is_borrowed(const object& candidate) noexcept;

inline bool is_in_checked_call() noexcept { return this_thread.call_state > call_flag::all; }

// Made when a callback is entered. The handler's own calls take the thread's list, even those that
// a longjmp abandons, and resume() gives it back to the call that C is serving.
class enclosing_call {
 public:
  explicit enclosing_call(const thread_block& thread) noexcept : state_{thread.call_state} {}

  [[gnu::always_inline]] void resume(const thread_block& thread) const noexcept {
    if (rarely(thread.call_state != state_)) return_to(state_ & ~call_flag::all);
  }

 private:
  static void return_to(call_id call) noexcept;

  std::uintptr_t state_;
};

}  // namespace mortise::detail
