#include "benchmarks/allocations.h"

namespace {
constinit thread_local std::size_t count = 0;
}  // namespace

std::size_t allocations_so_far() { return count; }

// NOLINTBEGIN(bugprone-reserved-identifier): these are glibc's names for its own allocator.
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t items, std::size_t size);

void* malloc(std::size_t size) noexcept {
  ++count;
  return __libc_malloc(size);
}

void* calloc(std::size_t items, std::size_t size) noexcept {
  ++count;
  return __libc_calloc(items, size);
}
}
// NOLINTEND(bugprone-reserved-identifier)
