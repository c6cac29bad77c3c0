// The memory of one arena: allocation moves a pointer, and the newest allocations can be undone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// The heap, with huge pages for large blocks. Filling fresh memory is most of the cost of parsing a
// large header, and huge pages need 512 times fewer page faults.
std::pmr::memory_resource* bulk_memory() noexcept;

class bump_memory {
 public:
  // The address that the next allocation had when mark() was called.
  using position = std::uintptr_t;

  explicit bump_memory(std::size_t first_size) noexcept : first_size_{first_size} {}
  bump_memory(const bump_memory&) = delete;
  ~bump_memory();

  // `alignment` is at most alignof(std::max_align_t).
  void* allocate(std::size_t size, std::size_t alignment) {
    std::uintptr_t start = (next_ + alignment - 1) & ~(alignment - 1);
    if (start + size > end_) [[unlikely]]
      start = add_block(size);
    next_ = start + size;
    return reinterpret_cast<void*>(start);
  }

  position mark() const noexcept { return next_; }
  bool was_allocated_since(position marked, const void* address) const noexcept;
  void rewind(position marked) noexcept;

  // The allocator of the blocks. Each shared object's copy of the library has a different
  // allocator.
  const std::pmr::memory_resource* source() const noexcept { return source_; }

 private:
  struct block;

  std::uintptr_t add_block(std::size_t size);
  void free_block(block* unused) const noexcept;

  std::uintptr_t next_ = 0;
  std::uintptr_t end_ = 0;
  block* newest_ = nullptr;
  // Kept for reuse, so that rewinding across the start of a block does not free it each time.
  block* spare_ = nullptr;
  const std::size_t first_size_;
  std::pmr::memory_resource* const source_ = bulk_memory();
};

}  // namespace MORTISE_NAMESPACE::detail
