// The boxes of a host's objects.
#pragma once

#include <mortise/ffi/c_object.h>

#include <algorithm>
#include <memory>
#include <vector>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE {

struct c_heap::boxes {
  // The box is returned, so that it dies when the list is consistent again.
  std::unique_ptr<detail::c_box> remove(std::size_t place) noexcept {
    std::swap(all[place], all.back());
    all[place]->place = place;
    std::unique_ptr<detail::c_box> dead = std::move(all.back());
    all.pop_back();
    bytes -= dead->bytes;
    return dead;
  }

  std::vector<std::unique_ptr<detail::c_box>> all;
  std::size_t bytes = 0;
  std::size_t bytes_after_sweep = 0;
};

c_heap::c_heap() : boxes_{new boxes} {}

c_heap::~c_heap() {
  while (!boxes_->all.empty()) boxes_->remove(boxes_->all.size() - 1);
  delete boxes_;
}

void c_heap::box(c_object& object, value held) {
  constexpr std::size_t overhead = 256;  // the box, and a cdata's own object
  if (object.box_ == nullptr) {
    auto& made = boxes_->all.emplace_back(std::make_unique<detail::c_box>());
    made->place = boxes_->all.size() - 1;
    object.box_ = made.get();
  }
  detail::c_box& own = *object.box_;
  const datum inspected = held.inspect();
  region* const owner = inspected.kind == value_kind::data      ? inspected.data
                        : inspected.kind == value_kind::pointer ? inspected.pointer.owner
                                                                : nullptr;
  own.root =
      owner != nullptr && owner->is_cdata ? static_cast<typed_region*>(owner)->root : nullptr;
  // Views and pointers do not count the memory again.
  const bool is_new =
      inspected.kind == value_kind::data && own.root == inspected.data && !own.root->is_foreign;
  if (own.bytes == 0) boxes_->bytes += own.bytes = overhead + (is_new ? own.root->size : 0);
  std::swap(own.held, held);
}

result<void> c_heap::share(c_object& object, const detail::host_value& memory) {
  MORTISE_TRY_LET(pin, memory.pin());
  if (!object.is_unshared()) return {};  // Making the pin may have run a finaliser.
  MORTISE_TRY_LET(data, cdata::from_host_memory(
                            *object.type_, {static_cast<std::byte*>(object.address_), object.size_},
                            std::move(pin)));
  box(object, data);
  return {};
}

void c_heap::release(c_object& dead) {
  if (const detail::c_box* const own = std::exchange(dead, {}).box_) boxes_->remove(own->place);
}

void c_heap::sweep() {
  std::vector<std::unique_ptr<detail::c_box>> dead;
  for (std::size_t place = boxes_->all.size(); place-- != 0;) {
    if (!std::exchange(boxes_->all[place]->is_marked, false)) dead.push_back(boxes_->remove(place));
  }
  boxes_->bytes_after_sweep = boxes_->bytes;
}

bool c_heap::needs_collection(std::size_t host_bytes) const noexcept {
  const std::size_t before = boxes_->bytes_after_sweep;
  return boxes_->bytes > before + std::max(before + host_bytes, std::size_t{1} << 20);
}

}  // namespace MORTISE_NAMESPACE
