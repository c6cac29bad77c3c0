// What a checked call knows about the thread that makes it: the saved errno, the call in
// progress, and the attachment that ties the thread to a virtual machine.
//
// Everything here concerns the calling thread alone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <mortise/base/platform.h>
#include <mortise/base/result.h>

namespace MORTISE_NAMESPACE {

// A virtual machine's side of foreign calls, typically releasing and reacquiring the VM's lock. The
// VM owns its attachment, and must keep it alive while any thread has the attachment installed or
// has left it to run C.
class MORTISE_DETAIL_ANY_SUBCLASS attachment {
 public:
  // The thread is about to call C. Until reenter(), the thread has no current attachment.
  virtual void leave() noexcept = 0;
  // C has returned. If this fails, say because the VM closed meanwhile, the call returns the error.
  virtual result<void> reenter() noexcept = 0;

  // C is calling back into the VM. The thread may have left the VM earlier, or may be new to it.
  // Each successful enter() is followed by exit() on the same thread.
  virtual result<void> enter() noexcept = 0;
  virtual void exit() noexcept = 0;

  // A longjmp can abandon a callback's handler. Mortise calls save_frames() before each handler
  // runs. If the handler turns out to be abandoned, Mortise calls restore_frames(), then exit().
  struct frame_position {
    void* top = nullptr;
    std::size_t depth = 0;
    std::size_t extra = 0;
  };
  virtual frame_position save_frames() noexcept { return {}; }
  virtual void restore_frames(const frame_position& /*saved*/) noexcept {}

  // Called when a signal arrives whose handler is a callback. A VM that cannot run code at an
  // arbitrary instant returns true, and later calls `run(argument)` at a safe point.
  // defer_from_signal() must be async-signal-safe.
  using deferred_call = result<void> (*)(void* argument) noexcept;
  virtual bool defer_from_signal(deferred_call /*run*/, void* /*argument*/) noexcept {
    return false;
  }

  // Whether the VM is closing or has closed. C cannot know that, so its calls of a callback that is
  // released from then on fail with errc::closed, and not as its mistake. Any thread may ask.
  virtual bool is_closing() const noexcept { return false; }

  // A callback uses its attachment from retain() until release(). Any thread may call either.
  virtual void retain() noexcept {}
  virtual void release() noexcept {}
  // A released callback's handler may own values of the VM. dispose() must arrange one call of
  // `destroy(handler)`, now or later, wherever those values can be freed. Any thread may call
  // dispose(), so it should not block.
  MORTISE_DETAIL_ANY_TARGET virtual void dispose(void (*destroy)(void* handler) noexcept,
                                                 void* handler) noexcept {
    destroy(handler);
  }

 protected:
  ~attachment() = default;
};

// The hook receives the error of a callback that fails outside any checked call, and runs on the
// callback's thread. The default hook prints to standard error, except for errc::closed and for an
// empty message, by which a host says that it has reported the error itself.
// Passing null restores the default. Returns the previous hook.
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
inline constexpr std::uintptr_t needs_cleanup = 1;
// Calls must begin and end on the slow path. Set when the current call has an open_call, when a
// callback has run inside the call, or when the thread has made no call yet.
inline constexpr std::uintptr_t needs_slow_path = 2;
inline constexpr std::uintptr_t all = needs_cleanup | needs_slow_path;
}  // namespace call_flag

// The numbers by which C says why a function failed.
struct error_numbers {
  int errno_number = 0;
  [[no_unique_address]] last_error_code last_error{};
};

