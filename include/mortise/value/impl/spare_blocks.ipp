// Enables and frees a thread's list of spare blocks.
#pragma once

#include <mortise/value/impl/spare_blocks.h>

#include <utility>

#include <mortise/value/impl/thread_exit.h>

// Null unless AddressSanitizer is in the process. Blocks are then not reused, because the sanitizer
// must see each block freed.
extern "C" MORTISE_WEAK int __asan_address_is_poisoned(  // NOLINT(bugprone-reserved-identifier)
    const volatile void* address);

namespace MORTISE_NAMESPACE::detail {

constinit thread_local spare_blocks spares{};

void free_spare_blocks() noexcept {
  spares.room = 0;
  while (spares.first != nullptr)
    ::operator delete(std::exchange(spares.first, spares.first->next));
}

void* allocate_block() {
  constexpr unsigned max_spares = 16;
  if (!spares.is_enabled && &__asan_address_is_poisoned == nullptr && watch_thread_exit())
    spares = {nullptr, max_spares, true};
  return ::operator new(block_size);
}

}  // namespace MORTISE_NAMESPACE::detail
