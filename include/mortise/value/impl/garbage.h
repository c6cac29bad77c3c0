// Finds garbage by trial deletion: a count that no object in the graph explains is a root.
#pragma once

#include <cstdint>
#include <ranges>
#include <unordered_map>
#include <vector>

#include <mortise/value/datum.h>
#include <mortise/value/loans.h>

namespace MORTISE_NAMESPACE::detail {

// Objects with a count that their collector has on each.
using watch_list = std::unordered_map<object*, ref<object>>;

// Of a cdata, or of what a pointer points into. Null unless it holds pins.
object* root_with_pins(const datum& inspected) noexcept;

// Code that keeps making more garbage as it goes is given up on.
inline constexpr int most_collection_rounds = 100;

// `Own` is for a collector whose objects have room for their sums: `is_one(object)`, and then
// `sum_in(object)`, which is null for another collector's. The rest get an entry in a table.
template <class Own>
class garbage_search {
 public:
  // Each of `own_objects` has a sum of 0.
  garbage_search(Own own, std::vector<object*> own_objects)
      : own_{own}, all_{std::move(own_objects)} {}

  // Each has a count for the caller.
  std::vector<ref<object>> run(const watch_list& watched) && {
    for (const auto& [each, count] : watched) explain(*each);
    // NOLINTBEGIN(modernize-loop-convert): these add to what they walk.
    for (std::size_t index = 0; index < all_.size(); ++index)
      visit(*all_[index], [this](object& held) { explain(held); });
    for (std::size_t index = 0; index < all_.size(); ++index) {
      object& each = *all_[index];
      // One that nothing here holds may be on its way out, on another thread.
      const std::uintptr_t explained = *sum_of(each);
      if (explained == 0 || explained != each.count.load(std::memory_order_acquire) ||
          is_borrowed(each))
        mark_from(each);
    }
    // NOLINTEND(modernize-loop-convert)
    std::vector<ref<object>> garbage;
    for (object* each : all_) {
      if (*sum_of(*each) != reachable) garbage.push_back(ref<object>::share(each));
    }
    return garbage;
  }

 private:
  static constexpr std::uintptr_t reachable = UINTPTR_MAX;

  // Null for one that cannot be in a cycle of this collector's.
  std::uintptr_t* sum_of(object& held) {
    if (own_.is_one(held)) return own_.sum_in(held);
    if (held.operations->visit == nullptr && held.operations->clear == nullptr) return nullptr;
    const auto [entry, is_new] = others_.try_emplace(&held, 0);
    if (is_new) all_.push_back(&held);
    return &entry->second;
  }

  template <class Each>
  static void visit(const object& holder, Each each) {
    if (holder.operations->visit == nullptr) return;
    holder.operations->visit(
        holder, [](object& held, void* state) { (*static_cast<Each*>(state))(held); }, &each);
  }

  void explain(object& held) {
    if (std::uintptr_t* const sum = sum_of(held)) ++*sum;
  }

  void mark_from(object& root) {
    const auto mark = [this](object& held) {
      std::uintptr_t* const sum = sum_of(held);
      if (sum != nullptr && std::exchange(*sum, reachable) != reachable) pending_.push_back(&held);
    };
    for (mark(root); !pending_.empty();) {
      const object* const next = pending_.back();
      pending_.pop_back();
      visit(*next, mark);
    }
  }

  Own own_;
  std::vector<object*> all_;
  std::unordered_map<const object*, std::uintptr_t> others_;
  std::vector<const object*> pending_;
};

// Frees what `find()` gives, and says how many that was at first.
template <class Find>
std::size_t free_garbage(watch_list& watched, Find find) {
  std::vector<ref<object>> garbage = find();
  const std::size_t found = garbage.size();
  // Deleters may use the rest, and revive it. Those of later objects tend to need the earlier ones.
  for (int round = 0; round < most_collection_rounds; ++round) {
    bool has_run = false;
    for (const ref<object>& each : std::views::reverse(garbage))
      has_run |= each->operations->finalise != nullptr && each->operations->finalise(*each);
    if (!has_run) break;
    garbage.clear();
    garbage = find();
  }
  for (const ref<object>& each : garbage) {
    if (each->operations->clear != nullptr) each->operations->clear(*each);
    if (!watched.empty()) watched.erase(each.get());
  }
  return found;
}

}  // namespace MORTISE_NAMESPACE::detail
