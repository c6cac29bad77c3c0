// Entering and leaving the attachment that a callback was made in, and callbacks of a VM that are
// used as signal handlers.
#pragma once

#include <algorithm>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/system.h>
#include <mortise/call/foreign_call.h>
#include <mortise/call/impl/callback_shape.h>
#include <mortise/value/jumps.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// A deferred call packs the signal number into the top byte of the slot's address, which is zero.
constexpr int signal_shift = 56;

result<void> return_to_previous_vm(callback_run& run) {
  if (!std::exchange(run.has_entered, false)) return {};
  run.vm->exit();
  exchange_attachment(run.previous_vm);
  return run.previous_vm != nullptr ? run.previous_vm->reenter() : result<void>{};
}

void abandon_run(void* subject) noexcept {
  callback_run& run = *static_cast<callback_run*>(subject);
  if (current_attachment() == nullptr) {  // A call made since the longjmp has left the attachment.
    exchange_attachment(run.vm);
    (void)run.vm->reenter();
  }
  run.vm->restore_frames(run.frames);
  (void)return_to_previous_vm(run);
  run.vm = nullptr;
  end_any_run(run);
}

result<void> run_deferred(void* packed) noexcept {
  const auto word = reinterpret_cast<std::uintptr_t>(packed);
  const auto& slot = *reinterpret_cast<const callback_slot*>(word << 8 >> 8);
  const call_layout& layout = *slot.shape->layout;
  const auto is_number = [](const step& each) { return each.format.is_number(); };
  if (layout.result.format.kind != word_kind::nothing ||
      !std::ranges::all_of(layout.steps, is_number)) {
    return fail(errc::unsupported, "a callback of type ", slot.shape->slots->name,
                " was called as a signal handler. It cannot run inside the signal, and only one "
                "that returns void and takes numbers can run later");
  }
  std::uint64_t words[] = {word >> signal_shift, 0};
  // Not on the heap, since the handler may longjmp.
  const std::size_t count = layout.parameter_count + 1;
  auto** const arguments = static_cast<void**>(__builtin_alloca(count * sizeof(void*)));
  std::fill_n(arguments, count, &words[1]);
  arguments[0] = words;
  thread_block& thread = this_thread();
  const foreign_call enclosing;
  const errno_guard guard;
  const error_numbers of_last_call = thread.saved;
  enclosing.catching(nullptr, [&] {
    enclosing.begin(thread);
    return run_callback(slot, nullptr, arguments, nullptr), true;
  });
  result<void> done = enclosing.return_from_c(thread) ? result<void>{} : enclosing.end(thread);
  thread.saved = of_last_call;
  return done;
}

}  // namespace

std::optional<bool> is_signal_return(const void* return_address) noexcept {
  if (return_address == unknown_return) return std::nullopt;
  return return_address != nullptr ? os::is_signal_return(return_address) : false;
}

bool may_be_signal_return(const void* return_address) noexcept {
  return os::is_signal_return(return_address).value_or(true);
}

bool defer_if_signal(const callback_slot& slot, attachment& vm, void* const* arguments,
                     const void* return_address) noexcept {
  const call_layout& layout = *slot.shape->layout;
  const bool has_number = !layout.steps.empty() && layout.steps[0].format.is_number();
  const int signal = has_number ? *static_cast<const unsigned char*>(arguments[0]) : 0;
  const std::optional<bool> by_return = is_signal_return(return_address);
  const bool is_signal = by_return ? *by_return
                                   : layout.result.format.kind == word_kind::nothing &&
                                         os::is_running_as_handler(signal, slot.code);
  const std::uintptr_t packed =
      reinterpret_cast<std::uintptr_t>(&slot) | static_cast<std::uintptr_t>(signal) << signal_shift;
  if (!is_signal || !vm.defer_from_signal(&run_deferred, reinterpret_cast<void*>(packed)))
    return false;
  // After a fault's handler returns, the faulting instruction runs again, so the VM would never
  // reach a safe point to run the deferred callback.
  os::let_fault_end_process(
      signal, "mortise: a virtual machine's callback cannot handle a fault such as SIGSEGV\n");
  return true;
}

// A thread that holds another VM's lock releases it for the duration of the callback. Otherwise two
// VMs could deadlock.
result<void> enter_attachment(callback_run& run, attachment& vm) {
  const errno_guard guard;  // The VM's own work must not change the errno that C sees.
  thread_block& thread = this_thread();
  // The enclosing call's frame must be older than the callback's frame.
  if (thread.current_call == nullptr) open_current_call();
  open_frame_at(run.position, &abandon_run, &run);
  if (thread.attached != &vm) {
    run.previous_vm = exchange_attachment(nullptr);
    if (run.previous_vm != nullptr) run.previous_vm->leave();
    if (result<void> entered = vm.enter(); !entered) [[unlikely]] {
      close_frame_at(run.position, &run);
      exchange_attachment(run.previous_vm);
      if (run.previous_vm != nullptr) (void)run.previous_vm->reenter();
      return entered;
    }
    run.has_entered = true;
    exchange_attachment(&vm);
  }
  run.vm = &vm;
  run.frames = vm.save_frames();
  return {};
}

result<void> leave_attachment(callback_run& run, result<void> outcome) {
  const errno_guard guard;
  close_frame_at(run.position, &run);
  result<void> back = return_to_previous_vm(run);
  run.vm = nullptr;
  return outcome ? std::move(back) : std::move(outcome);
}

}  // namespace MORTISE_NAMESPACE::detail
