// How a foreign call keeps its arguments alive and in place without touching their counts.
//
// The call writes each object's address into its thread's loan list, with plain stores. The rare
// side pays instead: whoever resizes an object that was ever lent, or drops its last count, looks
// in the borrower's list. A resize is then refused, and destruction waits until the call ends.
//
// The list and the thread block serve one call, the *current* one. A call that begins inside
// another, or on another fiber, first suspends the current call: its loans become holds, which are
// counts, in an open_call. So calls may nest to any depth, end in any order, or be abandoned.
#pragma once

#include <atomic>
#include <cstdint>

#include <mortise/base/compiler.h>
#include <mortise/base/thread.h>
#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE::detail {

// The stack position of the function that makes the call.
using call_id = std::uintptr_t;

// What a call keeps when its loan list will not do. Either object may be null.
struct hold {
  hold* next;
  ref<region> owner;  // of memory that C was given
  ref<object> other;  // anything else that must outlive the call
};

// The part of a call that the thread block has no room for. It is made when first needed, and is
// the subject of one of the frames of jumps.h.
struct open_call {
  call_id id;
  std::uint64_t serial = 0;    // of that frame
  hold* holds = nullptr;       // owned; the newest first
  error* failure = nullptr;    // owned; the first error of the call
  attachment* left = nullptr;  // while the call is suspended: what it must enter again
};

// A keeper for the rule in words.h, which fills the calling thread's list. The call has begun, and
// the caller has checked that the list has room.
class borrower {
 public:
  explicit borrower(thread_block& thread) noexcept : thread_{thread} {}

  // False unless this thread has borrowed the object before.
  MORTISE_ALWAYS_INLINE bool keep(region& owner) const noexcept {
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

// Borrows any object for the current call. False if the list is full, or if the object is of a kind
// that cannot be lent.
bool borrow(region& owner) noexcept;

// Whether a call may start by storing its state in the thread block, with no begin_call().
MORTISE_ALWAYS_INLINE inline bool can_begin_inline(const thread_block& thread) noexcept {
  return thread.call_state == 0;
}
// Makes a new call the current one.
void begin_call(call_id call) noexcept;
// Makes a call current again, after code that may have made calls of its own.
void resume_call(call_id call) noexcept;
// The same, straight after C has returned. It ends what a longjmp abandoned inside the call, and
// enters the attachment that the call left.
void return_to_call(call_id call) noexcept;
// Has the thread's attachment, which the call left, take its lock by the full protocol.
void reenter_after(call_id call) noexcept;

// Gives the current call, if there is one, its open_call.
void open_current_call() noexcept;
// Keeps objects, which may be null, until `call` ends.
void hold_for_call(call_id call, ref<region> owner, ref<object> other);
// Makes the call fail, unless it has an error already.
void fail_call(call_id call, error failure);
inline bool current_call_has_failed(const thread_block& thread) noexcept {
  return rarely(thread.current_call != nullptr) && thread.current_call->failure != nullptr;
}

// Whether a call that may have borrowed has nothing else to clean up.
MORTISE_ALWAYS_INLINE inline bool can_end_inline(const thread_block& thread,
                                                 call_id call) noexcept {
  return usually(thread.call_state == (call | call_flag::has_work)) &&
         usually(thread.loans->deferred_releases.load(std::memory_order_relaxed) == nullptr);
}
MORTISE_ALWAYS_INLINE inline void end_inline(thread_block& thread) noexcept {
  thread.loans->count.store(0, std::memory_order_release);
  thread.call_state = 0;
}
// Releases all that the call kept, and gives its first error.
result<void> end_call(call_id call);

// Calls `each(region&)` on the memory that the current call keeps, until `each` returns true.
template <class Each>
MORTISE_ALWAYS_INLINE inline bool any_kept_by_call(const thread_block& thread, Each each) {
  const loan_list& list = *thread.loans;
  const std::size_t count = list.count.load(std::memory_order_relaxed);
  for (std::size_t index = 0; index != count; ++index) {
    if (each(*static_cast<region*>(list.borrowed[index].load(std::memory_order_relaxed))))
      return true;
  }
  if (usually(thread.current_call == nullptr)) return false;
  for (const hold* next = thread.current_call->holds; next != nullptr; next = next->next) {
    if (next->owner && each(*next->owner)) return true;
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

// The innermost checked call that the running function is inside, or null.
open_call* enclosing_call() noexcept;
// The same, among the calls that are on no fiber.
open_call* innermost_call_on_own_stack() noexcept;

}  // namespace MORTISE_NAMESPACE::detail
