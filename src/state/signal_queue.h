// A lock-free queue of the pending calls that signal handlers add. Any thread may add a call; only
// the holder of the interpreter's lock may take one.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>

#include <mortise/state/interpreter.h>

namespace MORTISE_NAMESPACE::detail {

class signal_queue {
 public:
  using function = result<void> (*)(void* argument) noexcept;
  struct call {
    function run;  // null if take() found no call ready
    void* argument;
  };

  bool add(call added) noexcept {
    std::size_t place = end_;
    do {
      // The comparison is signed because `place` may be stale, and so behind `start_`.
      if (static_cast<std::ptrdiff_t>(place - start_) >= std::ptrdiff_t{max_signal_calls})
        return false;
    } while (!end_.compare_exchange_weak(place, place + 1));
    slots_[place % max_signal_calls].argument = added.argument;
    slots_[place % max_signal_calls].run = added.run;
    return true;
  }

  // A slot that add() has claimed but not yet filled blocks the later slots. The adding thread
  // requests another checkpoint after filling the slot.
  call take() noexcept {
    slot& next = slots_[start_ % max_signal_calls];
    const function run = next.run.exchange(nullptr);
    if (run == nullptr) return {};
    const call taken{run, next.argument};
    ++start_;
    return taken;
  }

  bool has_ready() const noexcept { return slots_[start_ % max_signal_calls].run != nullptr; }

  void clear_in_child() noexcept {
    for (slot& each : slots_) each.run = nullptr;
    start_ = end_.load();
  }

 private:
  struct slot {
    std::atomic<function> run{nullptr};
    void* argument = nullptr;
  };

  std::atomic<std::size_t> start_{0};
  std::atomic<std::size_t> end_{0};
  std::array<slot, max_signal_calls> slots_{};
};

}  // namespace MORTISE_NAMESPACE::detail
