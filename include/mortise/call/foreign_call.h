// The bracket around every checked call: it exchanges errno with saved_errno(), and drops and
// retakes the lock of the thread's attachment.
//
// The object's address identifies the call to value/loans.h, which keeps the call's arguments and
// its callbacks' error. It has no destructor, for longjmp's sake.
#pragma once

#include <mortise/base/biased_lock.h>
#include <mortise/base/thread.h>
#include <mortise/value/loans.h>

namespace mortise::detail {

// A call goes through begin(), leave(), C, come_back() and end().
class foreign_call {
 public:
  foreign_call() noexcept = default;
  foreign_call(const foreign_call&) = delete;

  call_id id() const noexcept { return reinterpret_cast<call_id>(this); }

  // The first is for a caller that has checked can_begin_inline().
  [[gnu::always_inline]] void begin_inline(thread_block& thread) const noexcept {
    thread.call_state = id();
  }
  [[gnu::always_inline]] void begin(thread_block& thread) const noexcept {
    usually(can_begin_inline(thread)) ? begin_inline(thread) : begin_call(id());
  }
  // Undoes begin_inline(), if that was called, and drops any loans.
  void cancel_inline(thread_block& thread) const noexcept {
    if ((thread.call_state & ~call_flag::has_work) == id()) end_inline(thread);
  }

  // C must be called straight after either of these, so that nothing else touches errno. The first
  // calls no function, and returns false if the second is needed. It asks `keeps_lock()` only if
  // the thread is attached.
  [[gnu::always_inline]] bool leave_inline(thread_block& thread, auto keeps_lock) noexcept {
    if (rarely(thread.attached != nullptr) && !keeps_lock()) {
      lock_holder* const holder = thread.holder;
      if (rarely(thread.inline_lock == nullptr) ||
          rarely(!thread.inline_lock->drop_as_favourite(*holder)))
        return false;
      holder->current = nullptr;
      detach(thread);
    }
    restore_errno(thread);
    return true;
  }
  [[gnu::always_inline]] void leave(thread_block& thread, bool keeps_lock) noexcept {
    if (usually(leave_inline(thread, [keeps_lock] { return keeps_lock; }))) return;
    detach(thread);
    left_->leave();
    restore_errno(thread);
  }

  // Straight after C returns. True if the call has ended with that, and needs no end().
  [[gnu::always_inline]] bool come_back(thread_block& thread) const noexcept {
    thread.saved_errno = *thread.errno_address;
    if (usually(thread.call_state == id())) {
      thread.call_state = 0;
      return true;
    }
    if (rarely(left_ != nullptr)) attach(thread);
    return false;
  }

  // Releases the arguments. Gives the error of a refused argument, a callback or the attachment.
  [[gnu::always_inline]] result<void> end(thread_block& thread) const {
    if (!can_end_inline(thread, id())) return end_call(id());
    end_inline(thread);
    return {};
  }

  // In place of leave() and the call of C.
  void refuse(error failure) const;

 private:
  [[gnu::always_inline]] static void restore_errno(const thread_block& thread) noexcept {
    // A plain store would make each call wait for the one before, through these two variables.
    if (rarely(*thread.errno_address != thread.saved_errno))
      *thread.errno_address = thread.saved_errno;
  }
  [[gnu::always_inline]] void detach(thread_block& thread) noexcept {
    left_ = std::exchange(thread.attached, nullptr);
    thread.call_state |= call_flag::has_work;
  }
  [[gnu::always_inline]] void attach(thread_block& thread) const noexcept {
    thread.attached = left_;
    biased_lock* const lock = thread.inline_lock;
    lock_holder* const holder = thread.holder;
    if (rarely(lock == nullptr) || rarely(!lock->take_as_favourite(*holder)) ||
        rarely(holder->is_closing->load(std::memory_order_relaxed)))
      return reenter(thread);
    holder->current = holder->resumed;
  }
  static void reenter(thread_block& thread) noexcept;

  attachment* left_ = nullptr;
};

}  // namespace mortise::detail
