// The offsets in a root's storage at which C may have put a pointer.
#pragma once

#include <cstddef>
#include <vector>

#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE::detail {

class pointer_slots {
 public:
  // Where the type does not describe everything in the storage, every aligned word counts as a
  // slot.
  pointer_slots(const ctype& type, std::size_t size);

  std::size_t count() const noexcept { return count_; }

  // Calls `each(offset)` for each slot that lies wholly inside the range, until `each` returns
  // true.
  template <class Each>
  bool any_inside(std::size_t offset, std::size_t size, Each each) const {
    for (const series& next : all_) {
      std::size_t index = offset > next.first ? (offset - next.first - 1) / next.stride + 1 : 0;
      for (; index < next.count; ++index) {
        const std::size_t at = next.first + index * next.stride;
        if (at + sizeof(void*) > offset + size) break;
        if (each(at)) return true;
      }
    }
    return false;
  }

 private:
  struct series {
    std::size_t first;
    std::size_t count;
    std::size_t stride;
  };

  void add(const ctype& type, std::size_t offset, std::size_t size);
  void add_elements(const ctype& element, std::size_t offset, std::size_t count);
  void add_words(std::size_t offset, std::size_t size);

  std::vector<series> all_;
  std::size_t count_ = 0;
};

}  // namespace MORTISE_NAMESPACE::detail
