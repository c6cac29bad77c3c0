// See tracing.h.
#pragma once

#include <mortise/value/tracing.h>

#include <vector>

#include <mortise/value/loans.h>

namespace MORTISE_NAMESPACE {

bool is_in_use_by_call(const object& held) noexcept { return detail::is_borrowed(held); }

bool has_one_owner(const object& held) noexcept {
  return held.count.load(std::memory_order_acquire) == 1 && !is_in_use_by_call(held);
}

MORTISE_DETAIL_ANY_TARGET void visit_owned(object& first, object_visitor owned,
                                           object_visitor shared, void* state) {
  // A chain needs no allocation, and no stack.
  struct search {
    object* next;
    object_visitor shared;
    void* state;
    std::vector<object*> later{};
  } progress{&first, shared, state};
  const object_visitor sort = [](object& held, void* erased) MORTISE_DETAIL_ANY_TARGET {
    search& found = *static_cast<search*>(erased);
    if (!has_one_owner(held)) return found.shared(held, found.state);
    if (found.next != nullptr) found.later.push_back(found.next);
    found.next = &held;
  };
  while (object* const current = std::exchange(progress.next, nullptr)) {
    owned(*current, state);
    if (current->operations->visit != nullptr) current->operations->visit(*current, sort, &progress);
    if (progress.next != nullptr || progress.later.empty()) continue;
    progress.next = progress.later.back();
    progress.later.pop_back();
  }
}

}  // namespace MORTISE_NAMESPACE
