// Reference counting for arenas, the keys of run-time types, and the merging of cycles.
#pragma once

#include <mortise/types/impl/arena.h>

#include <algorithm>
#include <chrono>
#include <unordered_map>
#include <unordered_set>

#include <mortise/base/counts.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constinit std::atomic<std::uint64_t> last_serial{0};

// Unlike key_of(), distinguishes a type from its const form, and arrays of different lengths.
std::uint64_t exact_key(const ctype& type) {
  const std::uint64_t length = type.is_complete() && type.has_elements() ? type.length() + 1 : 0;
  return mix_bits(mix_bits(key_of(type)) + length) + (type.is_const() ? 1 : 0);
}

}  // namespace

std::uint64_t next_serial() noexcept {
  if (std::uint64_t unset = 0; last_serial.load(std::memory_order_relaxed) == 0) {
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    last_serial.compare_exchange_strong(unset,
                                        mix_bits(mix_bits(static_cast<std::uint64_t>(now)) +
                                                 reinterpret_cast<std::uintptr_t>(&last_serial)));
  }
  return last_serial.fetch_add(1, std::memory_order_relaxed) + 1;
}

arena::arena() : serial_{next_serial()}, memory_{sizeof(ctype)} {}

ctype& arena::add(const type_data& data) {
  void* const place =
      std::exchange(has_first_type_, true) ? allocate<ctype>(1) : static_cast<void*>(first_type_);
  ctype& made = *::new (place) ctype{data};
  type_access::mutable_data(made).owner = this;
  const std::uint64_t key =
      data.is_variant                   ? key_of(*data.element)
      : data.kind == type_kind::pointer ? mix_bits(exact_key(*data.element) + 2)
      : data.kind == type_kind::array
          ? mix_bits(exact_key(*data.element) + 4)
          : mix_bits(mix_bits(serial_) + reinterpret_cast<std::uintptr_t>(&made));
  type_access::set_key(made, key);
  return made;
}

arena& arena::leader() noexcept { return merged_into_ != nullptr ? *merged_into_ : *this; }

MORTISE_NOINLINE void retain(arena& owner) noexcept { count_up(owner.leader().count_); }

MORTISE_NOINLINE void release(arena& owner) noexcept {
  if (arena& group = owner.leader(); count_down(group.count_)) arena::free_group(group);
}

// Iterative, since a chain of structs that point to one another can be of any length.
MORTISE_NOINLINE void arena::free_group(arena& first) noexcept {
  for (arena* dead = &first; dead != nullptr;) {
    const std::unique_ptr<arena> freed{std::exchange(dead, dead->next_to_free_)};
    for (arena* dependency : freed->dependencies_) {
      if (arena& group = dependency->leader(); count_down(group.count_))
        group.next_to_free_ = std::exchange(dead, &group);
    }
  }
}

void arena::depend_on(const ctype& type) {
  arena* const other = data_of(type).owner;
  if (other == nullptr || &other->leader() == &leader()) return;
  std::vector<arena*>& dependencies = leader().dependencies_;
  if (!dependencies.empty() && dependencies.back() == other) return;
  retain(*other);
  dependencies.push_back(other);
}

// A group is on the cycle if it is reachable from this group and can also reach this group. The
// search skips sealed groups, and older groups if `is_only_change`, since they cannot reach this
// group. Otherwise a chain of structs would take quadratic time to build.
std::vector<arena*> arena::find_cycle(bool is_only_change) {
  arena& start = leader();
  const auto is_older = [this](const arena& other) {
    return other.is_of_this_copy() && static_cast<std::int64_t>(other.serial_ - serial_) < 0;
  };
  bool is_all_sealed = true;
  std::unordered_map<arena*, std::vector<arena*>> dependents{{&start, {}}};
  for (std::vector<arena*> pending{&start}; !pending.empty();) {
    arena* const from = pending.back();
    pending.pop_back();
    is_all_sealed &= !from->is_open_.load(std::memory_order_relaxed);
    for (arena* dependency : from->dependencies_) {
      arena& to = dependency->leader();
      if (to.is_sealed_.load(std::memory_order_relaxed)) continue;
      if (is_only_change && is_older(to)) {
        is_all_sealed = false;
        continue;
      }
      const auto [entry, is_new] = dependents.try_emplace(&to);
      entry->second.push_back(from);
      if (is_new) pending.push_back(&to);
    }
  }
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): any order will do
  for (const auto& [group, unused] : dependents)
    group->is_sealed_.store(is_all_sealed, std::memory_order_relaxed);

  std::vector<arena*> cycle{&start};
  std::unordered_set<arena*> seen{&start};
  for (std::size_t next = 0; next < cycle.size(); ++next) {
    for (arena* dependent : dependents[cycle[next]]) {
      if (seen.insert(dependent).second) cycle.push_back(dependent);
    }
  }
  return cycle;
}

void arena::merge_cycles(bool is_only_change) {
  std::vector<arena*> cycle = find_cycle(is_only_change);
  // The largest group becomes the leader, so that each arena changes leader only a few times.
  std::iter_swap(cycle.begin(), std::ranges::max_element(cycle, {}, [](const arena* group) {
                   return group->followers_.size();
                 }));
  arena& new_leader = *cycle.front();
  for (arena* joining : std::span{cycle}.subspan(1)) {
    new_leader.count_ += joining->count_;
    new_leader.dependencies_.insert(new_leader.dependencies_.end(), joining->dependencies_.begin(),
                                    joining->dependencies_.end());
    joining->dependencies_.clear();
    for (std::unique_ptr<arena>& follower : std::exchange(joining->followers_, {})) {
      follower->merged_into_ = &new_leader;
      new_leader.followers_.push_back(std::move(follower));
    }
    joining->merged_into_ = &new_leader;
    new_leader.followers_.emplace_back(joining);
  }
  new_leader.count_ -= std::erase_if(new_leader.dependencies_,
                                     [&](arena* to) { return &to->leader() == &new_leader; });
}

}  // namespace MORTISE_NAMESPACE::detail
