// Destroys objects through a per-thread queue, so that a long chain cannot overflow the stack.
#pragma once

#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE::detail {

constinit MORTISE_DETAIL_PER_THREAD per_thread<destruction_queue> pending_destructions;

MORTISE_NOINLINE void destroy(object& dead) noexcept {
  destruction_queue& queue = pending_destructions();
  if (queue.is_draining) {
    dead.count.store(reinterpret_cast<std::uintptr_t>(queue.first), std::memory_order_relaxed);
    queue.first = &dead;
    return;
  }
  queue.is_draining = true;
  dead.operations->destroy(dead);
  while (object* const next = queue.first) {
    queue.first = reinterpret_cast<object*>(next->count.load(std::memory_order_relaxed));
    next->operations->destroy(*next);
  }
  queue.is_draining = false;
}

}  // namespace MORTISE_NAMESPACE::detail
