// Hands out callbacks' slots, each with the trampoline that leads to it. See trampoline_pool.h.
#pragma once

#include <mortise/call/impl/trampoline_pool.h>

#include <cstring>
#include <memory>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/system.h>

namespace MORTISE_NAMESPACE::detail {

// `used`, because link-time optimisation does not see the references in the trampolines' assembly.
MORTISE_USED callback_slot mortise_callback_slots[static_callback_count];

trampoline_pool::~trampoline_pool() {
  for (unsigned char* const block : blocks_) os::free_pages(block, 2 * trampoline_block_size);
}

result<callback_slot&> trampoline_pool::take() {
  if constexpr (!has_classifier) {
    return closure_slots_.emplace_back();
  } else {
    if (taken_ < static_callback_count) {
      callback_slot& slot = mortise_callback_slots[taken_];
      slot.code = trampolines().first + trampoline_size * taken_++;
      return slot;
    }
    // A block's first place stays unused: a caller that is built with Clang's UBSan reads the eight
    // bytes before a function.
    constexpr std::size_t in_block = trampoline_block_size / sizeof(callback_slot) - 1;
    const std::size_t index = (taken_ - static_callback_count) % in_block;
    if (index == 0) MORTISE_TRY(add_block());
    unsigned char* const code = blocks_.back() + (index + 1) * sizeof(callback_slot);
    callback_slot& slot = *::new (code + trampoline_block_size) callback_slot{};
    slot.code = code;
    ++taken_;
    return slot;
  }
}

MORTISE_COLD result<void> trampoline_pool::add_block() {
  std::vector<unsigned char> code(trampoline_block_size);
  if constexpr (has_classifier) {
    for (std::size_t at = 0; at + sizeof(callback_slot) <= code.size(); at += sizeof(callback_slot))
      std::memcpy(&code[at], trampolines().movable, trampoline_size);
  }
  blocks_.reserve(blocks_.size() + 1);
  unsigned char* const block = os::map_code_and_data(code);
  if (block == nullptr) {
    return fail(errc::out_of_memory, "all ", taken_,
                " addresses for callbacks are in use or in quarantine, and the system gives no "
                "executable memory for more");
  }
  blocks_.push_back(block);
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail
