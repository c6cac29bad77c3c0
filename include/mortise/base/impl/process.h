// Operations that affect every thread of the process: memory fences on all threads, and fork().
#pragma once

#include <cstdint>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// Whether fence_all_threads() is fast, which it is when the membarrier system call is available.
// The first call may take milliseconds. The answer becomes false if a sandbox later forbids
// membarrier.
bool can_fence_all_threads() noexcept;
// Runs a full memory fence on every running thread, so that the threads' fast paths need only a
// compiler fence. Does nothing if can_fence_all_threads() has never returned true.
void fence_all_threads() noexcept;

// Before a fork, the stages acquire their locks in this order, because a thread that holds an
// earlier lock may need a later lock before it can release the earlier. After the fork, the stages
// run in reverse order.
enum class fork_stage : std::uint8_t {
  interpreters,
  delays,
  wordexp,
  callback_slots,
  callback_threads
};

// While a fork_delay exists, fork() on another thread waits. Hold one while using any lock that has
// no fork_stage of its own, so that a child never inherits the lock in a locked state. Never hold
// one while users' code runs.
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

// Registers the handlers of one stage. Define each fork_watcher at namespace scope: handlers
// registered at first use could miss a fork that had already begun. `handlers` must have static
// storage duration.
struct fork_watcher {
  fork_watcher(fork_stage stage, const fork_handlers& handlers) noexcept;
};

}  // namespace MORTISE_NAMESPACE::detail
