// Replaces operator new, to count the bytes in use where the C library cannot say.
#include <atomic>
#include <cstdlib>
#include <new>

#include "test/support/memory.h"

#ifndef __GLIBC__

namespace {

std::atomic<std::ptrdiff_t> in_use{0};

std::ptrdiff_t size_of(void* block) {
#ifdef _WIN32
  return static_cast<std::ptrdiff_t>(_msize(block));
#else
  return static_cast<std::ptrdiff_t>(malloc_usable_size(block));
#endif
}

}  // namespace

std::ptrdiff_t bytes_in_use() { return in_use; }

void* operator new(std::size_t size) {
  void* const block = std::malloc(size != 0 ? size : 1);
  if (block == nullptr) throw std::bad_alloc{};
  in_use += size_of(block);
  return block;
}

void operator delete(void* block) noexcept {
  if (block != nullptr) in_use -= size_of(block);
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }

#endif
