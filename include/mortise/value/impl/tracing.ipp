// See tracing.h.
#pragma once

#include <mortise/value/tracing.h>

#include <unordered_set>
#include <vector>

#include <mortise/value/loans.h>

namespace MORTISE_NAMESPACE {

bool is_in_use_by_call(const object& held) noexcept { return detail::is_borrowed(held); }

MORTISE_DETAIL_ANY_TARGET void visit_owned(object& first, bool counts_as_owned,
                                           object_visitor owned, object_visitor shared,
                                           void* state) {
  // A chain needs no allocation, and no stack.
  struct search {
    object* next;
    object_visitor shared;
    void* state;
    std::vector<object*> later{};
  } progress{counts_as_owned ? &first : nullptr, shared, state};
  const object_visitor sort = [](object& held, void* erased) MORTISE_DETAIL_ANY_TARGET {
    search& found = *static_cast<search*>(erased);
    if (held.count.load(std::memory_order_acquire) != 1 || is_in_use_by_call(held))
      return found.shared(held, found.state);
    if (found.next != nullptr) found.later.push_back(found.next);
    found.next = &held;
  };
  if (!counts_as_owned) sort(first, &progress);
  while (object* const current = std::exchange(progress.next, nullptr)) {
    owned(*current, state);
    if (current->operations->visit != nullptr)
      current->operations->visit(*current, sort, &progress);
    if (progress.next != nullptr || progress.later.empty()) continue;
    progress.next = progress.later.back();
    progress.later.pop_back();
  }
}

MORTISE_DETAIL_ANY_TARGET void finalise_owned(object& first, bool counts_as_owned) {
  std::vector<ref<object>> due;
  const auto note = [&due](object& owned) {
    if (owned.operations->finalise != nullptr) due.push_back(ref<object>::share(&owned));
  };
  visit_owned(first, counts_as_owned, note, [](object& /*shared*/) {});
  for (const ref<object>& each : due) each->operations->finalise(*each);
}

MORTISE_DETAIL_ANY_TARGET std::vector<object*> shared_objects_under(
    std::span<object* const> references, bool (*is_pin)(object& candidate)) {
  std::vector<object*> found;
  std::unordered_set<object*> seen;
  const auto note = [&](object& shared) {
    bool leads_on = is_pin(shared);
    if (const auto visit = shared.operations->visit)
      visit(
          shared, [](object& /*held*/, void* flag) { *static_cast<bool*>(flag) = true; },
          &leads_on);
    if (leads_on && seen.insert(&shared).second) found.push_back(&shared);
  };
  const auto pass = [](object& /*owned*/) {};
  for (object* const first : references) visit_owned(*first, false, pass, note);
  // NOLINTNEXTLINE(modernize-loop-convert): the loop appends.
  for (std::size_t index = 0; index < found.size(); ++index)
    visit_owned(*found[index], true, pass, note);
  return found;
}

}  // namespace MORTISE_NAMESPACE
