// The pin table, and the loads, stores and copies of pointers that use it; see pins.h.
#pragma once

#include <mortise/data/impl/pins.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include <mortise/base/impl/failure.h>
#include <mortise/data/impl/roots.h>
#include <mortise/data/pointer_target.h>
#include <mortise/types/layout.h>
#include <mortise/value/loans.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::ptrdiff_t credit_per_store = 64;
constexpr std::size_t most_pins_without_index = 16;

pin_table& pins_of(data_object& root) {
  if (root.pins == nullptr) root.pins = new pin_table{root};
  return *root.pins;
}

// C's memory outlives any handle to it, so a pin kept in the handle would be released too soon.
result<void> check_can_pin(const data_object& root, const region& target) {
  if (!root.is_foreign || target.needs_no_pin) return {};
  return fail(errc::no_owner,
              "this memory is C's, so it cannot keep the pointer's target alive; keep the target "
              "yourself, and store its unpinned()");
}

// If a target has no bounds, any address at or after its start may be inside it.
bool may_point_into(const region* target, const void* address) {
  return target != nullptr &&
         (target->has_bounds ? target->holds(address)
                             : std::greater_equal<const void*>{}(address, target->address));
}

void settle_pins(data_object& root) {
  if (root.pins != nullptr) root.pins->settle();
}

void add_pin(const slot& to, std::size_t offset, ref<region> target) {
  if (target.get() == to.root) target = {};
  // Foreign memory cannot hold pins, and a pointer to an `needs_no_pin` target needs none.
  if (to.root->is_foreign) return;
  pins_of(*to.root).put(offset_in_root(to) + offset, std::move(target));
}

}  // namespace

void pin_table::put(std::size_t offset, ref<region> target) {
  if (offset % sizeof(void*) != 0) step_ = 1;
  ref<region>& pinned = targets_[offset];
  if (pinned.get() == target.get()) return;
  search_credit_ += credit_per_store;
  note_added(target.get());
  if (pinned) add_displaced(std::move(pinned));
  pinned = std::move(target);
}

// A displaced target earns search credit in proportion to what it costs to keep alive, so that
// expensive targets are released sooner.
void pin_table::add_displaced(ref<region> target) {
  constexpr std::size_t most_waiting_resources = 64;
  constexpr std::size_t slots_searched_at_once = 4096;
  const data_object* const data = as_data(*target);
  // A deleter may be holding a file, or any amount of C's memory.
  const std::size_t credit =
      data != nullptr && data->is_adopted
          ? std::max(slots().count() / most_waiting_resources, slots_searched_at_once)
          : target->size / sizeof(void*);
  search_credit_ += static_cast<std::ptrdiff_t>(std::min(credit, slots().count()));
  displaced_.push_back(std::move(target));
}

region* pin_table::find(std::size_t offset) const noexcept {
  const auto found = targets_.find(offset);
  return found == targets_.end() ? nullptr : found->second.get();
}

// Takes time in proportion to the range or the table, whichever is smaller.
template <class Each>
void pin_table::for_each_inside(std::size_t offset, std::size_t size, Each each) const {
  if (size < sizeof(void*)) return;
  const std::size_t last = offset + size - sizeof(void*);
  if (size / step_ > targets_.size()) {
    for (const auto& [at, target] : targets_) {
      if (at >= offset && at <= last) each(at, target);
    }
    return;
  }
  for (std::size_t at = round_up(offset, step_); at <= last; at += step_) {
    if (const auto found = targets_.find(at); found != targets_.end()) each(at, found->second);
  }
}

void pin_table::displace(std::size_t offset, std::size_t size) {
  const auto remove = [this](std::size_t at) {
    auto taken = targets_.extract(at);
    search_credit_ += credit_per_store;
    if (taken && taken.mapped()) add_displaced(std::move(taken.mapped()));
  };
  if (size == sizeof(void*)) return remove(offset);
  std::vector<std::size_t> offsets;
  for_each_inside(offset, size, [&](std::size_t at, const ref<region>&) { offsets.push_back(at); });
  std::ranges::for_each(offsets, remove);
}

const void* pin_table::pointer_at(std::size_t offset) const noexcept {
  const void* address = nullptr;
  std::memcpy(static_cast<void*>(&address), root_.address + offset, sizeof address);
  return address;
}

const pointer_slots& pin_table::slots() const {
  return slots_.get([this] { return new pointer_slots{*root_.type, root_.size}; });
}

void pin_table::note_added(region* target) {
  if (address_index* const index = index_.peek(); index != nullptr && target != nullptr)
    ++(*index)[{target->address, target}];
}

void pin_table::note_removed(region* target) noexcept {
  address_index* const index = index_.peek();
  if (index == nullptr) return;
  if (const auto found = index->find({target->address, target}); --found->second == 0)
    index->erase(found);
}

// Any pinned or displaced target that contains the address, or null.
MORTISE_NOINLINE region* pin_table::search(const void* address) const {
  if (address == nullptr) return nullptr;
  const auto for_each_target = [this](auto each) {
    visit([](object& held,
             void* state) { (*static_cast<decltype(each)*>(state))(static_cast<region&>(held)); },
          &each);
  };
  if (targets_.size() + displaced_.size() <= most_pins_without_index) {
    region* found = nullptr;
    for_each_target([&](region& each) { found = each.holds(address) ? &each : found; });
    return found;
  }
  const address_index& index = index_.get([&] {
    auto* const made = new address_index;
    for_each_target([made](region& each) { ++(*made)[{each.address, &each}]; });
    return made;
  });
  const auto after = index.upper_bound({address, reinterpret_cast<region*>(UINTPTR_MAX)});
  region* const nearest = after != index.begin() ? std::prev(after)->first.second : nullptr;
  return nearest != nullptr && nearest->holds(address) ? nearest : nullptr;
}

region* pin_table::owner_of(std::size_t offset, const void* address) const noexcept {
  region* const own = find(offset);
  if (own != nullptr && own->holds(address)) [[likely]]
    return own;
  region* const moved = search(address);
  return moved != nullptr || !may_point_into(own, address) ? moved : own;
}

std::vector<pin_table::pin> pin_table::copy(std::size_t offset, std::size_t size) const {
  std::vector<pin> copies;
  for_each_inside(offset, size, [&](std::size_t at, const ref<region>& target) {
    region* const owner = owner_of(at, pointer_at(at));
    copies.emplace_back(at - offset, owner != nullptr ? ref<region>::share(owner) : target);
  });
  slots().any_inside(offset, size, [&](std::size_t at) {
    if (region* const owner = targets_.contains(at) ? nullptr : search(pointer_at(at)))
      copies.emplace_back(at - offset, ref<region>::share(owner));
    return false;
  });
  return copies;
}

// A search reads every pointer slot, so searching after every store would make filling an array
// quadratic. Instead each store earns credit, each search spends it, and displaced pins wait while
// the credit is negative. A table that has just become empty may go further into debt, since there
// may be no later store to release its displaced pins.
bool pin_table::try_spend_search_credit() {
  const auto cost = static_cast<std::ptrdiff_t>(slots().count());
  if (search_credit_ < (targets_.empty() ? -4 * cost : 0)) return false;
  search_credit_ -= cost;
  return true;
}

bool pin_table::is_any_displaced_in_use() {
  const auto start_of = [](const ref<region>& target) -> const void* { return target->address; };
  if (displaced_.size() > 1) std::ranges::sort(displaced_, {}, start_of);
  return slots().any_inside(0, root_.size, [&](std::size_t at) {
    const void* const address = pointer_at(at);
    const auto after = std::ranges::upper_bound(displaced_, address, {}, start_of);
    if (address == nullptr || after == displaced_.begin() || !after[-1]->holds(address))
      return false;
    const region* const own = find(at);
    return own == nullptr || !own->holds(address);
  });
}

MORTISE_NOINLINE void pin_table::follow_moved_pointers() {
  slots().any_inside(0, root_.size, [this](std::size_t at) {
    if (region* const owner = owner_of(at, pointer_at(at))) put(at, ref<region>::share(owner));
    return false;
  });
}

void pin_table::release_displaced() noexcept {
  if (!try_spend_search_credit()) return;
  if (is_any_displaced_in_use()) follow_moved_pointers();
  for (const ref<region>& each : displaced_) note_removed(each.get());
  if (displaced_.size() > 1) {
    std::exchange(displaced_, {});
    return;
  }
  const ref<region> only = std::move(displaced_.back());  // The vector keeps its capacity.
  displaced_.pop_back();
}

bool pin_table::points_into_root() const noexcept {
  return std::ranges::any_of(targets_, [](const auto& entry) { return !entry.second; });
}

void pin_table::visit(object_visitor each, void* state) const {
  for (const auto& [offset, target] : targets_) {
    if (target) each(*target, state);
  }
  for (const ref<region>& target : displaced_) each(*target, state);
}

MORTISE_NOINLINE void release_pins(const slot& overwritten) noexcept {
  if (pin_table* const pins = overwritten.root->pins) {
    pins->displace(offset_in_root(overwritten), overwritten.size);
    pins->settle();
  }
}

MORTISE_NOINLINE void release_pin(data_object& root, const unsigned char* overwritten) noexcept {
  root.pins->displace(static_cast<std::size_t>(overwritten - root.address), sizeof(void*));
  root.pins->settle();
}

MORTISE_NOINLINE result<void> write_pinned(const slot& to, const void* address,
                                           ref<region> target) {
  if (target) MORTISE_TRY(check_can_pin(*to.root, *target));
  std::memcpy(to.address, static_cast<const void*>(&address), sizeof address);
  if (target) {
    add_pin(to, 0, std::move(target));
    settle_pins(*to.root);
  } else if (to.root->pins != nullptr) {
    release_pin(*to.root, to.address);
  }
  return {};
}

result<void> copy_pinned(const slot& to, const slot& from) {
  std::vector<pin_table::pin> copied_pins;
  if (from.root->pins != nullptr)
    copied_pins = from.root->pins->copy(offset_in_root(from), to.size);
  for (auto& [offset, target] : copied_pins) {
    if (!target) target = ref<region>::share(from.root);
    MORTISE_TRY(check_can_pin(*to.root, *target));
  }
  if (to.root->pins != nullptr) to.root->pins->displace(offset_in_root(to), to.size);
  std::memmove(to.address, from.address, to.size);
  for (auto& [offset, target] : copied_pins) add_pin(to, offset, std::move(target));
  settle_pins(*to.root);
  return {};
}

// Checks every offset, since a union or a partly described struct may hide a pointer. A number that
// happens to look like a pointer only keeps an argument alive for longer.
void pin_written_pointers(data_object& output, std::span<region* const> candidates) {
  if (output.type->item().is_arithmetic()) return;
  const slot all = whole(output);
  for (std::size_t offset = 0; offset + sizeof(void*) <= output.size; ++offset) {
    const void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), output.address + offset, sizeof address);
    const auto found = std::ranges::find_if(
        candidates, [address](const region* owner) { return owner->holds(address); });
    if (found != candidates.end()) add_pin(all, offset, share_borrowed(**found));
  }
  settle_pins(*all.root);
}

datum load_pointer(const slot& from) noexcept {
  void* address = nullptr;
  std::memcpy(static_cast<void*>(&address), from.address, sizeof address);
  const pin_table* const pins = from.root->pins;
  region* owner = pins != nullptr ? pins->owner_of(offset_in_root(from), address) : nullptr;
  if (owner == nullptr) {
    // In C's memory, an address one past the end is just as likely the start of another object.
    const bool is_inside = from.root->holds(address) && !from.root->is_foreign;
    owner = is_inside ? from.root : nullptr;
  }
  return datum::of_pointer(*from.type, address, address != nullptr ? owner : nullptr);
}

}  // namespace MORTISE_NAMESPACE::detail
