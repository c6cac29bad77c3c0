// What reaches a VM's attachment (base/thread.h) at a moment when the VM cannot run code: signals'
// handlers, finalisers and released callbacks.
//
// Any thread may add work, without blocking. One thread at a time may run it.
#pragma once

#include <atomic>

#include <mortise/base/thread.h>

namespace MORTISE_NAMESPACE {

class deferred_work {
 public:
  using disposal = void (*)(void* subject) noexcept;

  // Async-signal-safe. A signal that finds no free place merges with those that are waiting.
  void add_signal(attachment::deferred_call run, void* argument) noexcept;
  void add_disposal(disposal destroy, void* subject) noexcept;

  bool has_signals() const noexcept { return has_signals_.load(std::memory_order_relaxed); }
  bool has_disposals() const noexcept { return added_.load(std::memory_order_relaxed) != nullptr; }

  // Runs them all, and returns the first error.
  result<void> run_signal_handlers();
  // In the order in which they were added. Call it before destroying this object.
  void run_disposals();

 private:
  struct due;

  std::atomic<bool> has_signals_{false};
  std::atomic<due*> added_{nullptr};  // the newest first
  due* taken_ = nullptr;              // the oldest first
  std::atomic<attachment::deferred_call> run_signal_{nullptr};
  std::atomic<void*> signals_[16]{};
};

}  // namespace MORTISE_NAMESPACE
