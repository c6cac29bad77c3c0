// The blocks of a bump_memory, and the huge-page allocator that they come from.
#pragma once

#include <mortise/types/impl/bump_memory.h>

#include <algorithm>
#include <new>
#include <utility>

#include <mortise/base/impl/system.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

class huge_page_resource final : public std::pmr::memory_resource {
  static constexpr std::size_t huge_page = std::size_t{2} << 20;

  static std::align_val_t alignment_for(std::size_t bytes, std::size_t alignment) {
    return std::align_val_t{bytes >= huge_page ? huge_page : alignment};
  }
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    void* const memory = ::operator new(bytes, alignment_for(bytes, alignment));
    if (bytes >= huge_page) os::prefer_huge_pages(memory, bytes / huge_page * huge_page);
    return memory;
  }
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override {
    ::operator delete(memory, alignment_for(bytes, alignment));
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

// Never destroyed, since a user's static type_ref may be released after our static destructors run.
constinit union immortal_resource {
  constexpr immortal_resource() : resource{} {}
  ~immortal_resource() {}  // NOLINT(modernize-use-equals-default): a defaulted one is deleted.
  huge_page_resource resource;
} bulk;

}  // namespace

std::pmr::memory_resource* bulk_memory() noexcept { return &bulk.resource; }

// The header of a block. The block's `size` usable bytes follow the header.
struct alignas(std::max_align_t) bump_memory::block {
  std::uintptr_t start() const { return reinterpret_cast<std::uintptr_t>(this + 1); }
  bool contains(std::uintptr_t address) const { return address - start() <= size; }

  block* older;
  std::size_t size;
};

bump_memory::~bump_memory() {
  while (newest_ != nullptr) free_block(std::exchange(newest_, newest_->older));
  free_block(spare_);
}

void bump_memory::free_block(block* unused) const noexcept {
  if (unused != nullptr) source_->deallocate(unused, sizeof(block) + unused->size, alignof(block));
}

std::uintptr_t bump_memory::add_block(std::size_t size) {
  size = std::max(size, newest_ != nullptr ? newest_->size + newest_->size / 2 : first_size_);
  if (spare_ == nullptr || spare_->size < size) {
    void* const memory = source_->allocate(sizeof(block) + size, alignof(block));
    free_block(std::exchange(spare_, ::new (memory) block{nullptr, size}));
  }
  spare_->older = newest_;
  newest_ = std::exchange(spare_, nullptr);
  end_ = newest_->start() + newest_->size;
  return newest_->start();
}

bool bump_memory::was_allocated_since(position marked, const void* address) const noexcept {
  const auto queried = reinterpret_cast<std::uintptr_t>(address);
  for (const block* next = newest_; next != nullptr; next = next->older) {
    if (next->contains(marked)) return next->contains(queried) && queried >= marked;
    if (next->contains(queried)) return true;
  }
  return false;
}

void bump_memory::rewind(position marked) noexcept {
  while (newest_ != nullptr && !newest_->contains(marked))
    free_block(std::exchange(spare_, std::exchange(newest_, newest_->older)));
  next_ = marked;
  end_ = newest_ != nullptr ? newest_->start() + newest_->size : 0;
}

}  // namespace MORTISE_NAMESPACE::detail
