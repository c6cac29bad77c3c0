// What the pointers stored in one root keep alive, by the offset of each pointer.
// A null target marks a pointer into the root itself, which needs no count until it is copied out.
//
// C may move and copy those pointers, as qsort does. So an overwritten pin is only *displaced*, and
// settle() releases it once no pointer slot of the root points into its target.
//
// Dropping a target can run a host's code, so that happens only once the table is consistent.
#pragma once

#include <cstddef>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include <mortise/base/impl/lazy.h>
#include <mortise/data/impl/pointer_slots.h>
#include <mortise/data/storage.h>

namespace MORTISE_NAMESPACE::detail {

class pin_table {
 public:
  using pin = std::pair<std::size_t, ref<region>>;

  explicit pin_table(const data_object& root) noexcept : root_{root} {}
  pin_table(const pin_table&) = delete;
  ~pin_table() {
    slots_.destroy();
    index_.destroy();
  }

  // These two displace what was there. Call settle() after the root's bytes have been written.
  void put(std::size_t offset, ref<region> target);
  // Covers the pointers that lie wholly inside the range.
  void displace(std::size_t offset, std::size_t size);
  // The table may be gone afterwards.
  void settle() noexcept {
    if (!displaced_.empty()) release_displaced();
  }
  void note_resize() noexcept { slots_.destroy(); }

  // Null if there is none, or the pointer is into the root.
  region* find(std::size_t offset) const noexcept;
  // What the pointer at `offset`, whose value is `address`, points into. Null if no pin has that.
  region* owner_of(std::size_t offset, const void* address) const noexcept;
  // The pins that the pointers wholly inside the range need, by their offsets in the range.
  std::vector<pin> copy(std::size_t offset, std::size_t size) const;

  bool points_into_root() const noexcept;
  void visit(object_visitor each, void* state) const;

 private:
  // How many pins each target has, by its address.
  using address_index = std::map<std::pair<const void*, region*>, std::size_t>;

  template <class Each>
  void for_each_inside(std::size_t offset, std::size_t size, Each each) const;
  const void* pointer_at(std::size_t offset) const noexcept;
  const pointer_slots& slots() const;
  region* search(const void* address) const;
  void add_displaced(ref<region> target);
  void note_added(region* target);
  void note_removed(region* target) noexcept;
  bool may_search_now();
  bool is_any_displaced_in_use();
  void follow_moved_pointers();
  void release_displaced() noexcept;

  const data_object& root_;
  std::unordered_map<std::size_t, ref<region>> targets_;
  std::vector<ref<region>> displaced_;
  std::size_t step_ = sizeof(void*);  // every offset is a multiple of this
  std::ptrdiff_t search_credit_ = 0;  // in slots; see may_search_now()
  // Readers make these two, on any thread. The second is made only for a large table.
  mutable lazy<pointer_slots> slots_;
  mutable lazy<address_index> index_;
};

inline std::size_t offset_in_root(const slot& place) noexcept {
  return static_cast<std::size_t>(place.address - place.root->address);
}

// The pointer in a slot, with its owner if it points into something that is pinned, or the root.
datum load_pointer(const slot& from) noexcept;

}  // namespace MORTISE_NAMESPACE::detail
