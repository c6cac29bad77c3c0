// The attachment (base/thread.h) of a VM that has no lock, such as Lua or a JavaScript engine.
//
// It admits a callback only on the thread that is waiting for C inside call(). After
// accept_posts(), other threads' callbacks are posted to the VM's thread instead of being refused.
// Whatever arrives at a bad moment, or on another thread, is queued: signals, finalisers and
// released handles.
//
// Derive the VM's state from it, and create that with `new`. Callbacks keep it alive, so end it
// with close() and release(), and not with `delete`.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include <mortise/base/thread.h>
#include <mortise/base/without_exceptions.h>
#include <mortise/ffi/deferred_work.h>

namespace MORTISE_NAMESPACE {

class MORTISE_DETAIL_ANY_SUBCLASS single_thread_attachment : public attachment {
 public:
  // Runs `call_c()`, which returns a result, and admits this thread's callbacks meanwhile. Then
  // runs the handlers of any signals that arrived.
  template <class Call>
  MORTISE_ALWAYS_INLINE auto call(Call call_c) -> decltype(call_c()) {
    // A finaliser may call C while another call's arguments are being converted.
    void* const outer = waiting_.load(std::memory_order_relaxed);
    waiting_.store(detail::thread_identity(), std::memory_order_relaxed);
    auto returned = call_c();
    waiting_.store(outer, std::memory_order_relaxed);
    if (detail::rarely(deferred_.has_signals()) && returned) {
      if (result<void> done = run_signal_handlers(); !done) return std::move(done).error();
    }
    return returned;
  }

  // These three are for the VM's thread, at a point where the VM can run code.
  result<void> run_signal_handlers();
  // Runs the due finalisers, and frees released callbacks.
  void run_disposals();
  // Runs the callbacks that other threads have posted, and then run_disposals().
  void run_posted();

  // Makes the calling thread the VM's own, which C may then call back at any time, as an event loop
  // does. Host::around_callback must go through on_own_thread().
  void accept_posts() noexcept { home_ = detail::thread_identity(); }
  // Runs `work()`, which returns a result<void>, on the VM's thread and with the caller's errno,
  // and waits for it.
  template <class Work>
  result<void> on_own_thread(Work work) {
    if (!is_visitor()) return work();
    return post(
        [](void* posted) { return detail::without_exceptions(*static_cast<Work*>(posted)); },
        &work);
  }

  // A number by which the VM keeps one of its values alive, for use as Host::pin. Any thread may
  // destroy a handle. The VM frees its number later, in for_each_dropped().
  class handle {
   public:
    handle(single_thread_attachment& owner, int number) noexcept : owner_{&owner}, number_{number} {
      owner.retain();
    }
    handle(handle&& other) noexcept
        : owner_{std::exchange(other.owner_, nullptr)}, number_{other.number_} {}
    ~handle() {
      if (owner_ != nullptr) owner_->drop(number_);
    }

    const single_thread_attachment* owner() const noexcept { return owner_; }
    int number() const noexcept { return number_; }

   private:
    single_thread_attachment* owner_;
    int number_;
  };
  template <class Each>
  void for_each_dropped(Each each) {
    for (const int number : take_dropped()) each(number);
  }

  // From now on callbacks get their fallback, and finalisers do not run.
  void close() noexcept;
  bool is_closed() const noexcept { return is_closed_.load(std::memory_order_acquire); }

  void leave() noexcept final {}
  result<void> reenter() noexcept final { return {}; }
  result<void> enter() noexcept final {
    const bool is_waiting = waiting_.load(std::memory_order_relaxed) == detail::thread_identity();
    if (detail::rarely(is_closed() || (!is_waiting && home_ == nullptr))) return refusal();
    if (is_waiting) waiting_.store(nullptr, std::memory_order_relaxed);
    return {};
  }
  void exit() noexcept final {
    if (!is_visitor()) waiting_.store(detail::thread_identity(), std::memory_order_relaxed);
  }
  bool defer_from_signal(deferred_call run, void* argument) noexcept final {
    if (is_closed()) return true;
    deferred_.add_signal(run, argument);
    on_signal();
    return true;
  }
  void dispose(void (*destroy)(void* handler) noexcept, void* handler) noexcept final {
    queue_disposal(destroy, handler);
  }
  void retain() noexcept final { ++count_; }
  void release() noexcept final {
    if (--count_ == 0) delete this;
  }

 protected:
  single_thread_attachment() = default;
  virtual ~single_thread_attachment() { destroy_queues(queues_); }

  // Called inside a signal handler. It should get the VM to call run_signal_handlers() soon.
  virtual void on_signal() noexcept {}
  // Called on another thread after accept_posts(), and never after close() has returned. It should
  // get the VM to call run_posted() soon, and must not call this object.
  virtual void on_post() noexcept {}

 private:
  struct queues;

  static queues* make_queues();
  static void destroy_queues(queues* dead) noexcept;
  bool is_visitor() const noexcept {
    void* const home = home_;
    return home != nullptr && home != detail::thread_identity();
  }
  error refusal() const;
  result<void> post(result<void> (*run)(void* work), void* work);
  void queue_disposal(void (*destroy)(void* handler) noexcept, void* handler) noexcept;
  void drop(int number) noexcept;
  std::vector<int> take_dropped();

  std::atomic<void*> waiting_{nullptr};  // the thread that may call back
  std::atomic<void*> home_{nullptr};
  deferred_work deferred_;
  std::atomic<bool> is_closed_{false};
  std::atomic<std::size_t> count_{1};
  queues* const queues_ = make_queues();  // owned
};

}  // namespace MORTISE_NAMESPACE
