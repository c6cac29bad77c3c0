// The attachment (base/thread.h) for the callbacks of a VM whose lock and thread states are its
// own, such as CPython.
//
// Host::around_callback takes the lock, since it can keep the thread's state on the stack; it does
// so between admit() and dismiss(). Each call of C drops the lock through another attachment.
#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>

#include <mortise/ffi/deferred_work.h>

namespace MORTISE_NAMESPACE {

// Returns `work()`, which must not throw. A VM may end a thread that asks for the lock while the VM
// closes, as CPython did before 3.14. The unwinding would abort in a noexcept function, so the
// thread sleeps for ever instead.
MORTISE_ALWAYS_INLINE inline auto sleeping_if_ended(auto work) noexcept {
#ifdef __cpp_exceptions
  try {
    return work();
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours{1});
  }
#else
  return work();
#endif
}

class MORTISE_DETAIL_ANY_SUBCLASS own_lock_attachment : public attachment {
 public:
  // Once the VM is closing, only the thread that closes it is admitted.
  bool admit() noexcept {
    ++visitors_;
    if (!is_closing() || closer_.load() == std::this_thread::get_id()) return true;
    dismiss();
    return false;
  }
  void dismiss() noexcept { --visitors_; }
  // Call it in a forked child, where other threads' callbacks will never end.
  void forget_visitors() noexcept { visitors_ = 0; }

  // Waits for the admitted callbacks to end, so call it without the VM's lock.
  void close(std::optional<std::chrono::milliseconds> longest_wait) {
    closer_ = std::this_thread::get_id();
    const auto start = std::chrono::steady_clock::now();
    while (visitors_ > 0 &&
           (!longest_wait || std::chrono::steady_clock::now() - start < *longest_wait))
      std::this_thread::sleep_for(std::chrono::microseconds{100});
  }

  // Call it with the lock, after each call of C: runs whatever had to wait for the lock or for a
  // safe point. Returns the call's result, or else a signal handler's error.
  template <class Result>
  MORTISE_ALWAYS_INLINE Result catch_up(Result returned) {
    if (detail::rarely(deferred.has_disposals())) deferred.run_disposals();
    if (detail::rarely(deferred.has_signals()) && returned) {
      if (result<void> done = deferred.run_signal_handlers(); !done) return std::move(done).error();
    }
    return returned;
  }

  void leave() noexcept final {}
  result<void> reenter() noexcept final { return {}; }
  result<void> enter() noexcept final { return {}; }
  void exit() noexcept final {}
  bool is_closing() const noexcept final { return closer_.load() != std::thread::id{}; }
  bool defer_from_signal(deferred_call run, void* argument) noexcept final {
    deferred.add_signal(run, argument);
    return true;
  }

  deferred_work deferred;

 protected:
  ~own_lock_attachment() = default;

 private:
  std::atomic<std::thread::id> closer_;
  std::atomic<int> visitors_{0};
};

}  // namespace MORTISE_NAMESPACE
