// How much of the heap is in use, for tests that nothing accumulates.
#pragma once

#include <malloc.h>

#include <cstddef>

#ifdef __GLIBC__
// Null unless a sanitizer has replaced malloc.
extern "C" [[gnu::weak]] std::size_t
__sanitizer_get_current_allocated_bytes();  // NOLINT(bugprone-reserved-identifier)

inline bool has_sanitizer() { return &__sanitizer_get_current_allocated_bytes != nullptr; }

inline std::ptrdiff_t bytes_in_use() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::ptrdiff_t>(has_sanitizer() ? __sanitizer_get_current_allocated_bytes()
                                                     : heap.uordblks + heap.hblkhd);
}
#else
inline bool has_sanitizer() { return false; }

// Other C libraries do not say, so test/systems/counted_new.cc counts what operator new gives.
std::ptrdiff_t bytes_in_use();
#endif

// How many bytes more are in use after `rounds` runs of `step`, once as many have filled the
// caches.
template <class Step>
std::ptrdiff_t growth_over(int rounds, Step step) {
  for (int round = 0; round < rounds; ++round) step();
  const std::ptrdiff_t before = bytes_in_use();
  for (int round = 0; round < rounds; ++round) step();
  return bytes_in_use() - before;
}
