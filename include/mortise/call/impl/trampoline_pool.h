// The addresses of callbacks. An address is a *trampoline*: a few instructions that put the address
// of one callback_slot in a register, and jump to that slot's entry.
//
// The first trampolines are assembled with the library. Further ones are copies of one *movable*
// trampoline, which finds its slot at a fixed distance from itself. So Mortise generates no code,
// and no page is ever both writable and executable.
#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include <mortise/call/callback_slot.h>
#include <mortise/call/impl/assembly.h>

namespace MORTISE_NAMESPACE::detail {

// The assembly in x86_64_trampolines.ipp and aarch64_trampolines.ipp hard-codes these numbers.
inline constexpr std::size_t trampoline_size = 32;
inline constexpr std::size_t trampoline_block_size = 65536;
static_assert(static_callback_count == 2048 && sizeof(callback_slot) == 40 &&
              offsetof(callback_slot, entry) == 0);

extern "C" MORTISE_HIDDEN callback_slot
    mortise_callback_slots[static_callback_count] MORTISE_DETAIL_SYMBOL(mortise_callback_slots);
// Declared as data: under control-flow integrity, a function's address is that of a jump to it.
extern "C" MORTISE_HIDDEN char mortise_trampolines[] MORTISE_DETAIL_SYMBOL(mortise_trampolines);

struct assembled_trampolines {
  explicit assembled_trampolines(char* start) noexcept
      : first{start}, movable{first + trampoline_size * static_callback_count} {}

  char* first;
  const char* movable;
};
// Defined beside the assembly, so that a use of it links that object file.
assembled_trampolines trampolines() noexcept;

// Not thread-safe. A slot lasts as long as the pool.
class trampoline_pool {
 public:
  trampoline_pool() = default;
  trampoline_pool(const trampoline_pool&) = delete;
  ~trampoline_pool();

  // A slot that has never been used. On an ABI with no classifier it has no `code` yet.
  result<callback_slot&> take();

 private:
  result<void> add_block();

  std::size_t taken_ = 0;
  std::vector<unsigned char*> blocks_;  // each has its trampolines, and then their slots
  std::deque<callback_slot> closure_slots_;
};

}  // namespace MORTISE_NAMESPACE::detail
