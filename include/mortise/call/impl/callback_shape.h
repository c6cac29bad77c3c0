// The parts of the library that serve a callback's slot.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <mortise/call/callback_slot.h>
#include <mortise/call/impl/layouts.h>

namespace MORTISE_NAMESPACE::detail {

// The released slots of one signature, from the oldest on.
struct signature_slots {
  std::string name;
  callback_slot* oldest = nullptr;
  callback_slot* newest = nullptr;
};

// When a callback unwinds through C, instead of returning to it.
enum class leaving : std::uint8_t { never, on_failure, always };

struct closure_freer {
  void operator()(void* closure) const noexcept;
};

// It stays with its slot through the quarantine, so that a late call can be answered.
struct callback_shape {
  ref<call_layout> layout;  // only its places, since it may be of an earlier, equal type
  std::vector<unsigned char> fallback;
  std::atomic<leaving> leaves_c{leaving::never};
  std::unique_ptr<void, closure_freer> closure;  // libffi's, unless the slot is static
  signature_slots* slots = nullptr;
  callback_slot* next_released = nullptr;
  std::uint64_t released_at = 0;  // how many releases came before
};

// As a return address: the entry is one of libffi's closures, which hide theirs.
inline constexpr char unknown_return[1]{};

// callback_dispatch.ipp. Reads the arguments from `registers` and `stack`, and leaves the result in
// `registers` or in the caller's memory. Gives how many x87 registers the result takes.
extern "C" MORTISE_HIDDEN std::size_t mortise_dispatch_callback(const callback_slot* slot,
                                                                register_image* registers,
                                                                unsigned char* stack,
                                                                const void* return_address);

// callback_attachment.ipp. True if the callback is running as a signal handler, and `vm` has taken
// it for later.
bool defer_if_signal(const callback_slot& slot, attachment& vm, void* const* arguments,
                     const void* return_address) noexcept;

// callback_threads.ipp. Frees the body, now or when no thread runs it any more.
void retire(callback_body& body);
bool is_running_anywhere(const callback_slot& slot);
// The checked call that a failure of the innermost callback belongs to, or null.
open_call* call_of_running_callback() noexcept;
// As begin_run() and end_run(), for a thread that may have no free record.
callback_run& begin_any_run(const callback_slot& slot, std::uintptr_t position,
                            const void* return_address, callback_body*& body);
void end_any_run(callback_run& run) noexcept;

// callback_slots.ipp. The slot goes into quarantine, and the body is deleted.
void free_body(callback_body& body) noexcept;
extern "C" MORTISE_HIDDEN callback_slot mortise_callback_slots[static_callback_count];

// x86_64_trampolines.ipp and aarch64_trampolines.ipp, whose text has the numbers below.
extern "C" MORTISE_HIDDEN char mortise_trampolines[];
extern "C" MORTISE_HIDDEN char mortise_general_entry[];
// mortise_trampolines. As native_invoker() does, it brings that file into a link.
char* first_trampoline() noexcept;
inline constexpr std::size_t trampoline_size = 32;
static_assert(static_callback_count == 2048 && sizeof(callback_slot) == 40 &&
              offsetof(callback_slot, entry) == 0);

// libffi_closure.ipp. Gives a slot that has no code a closure, and its layout.
result<void> prepare_closure(callback_slot& slot, const ctype& signature);

}  // namespace MORTISE_NAMESPACE::detail
