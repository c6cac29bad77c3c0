// The pins of one root: for the offset of each stored pointer, the target that it keeps alive. A
// null target marks a pointer into the root itself, which needs no reference until the pointer is
// copied to another root.
//
// C may move and copy the stored pointers, as qsort does. So overwriting a pointer only *displaces*
// its pin, and settle() releases the pin once no pointer slot of the root points into its target.
//
// Releasing a target can run a host's code, so targets are released only when the table is
// consistent.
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

  // put() and displace() displace any existing pins. Call settle() after writing the root's bytes.
  void put(std::size_t offset, ref<region> target);
  // Displaces the pins of the pointers that lie wholly inside the range.
  void displace(std::size_t offset, std::size_t size);
  // Releases displaced pins. That can destroy the table itself, so do not use the table afterwards.
  void settle() noexcept {
    if (!displaced_.empty()) release_displaced();
  }
  void note_resize() noexcept { slots_.destroy(); }

  // The target pinned at `offset`. Null if there is none, or if the pointer points into the root.
  region* find(std::size_t offset) const noexcept;
  // The target that the pointer at `offset`, whose value is `address`, points into. Null if no
  // pinned target contains the address.
  region* owner_of(std::size_t offset, const void* address) const noexcept;
  // The pins needed by the pointers that lie wholly inside the range, with offsets relative to it.
  std::vector<pin> copy(std::size_t offset, std::size_t size) const;

  bool points_into_root() const noexcept;
  void visit(object_visitor each, void* state) const;

 private:
  // The number of pins on each target, ordered by the target's address.
  using address_index = std::map<std::pair<const void*, region*>, std::size_t>;

  template <class Each>
  void for_each_inside(std::size_t offset, std::size_t size, Each each) const;
  const void* pointer_at(std::size_t offset) const noexcept;
  const pointer_slots& slots() const;
  region* search(const void* address) const;
  void add_displaced(ref<region> target);
  void note_added(region* target);
  void note_removed(region* target) noexcept;
  bool try_spend_search_credit();
  bool is_any_displaced_in_use();
  void follow_moved_pointers();
  void release_displaced() noexcept;

  const data_object& root_;
  std::unordered_map<std::size_t, ref<region>> targets_;
  std::vector<ref<region>> displaced_;
  std::size_t step_ = sizeof(void*);  // every offset is a multiple of this
  std::ptrdiff_t search_credit_ = 0;  // in slots; see try_spend_search_credit()
  // Both are built on demand by readers, on any thread. `index_` is built only for a large table.
  mutable lazy<pointer_slots> slots_;
  mutable lazy<address_index> index_;
};

inline std::size_t offset_in_root(const slot& place) noexcept {
  return static_cast<std::size_t>(place.address - place.root->address);
}

// Loads the pointer in a slot, with its owner if it points into a pinned target or into the root.
datum load_pointer(const slot& from) noexcept;

}  // namespace MORTISE_NAMESPACE::detail
