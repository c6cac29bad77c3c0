#include <mortise/base/stack.h>

#include <pthread.h>

#include <algorithm>

#include "src/base/kept_errno.h"

namespace mortise::detail {

void measure_stack() noexcept {
  // Enough to make an error and throw it, and for the C between two checks.
  constexpr std::size_t least_reserve = std::size_t{16} << 10;
  constexpr std::size_t most_reserve = std::size_t{256} << 10;
  if (this_thread.stack_end != 0) return;
  const kept_errno guard;
  pthread_attr_t attributes;
  void* end = nullptr;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &end, &size);
    pthread_attr_destroy(&attributes);
  }
  this_thread.stack_end = reinterpret_cast<std::uintptr_t>(end);
  this_thread.stack_reserve = std::min(std::clamp(size / 4, least_reserve, most_reserve), size / 2);
}

}  // namespace mortise::detail
