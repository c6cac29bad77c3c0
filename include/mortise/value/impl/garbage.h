// Finds garbage cycles by trial deletion. For each object, the search sums the references that come
// from inside the graph. An object whose reference count differs from that sum is a root.
#pragma once

#include <cstdint>
#include <ranges>
#include <unordered_map>
#include <vector>

#include <mortise/value/datum.h>
#include <mortise/value/loans.h>

namespace MORTISE_NAMESPACE::detail {

// The objects that a collector watches. The collector owns one reference to each.
using watch_list = std::unordered_map<object*, ref<object>>;

// The root of a cdata, or of the cdata that a pointer points into. Null unless that root holds
// pins.
object* root_with_pins(const datum& inspected) noexcept;

// Limits the rounds of finalisation, in case finalisers keep creating more garbage.
inline constexpr int max_collection_rounds = 100;

// `Own` lets a collector store each sum inside its own objects. `is_one(object)` says whether an
// object is of the collector's type. If so, `sum_in(object)` returns the address of the sum, or
// null if the object belongs to another collector. All other objects have their sums in a table.
template <class Own>
class garbage_search {
 public:
  // The sum of each of `own_objects` must start at 0.
  garbage_search(Own own, std::vector<object*> own_objects)
      : own_{own}, all_{std::move(own_objects)} {}

  // Returns the unreachable objects, each with a new reference.
  std::vector<ref<object>> run(const watch_list& watched) {
    for (const auto& [each, count] : watched) count_internal_reference(*each);
    // NOLINTBEGIN(modernize-loop-convert): these loops append to `all_`.
    for (std::size_t index = 0; index < all_.size(); ++index)
      visit(*all_[index], [this](object& held) { count_internal_reference(held); });
    for (std::size_t index = 0; index < all_.size(); ++index) {
      object& each = *all_[index];
      // An object with no references from the graph may be being destroyed on another thread.
      const std::uintptr_t internal_references = *sum_of(each);
      if (internal_references == 0 ||
          internal_references != each.count.load(std::memory_order_acquire) || is_borrowed(each))
        mark_from(each);
    }
    // NOLINTEND(modernize-loop-convert)
    std::vector<ref<object>> garbage;
    for (object* each : all_) {
      if (*sum_of(*each) != reachable) garbage.push_back(ref<object>::share(each));
    }
    return garbage;
  }

  std::size_t references_followed = 0;  // a measure of the work that run() did

 private:
  static constexpr std::uintptr_t reachable = UINTPTR_MAX;

  // Returns null for an object that cannot be part of a cycle that this collector frees.
  std::uintptr_t* sum_of(object& held) {
    if (own_.is_one(held)) return own_.sum_in(held);
    if (held.operations->visit == nullptr && held.operations->clear == nullptr) return nullptr;
    const auto [entry, is_new] = other_sums_.try_emplace(&held, 0);
    if (is_new) all_.push_back(&held);
    return &entry->second;
  }

  template <class Each>
  static void visit(const object& holder, Each each) {
    if (holder.operations->visit == nullptr) return;
    holder.operations->visit(
        holder, [](object& held, void* state) { (*static_cast<Each*>(state))(held); }, &each);
  }

  void count_internal_reference(object& held) {
    ++references_followed;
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
  std::unordered_map<const object*, std::uintptr_t> other_sums_;
  std::vector<const object*> pending_;
};

// Frees the garbage that `find()` returns. Returns how many objects the first search found.
template <class Find>
std::size_t free_garbage(watch_list& watched, Find find) {
  std::vector<ref<object>> garbage = find();
  const std::size_t found = garbage.size();
  // Finalisers run before anything is cleared, since a deleter may use other garbage and make it
  // reachable again. They run in reverse, since later objects' deleters tend to need earlier
  // objects.
  for (int round = 0; round < max_collection_rounds; ++round) {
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
