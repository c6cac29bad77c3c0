// What the pointers stored in one root keep alive, by the offset of each pointer.
// A null target marks a pointer into the root itself, which needs no count until it is copied out.
//
// Dropping a target can run a host's code, so that happens only once the table is consistent.
#pragma once

#include <cstddef>
#include <unordered_map>
#include <utility>
#include <vector>

#include <mortise/data/storage.h>

namespace mortise::detail {

class pin_table {
 public:
  using pin = std::pair<std::size_t, ref<region>>;

  // Returns the target that it replaces.
  ref<region> put(std::size_t offset, ref<region> target);
  ref<region> take(std::size_t offset);
  // Null if there is none, or the pointer is into the root.
  region* find(std::size_t offset) const noexcept;

  // These cover the pointers that lie wholly inside the range.
  std::vector<pin> copy(std::size_t offset, std::size_t size) const;
  std::vector<ref<region>> take(std::size_t offset, std::size_t size);

  bool points_into_root() const noexcept;
  void visit(object_visitor each, void* state) const;

 private:
  template <class Each>
  void for_each_inside(std::size_t offset, std::size_t size, Each each) const;

  std::unordered_map<std::size_t, ref<region>> targets_;
  std::size_t step_ = sizeof(void*);  // every offset is a multiple of this
};

inline std::size_t offset_in_root(const slot& place) noexcept {
  return static_cast<std::size_t>(place.address - place.root->address);
}

// The pointer in a slot, with its owner if it still points into what was pinned or into the root.
datum load_pointer(const slot& from) noexcept;

}  // namespace mortise::detail
