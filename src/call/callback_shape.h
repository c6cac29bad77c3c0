// How a callback's arguments arrive, and the parts of the library that serve its slot.
#pragma once

#include <cstdint>
#include <vector>

#include <mortise/call/callback_slot.h>

#include "src/call/bound.h"
#include "src/call/frame.h"

namespace mortise::detail {

// Immutable. It stays with its slot through the quarantine, so that a late call can be answered.
struct callback_shape : bound_function {
  // Where a whole argument lies, if it lies in one place: in the registers' image, or on the stack.
  struct source {
    std::uint32_t offset;
    bool is_on_stack;
  };

  using bound_function::bound_function;

  static constexpr std::size_t most_direct = 16;
  bool is_direct = false;  // each argument has a source, and the result is at most a word
  std::array<source, most_direct> sources{};
  std::vector<unsigned char> fallback;
};

// callback_dispatch.cc. Reads the arguments from `registers` and `stack`, and leaves the result in
// `registers`, or at `memory`. Gives how many x87 registers the result takes.
extern "C" [[gnu::visibility("hidden")]] std::size_t mortise_dispatch_callback(
    const callback_slot* slot, register_image* registers, unsigned char* stack, void* memory);
void find_sources(callback_shape& shape);

// callback_threads.cc. Frees the body, now or when no thread runs it any more.
void retire(callback_body& body);
bool is_running_anywhere(const callback_slot& slot);

// Lists the calling thread as running `slot` while it lives, also where the quick way is closed.
class running_callback {
 public:
  explicit running_callback(const callback_slot& slot);
  running_callback(const running_callback&) = delete;
  ~running_callback();

  callback_body* body() const noexcept { return body_; }

 private:
  callback_thread* lists_;
  callback_body* body_;
  bool is_temporary_ = false;
};

// callback_slots.cc. The slot goes into quarantine, and the body is deleted.
void free_body(callback_body& body) noexcept;

// x86_64_trampolines.cc
extern "C"
    [[gnu::visibility("hidden")]] callback_slot mortise_callback_slots[static_callback_count];
void* trampoline_at(std::size_t index) noexcept;
void* general_callback_entry() noexcept;

// libffi_closure.cc. Points the slot's closure, which it makes if there is none, at the slot's
// shape.
result<void> prepare_closure(callback_slot& slot);

}  // namespace mortise::detail
