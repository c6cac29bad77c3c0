// Internal declarations shared by the files that implement callbacks.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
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
  std::atomic<bool> was_released_by_closing{false};
  std::unique_ptr<void, closure_freer>
      closure;  // the libffi closure; only on an ABI with no classifier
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
                                                                const void* return_address)
    MORTISE_DETAIL_SYMBOL(mortise_dispatch_callback);

// callback_attachment.ipp. Whether an entry with this return address is running as a signal
// handler, or nullopt if the address does not tell.
std::optional<bool> is_signal_return(const void* return_address) noexcept;
// Returns true if the callback is running as a signal handler, and `vm`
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

// The general entries, which call mortise_dispatch_callback(). The first is beside the trampolines,
// and Windows does not have it. The second is in microsoft_x64.ipp.
extern "C" MORTISE_HIDDEN void mortise_general_entry() MORTISE_DETAIL_SYMBOL(mortise_general_entry);
void* microsoft_entry() noexcept;

// libffi_closure.ipp. Creates a closure for a slot that has a layout, and no code yet.
result<void> prepare_closure(callback_slot& slot);

}  // namespace MORTISE_NAMESPACE::detail
