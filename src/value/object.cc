#include <mortise/value/object.h>

namespace mortise::detail {
namespace {

// Objects that died while this thread was destroying another. Their counts link them.
struct morgue {
  bool is_draining;
  object* first;
};
constinit thread_local morgue waiting{};

}  // namespace

fresh_destruction::fresh_destruction() noexcept
    : was_draining_{std::exchange(waiting.is_draining, false)},
      earlier_{std::exchange(waiting.first, nullptr)} {}

fresh_destruction::~fresh_destruction() { waiting = {was_draining_, earlier_}; }

void destroy(object& dead) noexcept {
  morgue& queue = waiting;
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

}  // namespace mortise::detail
