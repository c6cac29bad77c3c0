// The cycle collector for hosts, built on the search in garbage.h.
#pragma once

#include <mortise/value/cycle_collector.h>
#include <mortise/value/impl/garbage.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

// collect_if_due() skips one turn for each this many references that its last search followed.
// Searching this many takes about as long as a small collection by the host.
constexpr std::size_t references_per_skipped_turn = 1000;

struct no_objects_of_its_own {
  static bool is_one(const object& /*held*/) { return false; }
  static std::uintptr_t* sum_in(object& /*held*/) { return nullptr; }
};

}  // namespace
}  // namespace detail

object* detail::root_with_pins(const datum& inspected) noexcept {
  region* const owner = inspected.kind == value_kind::pointer ? inspected.pointer.owner
                        : inspected.kind == value_kind::data  ? inspected.data
                                                              : nullptr;
  if (owner == nullptr || !owner->is_cdata) return nullptr;
  typed_region* const root = static_cast<typed_region*>(owner)->root;
  return static_cast<const typed_region::operations_table*>(root->operations)->has_pins(*root)
             ? root
             : nullptr;
}

struct cycle_collector::state {
  detail::watch_list watched;
  std::size_t survivors = 0;
  std::size_t references_followed = 0;
  std::size_t turns_skipped = 0;
  bool is_collecting = false;
};

cycle_collector::cycle_collector() : state_{new state} {}

cycle_collector::~cycle_collector() {
  collect();
  delete state_;
}

void cycle_collector::watch(const datum& changed) {
  if (object* const root = detail::root_with_pins(changed))
    state_->watched.try_emplace(root, ref<object>::share(root));
}

bool cycle_collector::is_watching(object& candidate) const {
  return state_->watched.contains(&candidate);
}

std::size_t cycle_collector::collect() {
  if (std::exchange(state_->is_collecting, true)) return 0;
  const std::size_t freed = detail::free_garbage(state_->watched, [this] {
    detail::garbage_search search{detail::no_objects_of_its_own{}, {}};
    std::vector<ref<object>> garbage = search.run(state_->watched);
    state_->references_followed = search.references_followed;
    return garbage;
  });
  state_->survivors = state_->watched.size();
  state_->turns_skipped = 0;
  state_->is_collecting = false;
  return freed;
}

void cycle_collector::collect_if_due() {
  if (state_->turns_skipped++ >=
          state_->references_followed / detail::references_per_skipped_turn ||
      state_->watched.size() >= 2 * state_->survivors)
    collect();
}

}  // namespace MORTISE_NAMESPACE
