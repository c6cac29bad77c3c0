// What concerns every thread of the process at once: ordering their memory, and fork().
#pragma once

#include <cstdint>

namespace mortise::detail {

// Whether the kernel offers the next. The first call may take milliseconds.
bool can_order_all_threads() noexcept;
// A full fence on every running thread, so that their own fast paths need only the compiler's.
bool order_all_threads() noexcept;

// Before a fork the stages take their locks in this order, since a thread that holds an earlier
// lock may need a later one before it lets go. Afterwards the order is reversed.
enum class fork_stage : std::uint8_t { interpreters, callback_slots, callback_threads };

struct fork_handlers {
  void (*before)();
  void (*in_parent)();
  void (*in_child)();
};

// `handlers` is static.
void handle_forks(fork_stage stage, const fork_handlers& handlers) noexcept;

}  // namespace mortise::detail
