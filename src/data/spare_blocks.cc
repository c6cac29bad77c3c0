#include "src/data/spare_blocks.h"

#include <pthread.h>

#include <atomic>
#include <utility>

// Null unless AddressSanitizer is in the process, which must see each block freed.
extern "C" [[gnu::weak]] int __asan_address_is_poisoned(  // NOLINT(bugprone-reserved-identifier)
    const volatile void* address);

namespace mortise::detail {

constinit thread_local spare_blocks spares{};

namespace {

constexpr unsigned most_spares = 8;

void free_spares(void* /*unused*/) noexcept {
  spares.room = 0;
  while (spares.first != nullptr)
    ::operator delete(std::exchange(spares.first, spares.first->next));
}

// A key, since a thread_local with a destructor would forbid a plug-in to be unloaded.
constinit pthread_key_t exit_key{};
constinit std::atomic<bool> has_exit_key{false};

const struct exit_key_owner {
  exit_key_owner() noexcept {
    has_exit_key =
        &__asan_address_is_poisoned == nullptr && pthread_key_create(&exit_key, &free_spares) == 0;
  }
  ~exit_key_owner() {
    free_spares(nullptr);
    if (has_exit_key.exchange(false)) pthread_key_delete(exit_key);
  }
} owner;

}  // namespace

void* allocate_block(std::size_t size) {
  if (!spares.is_open && has_exit_key && pthread_setspecific(exit_key, &spares) == 0)
    spares = {nullptr, most_spares, true};
  return ::operator new(size);
}

}  // namespace mortise::detail
