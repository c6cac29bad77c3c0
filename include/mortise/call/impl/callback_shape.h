// Internal declarations shared by the files that implement callbacks.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <mortise/call/callback_slot.h>
#include <mortise/call/impl/layouts.h>

namespace MORTISE_NAMESPACE::detail {

// The released slots of one signature, in a queue from the oldest to the newest.
struct signature_slots {
  std::string name;
  callback_slot* oldest = nullptr;
  callback_slot* newest = nullptr;
};

// When a callback unwinds through C, instead of returning to it.
enum class unwind_policy : std::uint8_t { never, on_failure, always };

struct closure_freer {
  void operator()(void* closure) const noexcept;
};

// A slot's signature and fallback. They stay with the slot during its quarantine, so that a late
// call from C can still be answered.
struct callback_shape {
  ref<call_layout> layout;  // use only its places: it may belong to an earlier, equal type
  std::vector<unsigned char> fallback;
  std::atomic<unwind_policy> leaves_c{unwind_policy::never};
  std::unique_ptr<void, closure_freer> closure;  // the libffi closure; null for a static slot
  signature_slots* slots = nullptr;
  callback_slot* next_released = nullptr;
  std::uint64_t released_at = 0;  // the number of earlier releases
};

// Passed as the return address when the entry is a libffi closure, which hides the real one.
inline constexpr char unknown_return[1]{};

// callback_dispatch.ipp. Reads the arguments from `registers` and `stack`, runs the callback, and
// leaves the result in `registers` or in the caller's memory. Returns the number of x87 registers
// that the result takes.
extern "C" MORTISE_HIDDEN std::size_t mortise_dispatch_callback(const callback_slot* slot,
                                                                register_image* registers,
                                                                unsigned char* stack,
                                                                const void* return_address);

// callback_attachment.ipp. Returns true if the callback is running as a signal handler, and `vm`
// has queued it to run later.
bool defer_if_signal(const callback_slot& slot, attachment& vm, void* const* arguments,
                     const void* return_address) noexcept;

// callback_threads.ipp. Frees the body now, or as soon as no thread is running it.
void retire(callback_body& body);
bool is_running_anywhere(const callback_slot& slot);
// The checked call that a failure of the innermost callback belongs to, or null.
open_call* call_of_running_callback() noexcept;
// As begin_run() and end_run(), for a thread that may have no free record.
callback_run& begin_any_run(const callback_slot& slot, std::uintptr_t position,
                            const void* return_address, callback_body*& body);
void end_any_run(callback_run& run) noexcept;

// callback_slots.ipp. Deletes the body, and puts its slot into quarantine.
void free_body(callback_body& body) noexcept;
extern "C" MORTISE_HIDDEN callback_slot mortise_callback_slots[static_callback_count];

// x86_64_trampolines.ipp and aarch64_trampolines.ipp. Their assembly hard-codes the numbers below.
extern "C" MORTISE_HIDDEN char mortise_trampolines[];
extern "C" MORTISE_HIDDEN char mortise_general_entry[];
// Returns mortise_trampolines.
char* first_trampoline() noexcept;
inline constexpr std::size_t trampoline_size = 32;
static_assert(static_callback_count == 2048 && sizeof(callback_slot) == 40 &&
              offsetof(callback_slot, entry) == 0);

// libffi_closure.ipp. Creates a closure, and the closure's layout, for a slot that has no code yet.
result<void> prepare_closure(callback_slot& slot, const ctype& signature);

}  // namespace MORTISE_NAMESPACE::detail
