// The parts of the library that serve a callback's slot.
#pragma once

#include <cstddef>
#include <vector>

#include <mortise/call/callback_slot.h>

#include "src/call/layouts.h"

namespace mortise::detail {

// It stays with its slot through the quarantine, so that a late call can be answered.
struct callback_shape {
  ref<call_layout> layout;
  type_ref signature;
  std::vector<unsigned char> fallback;
};

// callback_dispatch.cc. Reads the arguments from `registers` and `stack`, and leaves the result in
// `registers` or in the caller's memory. Gives how many x87 registers the result takes.
extern "C" [[gnu::visibility("hidden")]] std::size_t mortise_dispatch_callback(
    const callback_slot* slot, register_image* registers, unsigned char* stack);

// callback_threads.cc. Frees the body, now or when no thread runs it any more.
void retire(callback_body& body);
bool is_running_anywhere(const callback_slot& slot);

// Lists the calling thread as running `slot` while it lives, also where that cannot be done inline.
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
extern "C"
    [[gnu::visibility("hidden")]] callback_slot mortise_callback_slots[static_callback_count];

// x86_64_trampolines.cc and aarch64_trampolines.cc, whose text has the numbers below.
extern "C" [[gnu::visibility("hidden")]] char mortise_trampolines[];
extern "C" [[gnu::visibility("hidden")]] char mortise_general_entry[];
// mortise_trampolines. As native_invoker() does, it brings that file into a link.
char* first_trampoline() noexcept;
inline constexpr std::size_t trampoline_size = 32;
static_assert(static_callback_count == 2048 && sizeof(callback_slot) == 40 &&
              offsetof(callback_slot, entry) == 0);

// libffi_closure.cc. Points the slot's closure, which it makes if there is none, at the slot's
// shape.
result<void> prepare_closure(callback_slot& slot);

}  // namespace mortise::detail
