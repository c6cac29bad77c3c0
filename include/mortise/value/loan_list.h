// The objects that one thread's foreign call has borrowed. loans.h has the protocol.
#pragma once

#include <atomic>
#include <cstddef>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE {

struct object;

namespace detail {

struct deferred_release;

// Only a list's own thread writes to it, except for `deferred_releases`. Any thread may read a
// list, so lists are never freed: a new thread reuses the list of a thread that has exited.
struct alignas(64) loan_list {
  static constexpr std::size_t capacity = 16;

  std::atomic<object*> borrowed[capacity]{};
  std::atomic<std::size_t> count{0};  // 0 between calls
  // Borrowed objects whose last reference was released during the call. The list's thread releases
  // these objects when its call ends.
  std::atomic<deferred_release*> deferred_releases{nullptr};
  std::atomic<loan_list*> next{nullptr};
  std::atomic<bool> has_thread{false};
};

// The head of the linked list of all loan lists. The head itself belongs to no thread.
extern constinit loan_list all_loan_lists;

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
