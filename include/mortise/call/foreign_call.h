// The work around every checked call: exchanging errno with saved_errno(), and releasing and
// reacquiring the lock of the thread's attachment (base/thread.h), if the thread has one.
//
// value/loans.h keeps the call's arguments and its error. foreign_call itself has no destructor, so
// a longjmp can safely skip it.
#pragma once

#include <type_traits>

#include <mortise/base/biased_lock.h>
#include <mortise/base/stack.h>
#include <mortise/base/without_exceptions.h>
#include <mortise/value/loans.h>

namespace MORTISE_NAMESPACE::detail {

// Prefixes the message with the name of `function`, which is a binding or comes from named_code().
// For any other object, or null, the message is unchanged.
MORTISE_COLD error with_name_of(const object* function, error failure);
MORTISE_COLD void fail_with_exception(call_id call, const object* function, error thrown);
// foreign_call::catching(), for a program that is built without exceptions.
void call_catching(call_id call, const object* function, void (*enter)(void*), void* state);

// The order of a call is begin(), leave(), the C function, return_from_c() and end(). The first
// three run inside catching(). "Leave" means leaving the attachment, to run C. The suffix _inline
// marks a fast path.
class foreign_call {
 public:
  MORTISE_IN_CALLERS_FRAME foreign_call() noexcept : id_{stack_position()} {}
  explicit foreign_call(call_id begun) noexcept : id_{begun} {}
  foreign_call(const foreign_call&) = delete;

  call_id id() const noexcept { return id_; }

  // Returns `enter()`. If `enter` throws, the call fails and the result is zero. `function` is
  // named in the message. Thread cancellation ends the call, and then continues to unwind.
  template <class Enter>
  MORTISE_DETAIL_MAY_THROW MORTISE_ALWAYS_INLINE auto catching(const object* function,
                                                               Enter enter) const {
    using returned = decltype(enter());
#ifdef __cpp_exceptions
    try {
      return enter();
    } catch (...) {
      take_exception(id_, function);
      return returned{};
    }
#else
    struct bytes {
      alignas(returned) unsigned char all[sizeof(returned)];
    } room{};
    auto store = [&] { room = __builtin_bit_cast(bytes, enter()); };
    call_catching(
        id_, function, [](void* state) { (*static_cast<decltype(store)*>(state))(); }, &store);
    return __builtin_bit_cast(returned, room);
#endif
  }

  // The caller of begin_inline() must have checked can_begin_inline().
  MORTISE_ALWAYS_INLINE void begin_inline(thread_block& thread) const noexcept {
    thread.call_state = id();
  }
  MORTISE_ALWAYS_INLINE void begin(thread_block& thread) const noexcept {
    usually(can_begin_inline(thread)) ? begin_inline(thread) : begin_call(id());
  }
  // Undoes begin_inline(), if it was called, and ends any loans.
  void cancel_inline(thread_block& thread) const noexcept {
    if ((thread.call_state & ~call_flag::needs_cleanup) == id() &&
        thread.left_attachment == nullptr)
      end_inline(thread);
  }

  // C must be called immediately after leave_inline() or leave(), so that nothing else changes
  // errno. leave_inline() calls no function, and returns false if leave() is needed instead. It
  // evaluates `keeps_lock()` only if the thread is attached.
  MORTISE_ALWAYS_INLINE static bool leave_inline(thread_block& thread, auto keeps_lock) noexcept {
    if (rarely(thread.attached != nullptr) && !keeps_lock()) {
      lock_holder* const holder = thread.holder;
      if (rarely(thread.inline_lock == nullptr) ||
          rarely(!thread.inline_lock->drop_as_biased_owner(*holder)))
        return false;
      holder->current = nullptr;
      detach(thread);
    }
    restore_errors(thread);
    return true;
  }
  MORTISE_ALWAYS_INLINE static void leave(thread_block& thread, bool keeps_lock) noexcept {
    if (usually(leave_inline(thread, [keeps_lock] { return keeps_lock; }))) return;
    detach(thread);
    thread.left_attachment->leave();
    restore_errors(thread);
  }

  // Must be called immediately after C returns, or after refuse(). Returns true if the call has now
  // ended, so that end() is not needed.
  MORTISE_ALWAYS_INLINE bool return_from_c(thread_block& thread) const noexcept {
    save_errors(thread);
    if (usually(thread.call_state == id())) {
      thread.call_state = 0;
      return true;
    }
    if (rarely(thread.call_state != (id() | call_flag::needs_cleanup))) {
      return_to_call(id());
    } else if (rarely(thread.left_attachment != nullptr)) {
      attach(thread);
    }
    return false;
  }

  // Releases the arguments. Returns any error from a refused argument, a callback or the
  // attachment.
  MORTISE_ALWAYS_INLINE result<void> end(thread_block& thread) const {
    if (!can_end_inline(thread, id())) return end_call(id());
    end_inline(thread);
    return {};
  }

  // Stores the error for end() to return. Used instead of calling leave() and the C function.
  void refuse(error failure) const;

 private:
#ifdef __cpp_exceptions
  MORTISE_SLOW_PATH static void take_exception(call_id id, const object* function) {
    if (!std::current_exception()) {
      return_to_call(id);
      (void)end_call(id);
    }
    fail_with_exception(id, function, caught_error(errc::exception));
  }
#endif
  MORTISE_ALWAYS_INLINE static void detach(thread_block& thread) noexcept {
    thread.left_attachment = std::exchange(thread.attached, nullptr);
    thread.call_state |= call_flag::needs_cleanup;
  }
  MORTISE_ALWAYS_INLINE void attach(thread_block& thread) const noexcept {
    thread.attached = std::exchange(thread.left_attachment, nullptr);
    biased_lock* const lock = thread.inline_lock;
    lock_holder* const holder = thread.holder;
    if (rarely(lock == nullptr) || rarely(!lock->take_as_biased_owner(*holder)) ||
        rarely(holder->is_closing->load(std::memory_order_relaxed)))
      return reenter_after(thread, id());
    holder->current = holder->resumed;
  }

  call_id id_;
};

}  // namespace MORTISE_NAMESPACE::detail
