// What concerns every thread of the process at once: ordering their memory, and fork().
#pragma once

#include <cstdint>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// Whether the next is fast, as membarrier is. The first call may take milliseconds. The answer
// turns false if a sandbox comes to forbid that system call.
bool can_order_all_threads() noexcept;
// A full fence on every running thread, so that their own fast paths need only the compiler's.
// It returns at once if no thread was ever told that it could rely on this.
void order_all_threads() noexcept;

// Before a fork the stages take their locks in this order, since a thread that holds an earlier
// lock may need a later one before it lets go. Afterwards the order is reversed.
enum class fork_stage : std::uint8_t {
  interpreters,
  delays,
  wordexp,
  callback_slots,
  callback_threads
};

// While one of these lives, another thread's fork() waits. It surrounds the use of any lock that
// has no stage of its own, so that no child finds the lock taken. It must not surround users' code.
class fork_delay {
 public:
  fork_delay() noexcept;
  fork_delay(const fork_delay&) = delete;
  ~fork_delay();
};

struct fork_handlers {
  void (*before)();
  void (*in_parent)();
  void (*in_child)();
};

// Make one at namespace scope. Handlers that were added at first use could miss a fork that had
// already begun. `handlers` is static.
struct fork_watcher {
  fork_watcher(fork_stage stage, const fork_handlers& handlers) noexcept;
};

}  // namespace MORTISE_NAMESPACE::detail
