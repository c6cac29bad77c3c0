// What a checked call knows about the thread that makes it: the saved errno, the error of a
// failed callback, and the attachment that ties the thread to a virtual machine.
//
// Everything here concerns the calling thread alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <mortise/base/result.h>

namespace MORTISE_NAMESPACE {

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

  // A longjmp can abandon a callback's handler. Mortise notes the VM's position before each
  // handler runs, and restores it when it finds the handler abandoned, just before exit().
  struct frame_position {
    void* top = nullptr;
    std::size_t depth = 0;
    std::size_t extra = 0;
  };
  virtual frame_position save_frames() noexcept { return {}; }
  virtual void restore_frames(const frame_position& /*saved*/) noexcept {}

  // A callback was installed as a signal handler, and the signal has come. A VM that cannot run at
  // any instant returns true, and calls `run(argument)` at a safe point. It must be
  // async-signal-safe.
  using deferred_call = result<void> (*)(void* argument) noexcept;
  virtual bool defer_from_signal(deferred_call /*run*/, void* /*argument*/) noexcept {
    return false;
  }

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

// Hears of a callback's failure where no checked call encloses it, on the thread that it ran on.
// The default prints all but errc::closed to standard error; null restores that. Gives the hook
// that it replaces.
using callback_error_hook = void (*)(const error& failure) noexcept;
callback_error_hook set_callback_error_hook(callback_error_hook hook) noexcept;

namespace detail {

struct biased_lock;
struct callback_run;
struct loan_list;
struct lock_holder;
struct open_call;

// The low bits of thread_block::call_state.
namespace call_flag {
// The call may have borrowed objects, or left the attachment.
inline constexpr std::uintptr_t has_work = 1;
// No call may begin or end inline: the call has an open_call, a callback has run inside it, or the
// thread has made no call yet.
inline constexpr std::uintptr_t is_disturbed = 2;
inline constexpr std::uintptr_t all = has_work | is_disturbed;
}  // namespace call_flag

// Trivially destructible and constant-initialised, so that reaching it costs no guard.
struct thread_block {
  // The id of the current call, if any, plus flags. One word, so that a call tests once.
  std::uintptr_t call_state = call_flag::is_disturbed;
  loan_list* loans = nullptr;  // These two are null until the first checked call.
  int* errno_address = nullptr;
  int saved_errno = 0;
  attachment* attached = nullptr;
  attachment* left = nullptr;  // by the current call, which enters it again
  // An interpreter sets these two so that calls drop and retake its lock inline, in place of
  // leave() and reenter(). Any change of attachment clears the first.
  biased_lock* inline_lock = nullptr;
  lock_holder* holder = nullptr;
  open_call* current_call = nullptr;  // null unless the current call has one
  callback_run* free_runs = nullptr;  // null until this thread has run a callback
  // The layers above fill these in at first use. The first gives the place for the error of the
  // enclosing call, or null. The second ends abandoned callbacks; at 0, all, as the thread exits.
  error** (*error_of_enclosing_call)() noexcept = nullptr;
  void (*end_abandoned_callbacks)(std::uintptr_t position) noexcept = nullptr;
  error* stray_error = nullptr;  // owned; from set_callback_error() outside any call
  std::uintptr_t stack_end = 0;  // the lowest address; see stack.h
  std::uintptr_t stack_top = 0;
  std::size_t stack_reserve = 0;
};

extern constinit thread_local thread_block this_thread;

void report_to_error_hook(const error& failure) noexcept;

}  // namespace detail

// errno as the last checked call left it. The next checked call starts C with this value.
inline int saved_errno() noexcept { return detail::this_thread.saved_errno; }
inline void set_saved_errno(int number) noexcept { detail::this_thread.saved_errno = number; }

inline attachment* current_attachment() noexcept { return detail::this_thread.attached; }

// Installs `next`, which may be null, and returns what was installed before.
inline attachment* exchange_attachment(attachment* next) noexcept {
  detail::this_thread.inline_lock = nullptr;
  return std::exchange(detail::this_thread.attached, next);
}

// For code that C calls back, and that must not unwind through C: the enclosing checked call
// returns this error. If there are several, the first stands.
void set_callback_error(error failure);

// Takes the pending callback error, if any. A checked call does this itself.
result<void> take_callback_error();

}  // namespace MORTISE_NAMESPACE
