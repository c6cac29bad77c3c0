#include "src/state/roots.h"

#include <mortise/base/impl/failure.h>

#include "src/state/core.h"

namespace MORTISE_NAMESPACE::detail {

void root_list::add(held_value& held) noexcept {
  held.leave_roots();
  held.roots = ref<object>::share(this);
  const std::scoped_lock locked{mutex};
  object* const last = std::exchange(collector_links[0], &held);
  held.collector_links[0] = last;
  held.collector_links[1] = this;
  last->collector_links[1] = &held;
}

void held_value::join_current_roots() noexcept {
  if (const thread_core* const caller = current_thread_or_null())
    interpreter_core::of(*caller).roots->add(*this);
}

void held_value::leave_roots() noexcept {
  const ref<object> list = std::move(roots);
  if (!list) return;
  const std::scoped_lock locked{static_cast<root_list&>(*list).mutex};
  const auto [before, after] = collector_links;
  before->collector_links[1] = after;
  after->collector_links[0] = before;
}

MORTISE_DETAIL_ANY_TARGET result<void> interpreter_handle::visit_held(
    void (*on_value)(held_value& held, void* state), void (*on_frame)(frame& running, void* state),
    void* state) const {
  MORTISE_TRY(attached_to(core_->id));
  root_list& roots = *core_->roots;
  {
    const std::scoped_lock locked{roots.mutex};
    for (object* next = roots.collector_links[1]; next != &roots; next = next->collector_links[1])
      on_value(static_cast<held_value&>(*next), state);
  }
  const std::scoped_lock locked{registry::instance().mutex};
  for (thread_core* thread = core_->newest_thread; thread != nullptr; thread = thread->older_) {
    for (frame* next = thread->top_; next != nullptr; next = next->back()) on_frame(*next, state);
  }
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail
