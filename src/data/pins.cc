#include "src/data/pins.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include <mortise/data/pointer_target.h>
#include <mortise/types/layout.h>
#include <mortise/value/loans.h>

#include "src/base/failure.h"

namespace mortise::detail {
namespace {

pin_table& pins_of(data_object& root) {
  if (root.pins == nullptr) root.pins = new pin_table;
  return *root.pins;
}

// C's memory outlives any handle to it, so a pin kept in a handle would lapse too soon.
result<void> check_can_pin(const data_object& root, const region& target) {
  if (!root.is_foreign || target.is_lasting) return {};
  return fail(errc::no_owner,
              "this memory is C's, so it cannot keep the pointer's target alive; keep the target "
              "yourself, and store its unpinned()");
}

void keep(const slot& to, std::size_t offset, ref<region> target) {
  if (target.get() == to.root) target = {};
  // A pointer to lasting memory, stored in foreign memory, has nowhere and no need to be pinned.
  if (to.root->is_foreign) return;
  pins_of(*to.root).put(offset_in_root(to) + offset, std::move(target));
}

}  // namespace

ref<region> pin_table::put(std::size_t offset, ref<region> target) {
  if (offset % sizeof(void*) != 0) step_ = 1;
  return std::exchange(targets_[offset], std::move(target));
}

ref<region> pin_table::take(std::size_t offset) {
  auto taken = targets_.extract(offset);
  return taken ? std::move(taken.mapped()) : ref<region>{};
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

std::vector<pin_table::pin> pin_table::copy(std::size_t offset, std::size_t size) const {
  std::vector<pin> copies;
  for_each_inside(offset, size, [&](std::size_t at, const ref<region>& target) {
    copies.emplace_back(at - offset, target);
  });
  return copies;
}

std::vector<ref<region>> pin_table::take(std::size_t offset, std::size_t size) {
  std::vector<std::size_t> offsets;
  for_each_inside(offset, size, [&](std::size_t at, const ref<region>&) { offsets.push_back(at); });
  std::vector<ref<region>> taken;
  taken.reserve(offsets.size());
  for (const std::size_t at : offsets) taken.push_back(std::move(targets_.extract(at).mapped()));
  return taken;
}

bool pin_table::points_into_root() const noexcept {
  return std::ranges::any_of(targets_, [](const auto& entry) { return !entry.second; });
}

void pin_table::visit(object_visitor each, void* state) const {
  for (const auto& [offset, target] : targets_) {
    if (target) each(*target, state);
  }
}

void release_pins(const slot& overwritten) noexcept {
  if (pin_table* const pins = overwritten.root->pins) {
    pins->take(offset_in_root(overwritten), overwritten.size);
  }
}

void release_pin(data_object& root, const unsigned char* overwritten) noexcept {
  root.pins->take(static_cast<std::size_t>(overwritten - root.address));
}

[[gnu::flatten]] result<void> write_pinned(const slot& to, const void* address,
                                           ref<region> target) {
  if (target) MORTISE_TRY(check_can_pin(*to.root, *target));
  std::memcpy(to.address, static_cast<const void*>(&address), sizeof address);
  if (target) {
    keep(to, 0, std::move(target));
  } else if (to.root->pins != nullptr) {
    release_pin(*to.root, to.address);
  }
  return {};
}

result<void> copy_pinned(const slot& to, const slot& from) {
  std::vector<pin_table::pin> arriving;
  if (from.root->pins != nullptr) arriving = from.root->pins->copy(offset_in_root(from), to.size);
  for (auto& [offset, target] : arriving) {
    if (!target) target = ref<region>::share(from.root);
    MORTISE_TRY(check_can_pin(*to.root, *target));
  }
  std::vector<ref<region>> leaving;
  if (to.root->pins != nullptr) leaving = to.root->pins->take(offset_in_root(to), to.size);
  std::memmove(to.address, from.address, to.size);
  for (auto& [offset, target] : arriving) keep(to, offset, std::move(target));
  return {};
}

// It looks at every offset, since a union or a description that is not whole may hide a pointer.
// A number that happens to look like one only keeps an argument alive for longer.
void pin_written_pointers(data_object& output, std::span<region* const> candidates) {
  if (output.type->item().is_arithmetic()) return;
  const slot all = whole(output);
  for (std::size_t offset = 0; offset + sizeof(void*) <= output.size; ++offset) {
    const void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), output.address + offset, sizeof address);
    const auto found = std::ranges::find_if(
        candidates, [address](const region* owner) { return owner->holds(address); });
    if (found != candidates.end()) keep(all, offset, share_borrowed(**found));
  }
}

datum load_pointer(const slot& from) noexcept {
  void* address = nullptr;
  std::memcpy(static_cast<void*>(&address), from.address, sizeof address);
  region* owner =
      from.root->pins != nullptr ? from.root->pins->find(offset_in_root(from)) : nullptr;
  // Where its end is unknown, any address from its start may be inside it.
  const bool may_be_inside =
      owner != nullptr &&
      (owner->has_bounds ? owner->holds(address)
                         : std::greater_equal<const void*>{}(address, owner->address));
  if (!may_be_inside) {
    // One past the end of C's memory is as likely the start of something else.
    const bool is_inside = from.root->holds(address) && !from.root->is_foreign;
    owner = is_inside ? from.root : nullptr;
  }
  return datum::of_pointer(*from.type, address, address != nullptr ? owner : nullptr);
}

}  // namespace mortise::detail