// Trivially destructible and constant-initialised, so that access needs no initialisation guard.
struct thread_block {
  // The id of the current call, if any, plus flags. They share a word so that a call needs one
  // test.
  std::uintptr_t call_state = call_flag::needs_slow_path;
  loan_list* loans = nullptr;  // This and `errno_address` are null until the first checked call.
  int* errno_address = nullptr;
  error_numbers saved;
  attachment* attached = nullptr;
  attachment* left_attachment =
      nullptr;  // the attachment that the current call left, and will reenter
  // An interpreter sets `inline_lock` and `holder` so that calls release and reacquire its lock
  // inline, instead of calling leave() and reenter(). A change of attachment clears `inline_lock`.
  biased_lock* inline_lock = nullptr;
  lock_holder* holder = nullptr;
  open_call* current_call = nullptr;  // null unless the current call has an open_call
  callback_run* free_runs = nullptr;  // null until this thread has run a callback
  // Higher layers set these two function pointers at first use. This one returns the address of the
  // enclosing call's error pointer, or null if there is no enclosing call.
  error** (*error_of_enclosing_call)() noexcept = nullptr;
  // Ends the callbacks abandoned below `position`. An exiting thread passes 0 to end them all.
  void (*end_abandoned_callbacks)(std::uintptr_t position) noexcept = nullptr;
  error* stray_error = nullptr;  // owned; set by set_callback_error() outside any call
  std::uintptr_t stack_end = 0;  // the lowest address; see stack.h
  std::uintptr_t stack_top = 0;
  // These two describe the running fiber's stack, if state/fiber.h has been told about the fiber.
  std::uintptr_t running_stack_end = 0;
  std::size_t stack_reserve = 0;
};

extern constinit MORTISE_DETAIL_PER_THREAD per_thread<thread_block> this_thread;

// An address that no other running thread has.
MORTISE_ALWAYS_INLINE inline void* thread_identity() noexcept {
#ifdef MORTISE_DETAIL_LINUX
  return __builtin_thread_pointer();  // In a shared library, `this_thread` would take a call.
#else
  return &this_thread();
#endif
}

// These two require `errno_address`.
MORTISE_ALWAYS_INLINE inline void save_errors(thread_block& thread) noexcept {
  thread.saved.errno_number = *thread.errno_address;
  thread.saved.last_error = last_error_code::current();
}
MORTISE_ALWAYS_INLINE inline void restore_errors(const thread_block& thread) noexcept {
  // An unconditional store would make each call wait for the previous call, because of the data
  // dependency through these two variables.
  if (rarely(*thread.errno_address != thread.saved.errno_number))
    *thread.errno_address = thread.saved.errno_number;
  thread.saved.last_error.make_current();
}

void report_to_error_hook(const error& failure) noexcept;

}  // namespace detail

// errno as the last checked call left it. The next checked call starts C with this value.
inline int saved_errno() noexcept { return detail::this_thread().saved.errno_number; }
inline void set_saved_errno(int number) noexcept {
  detail::this_thread().saved.errno_number = number;
}
// The same for Windows' GetLastError(). On other systems it is always 0.
inline std::uint32_t saved_last_error() noexcept {
  return detail::this_thread().saved.last_error.number;
}
inline void set_saved_last_error(std::uint32_t code) noexcept {
  detail::this_thread().saved.last_error = detail::last_error_code::of(code);
}
// Windows' message for such a code. On other systems, the message for a value of errno.
std::string last_error_message(std::uint32_t code);
// Sets both to 0, so that a stale number is not taken for the cause of the next failure.
inline void clear_saved_errors() noexcept { detail::this_thread().saved = {}; }

inline attachment* current_attachment() noexcept { return detail::this_thread().attached; }

// Installs `next`, which may be null, and returns the previous attachment.
inline attachment* exchange_attachment(attachment* next) noexcept {
  detail::this_thread().inline_lock = nullptr;
  return std::exchange(detail::this_thread().attached, next);
}

// Makes the enclosing checked call return this error. Use it in code that C calls back, which must
// not unwind through C. If several errors are set, the first is kept.
void set_callback_error(error failure);

// Takes the pending callback error, if any. A checked call does this itself.
result<void> take_callback_error();

}  // namespace MORTISE_NAMESPACE
