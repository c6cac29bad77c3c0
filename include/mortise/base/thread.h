// What a checked call knows about the thread that makes it: the saved errno, the error of a
// failed callback, and the attachment that ties the thread to a virtual machine.
//
// Everything here concerns the calling thread alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <mortise/base/result.h>

namespace mortise {

// A virtual machine's side of foreign calls, typically the dropping and retaking of its lock.
// The VM owns it, and keeps it alive while any thread has it installed or is away in C.
class MORTISE_DETAIL_ANY_SUBCLASS attachment {
 public:
  // Control is about to leave for C. Until reenter(), the thread has no current attachment.
  virtual void leave() noexcept = 0;
  // C has returned. An error, such as a VM that closed meanwhile, becomes that of the call.
  virtual result<void> reenter() noexcept = 0;

  // C is calling back into the VM, on any thread: one that left it, or one it has never seen.
  // Each success is followed by exit() on the same thread.
  virtual result<void> enter() noexcept = 0;
  virtual void exit() noexcept = 0;

  // A callback holds its attachment between these two, which any thread may call.
  virtual void retain() noexcept {}
  virtual void release() noexcept {}
  // A released callback's handler may own the VM's values. `destroy(handler)` must be called once,
  // now or later, wherever those can be freed. Any thread may ask, so this should not wait.
  MORTISE_DETAIL_ANY_TARGET virtual void dispose(void (*destroy)(void* handler) noexcept,
                                                 void* handler) noexcept {
    destroy(handler);
  }

 protected:
  ~attachment() = default;
};

namespace detail {

struct callback_thread;

// Trivial and constant-initialised, so that reaching it costs no guard.
struct thread_block {
  // The address of errno while a call has nothing else to attend to, so that the fast path tests
  // one word. Whoever sets `attached` or `callback_error` clears it; the slow path restores it.
  int* undisturbed_errno;
  int* errno_address;  // null until the first checked call
  int saved_errno;
  bool is_in_checked_call;  // A quick call clears it when it ends, so callbacks restore it.
  attachment* attached;
  error* callback_error;       // owned
  callback_thread* callbacks;  // null until this thread has run one
  std::uintptr_t stack_end;    // the lowest address; see stack.h
  std::size_t stack_reserve;
};

extern constinit thread_local thread_block this_thread;

// Brackets a checked call. C must be called straight after this is made, and come_back() straight
// after C returns, so that nothing else touches errno. It has no destructor, for longjmp's sake.
class foreign_call {
 public:
  explicit foreign_call(bool keeps_lock) noexcept;
  result<void> come_back() const;

 private:
  // These belong to an outer call, if this one is made from a callback.
  attachment* left_;
  error* earlier_error_;
  bool was_in_call_;
};

}  // namespace detail

// errno as the last checked call left it. The next checked call starts C with this value.
inline int saved_errno() noexcept { return detail::this_thread.saved_errno; }
inline void set_saved_errno(int number) noexcept { detail::this_thread.saved_errno = number; }

inline attachment* current_attachment() noexcept { return detail::this_thread.attached; }

// Installs `next`, which may be null, and returns what was installed before.
inline attachment* exchange_attachment(attachment* next) noexcept {
  detail::this_thread.undisturbed_errno = nullptr;
  return std::exchange(detail::this_thread.attached, next);
}

// For code that C calls back, and that must not unwind through C: the enclosing checked call
// returns this error. If there are several, the first stands.
void set_callback_error(error failure);

// Takes the pending callback error, if any. A checked call does this itself.
result<void> take_callback_error();

}  // namespace mortise
