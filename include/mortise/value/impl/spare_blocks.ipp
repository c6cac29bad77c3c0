// Enables and frees a thread's list of spare blocks.
#pragma once

#include <mortise/value/impl/spare_blocks.h>

#include <utility>

#include <mortise/base/impl/system.h>
#include <mortise/value/impl/thread_exit.h>

namespace MORTISE_NAMESPACE::detail {

constinit MORTISE_DETAIL_PER_THREAD per_thread<spare_blocks> spares;

void free_spare_blocks() noexcept {
  spares().room = 0;
  while (spares().first != nullptr)
    ::operator delete(std::exchange(spares().first, spares().first->next));
}

void* allocate_block() {
  constexpr unsigned max_spares = 16;
  // AddressSanitizer must see each block freed.
  if (!spares().is_enabled && !os::has_address_sanitizer() && watch_thread_exit())
    spares() = {nullptr, max_spares, true};
  return ::operator new(block_size);
}

}  // namespace MORTISE_NAMESPACE::detail
