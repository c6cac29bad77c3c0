// How a foreign call keeps its arguments alive and in place without changing reference counts.
//
// The call *borrows* each object: it writes the object's address into its thread's loan list, with
// plain stores. The rarer operations bear the cost. Code that resizes an object that was ever lent,
// or releases its last reference, searches the borrower's list. If the object is listed, the resize
// is refused, or the destruction is deferred until the call ends.
//
// The loan list and the thread block (base/thread.h) describe one call, the *current* call. A call
// that begins inside another call, or on another fiber, first suspends the current call. The
// suspended call's loans become *holds*, which are ordinary counted references, stored in an
// open_call. So calls may nest to any depth, end in any order, or be abandoned.
#pragma once

#include <atomic>
#include <cstdint>

#include <mortise/base/compiler.h>
#include <mortise/base/thread.h>
#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE::detail {

// The stack position of the function that makes the call.
using call_id = std::uintptr_t;

struct call_finisher;

// References that a call owns, for objects that its loan list cannot keep. Either may be null.
struct hold {
  hold* next;
  ref<region> owner;                  // owns memory that was passed to C
  ref<object> other;                  // anything else that must outlive the call
  call_finisher* finisher = nullptr;  // `other`, if that has work to do when the call succeeds
};

// The state of a call that does not fit in the thread block. An open_call is allocated when first
// needed. A cleanup frame (jumps.h) frees the open_call if a longjmp abandons the call.
struct open_call {
  call_id id;
  std::uint64_t serial = 0;               // the serial number of the call's cleanup frame
  hold* holds = nullptr;                  // owned; the newest first
  error* failure = nullptr;               // owned; the first error of the call
  attachment* left_attachment = nullptr;  // while the call is suspended: the attachment to reenter
};

// A keeper (see words.h) that adds objects to the calling thread's loan list. The call must have
// begun, and the caller must have checked that the list has room.
class borrower {
 public:
  explicit borrower(thread_block& thread) noexcept : thread_{thread} {}

  // The fast path of borrow(). Returns false unless the object is already marked as lent to this
  // thread, or to several threads.
  MORTISE_ALWAYS_INLINE bool keep(region& owner) const noexcept {
    loan_list& list = *thread_.loans;
    const loan_list* const lent_to = owner.lent_to.load(std::memory_order_relaxed);
    if (rarely(lent_to != &list) && rarely(lent_to != &all_loan_lists)) return false;
    const std::size_t count = list.count.load(std::memory_order_relaxed);
    list.borrowed[count].store(&owner, std::memory_order_release);
    list.count.store(count + 1, std::memory_order_release);
    thread_.call_state |= call_flag::needs_cleanup;
    return true;
  }

 private:
  thread_block& thread_;
};

// Borrows an object for the current call, whether or not it was lent before. Returns false if the
// loan list is full, or if the object is gone or of a kind that cannot be lent.
bool borrow(region& owner) noexcept;

// Whether a call may begin by just storing its id in the thread block, without begin_call().
MORTISE_ALWAYS_INLINE inline bool can_begin_inline(const thread_block& thread) noexcept {
  return thread.call_state == 0;
}
// Makes a new call the current one.
void begin_call(call_id call) noexcept;
// Makes a call current again, after code that may have made calls of its own.
void resume_call(call_id call) noexcept;
// Like resume_call(), for use straight after C has returned. It also ends whatever a longjmp
// abandoned inside the call, and reenters the attachment that the call left.
void return_to_call(call_id call) noexcept;
// Calls reenter() on the thread's attachment, which the call had left, to reacquire the lock by the
// full protocol. If that fails, the call fails.
void reenter_after(thread_block& thread, call_id call) noexcept;

// Allocates an open_call for the current call, if there is a current call and it has none yet.
void open_current_call() noexcept;
// Keeps `owner` and `other` alive until `call` ends. Either may be null.
void hold_for_call(call_id call, ref<region> owner, ref<object> other);
// The same, and runs `finisher` as the call ends, unless the call has failed.
void finish_after_call(call_id call, ref<region> owner, ref<call_finisher> finisher);
// Stores the error in the call's open_call for end_call() to return, unless the call has an error.
void fail_call(call_id call, error failure);
inline bool current_call_has_failed(const thread_block& thread) noexcept {
  return rarely(thread.current_call != nullptr) && thread.current_call->failure != nullptr;
}

// Whether end_inline() is enough to end the call: it has nothing to clean up but its loans.
MORTISE_ALWAYS_INLINE inline bool can_end_inline(const thread_block& thread,
                                                 call_id call) noexcept {
  return usually(thread.call_state == (call | call_flag::needs_cleanup)) &&
         usually(thread.loans->deferred_releases.load(std::memory_order_relaxed) == nullptr);
}
MORTISE_ALWAYS_INLINE inline void end_inline(thread_block& thread) noexcept {
  thread.loans->count.store(0, std::memory_order_release);
  thread.call_state = 0;
}
// Releases everything that the call kept alive, and returns the call's first error, if any.
result<void> end_call(call_id call);

// Calls `each(region&)` on every region that the current call keeps alive. Stops and returns true
// as soon as `each` returns true.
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

// Returns a new reference to an object that this thread has borrowed.
//
// A reference count of 0 means that another thread has released the last reference and is about to
// run defer_if_borrowed(). The count then becomes 2: the extra reference belongs to that thread,
// and tells it that the object is still alive.
inline ref<region> share_borrowed(region& borrowed) noexcept {
  if (MORTISE_DETAIL_IS_SINGLE_THREADED) return ref<region>::share(&borrowed);
  std::uintptr_t count = borrowed.count.load(std::memory_order_relaxed);
  while (!borrowed.count.compare_exchange_weak(count, count == 0 ? 2 : count + 1)) {
  }
  return ref<region>::adopt(&borrowed);
}

// Whether a call in progress, on any thread, has borrowed the object.
bool is_borrowed(const object& candidate) noexcept;

// The innermost checked call that encloses the running function, or null.
open_call* enclosing_call() noexcept;
// The innermost checked call on the thread's own stack, not on a fiber's, or null.
open_call* innermost_call_on_own_stack() noexcept;

}  // namespace MORTISE_NAMESPACE::detail
