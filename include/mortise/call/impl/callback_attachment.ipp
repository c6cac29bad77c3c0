// Entering and leaving the attachment that a callback was made in, and callbacks of a VM that are
// used as signal handlers.
#pragma once

#include <alloca.h>
#include <signal.h>
#include <unistd.h>

#include <algorithm>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/failure.h>
#include <mortise/call/foreign_call.h>
#include <mortise/call/impl/callback_shape.h>
#include <mortise/value/jumps.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// The code that a signal handler returns to: the system call rt_sigreturn.
#if defined(__x86_64__)
constexpr unsigned char signal_return[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
#else
constexpr unsigned char signal_return[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4};
#endif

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
  auto** const arguments = static_cast<void**>(alloca(count * sizeof(void*)));
  std::fill_n(arguments, count, &words[1]);
  arguments[0] = words;
  thread_block& thread = this_thread;
  const foreign_call enclosing;
  const errno_guard guard;
  const int errno_of_last_call = thread.saved_errno;
  enclosing.catching(nullptr, [&] {
    enclosing.begin(thread);
    return run_callback(slot, nullptr, arguments, nullptr), true;
  });
  result<void> done = enclosing.return_from_c(thread) ? result<void>{} : enclosing.end(thread);
  thread.saved_errno = errno_of_last_call;
  return done;
}

// Whether `slot` is the handler of `signal`, and that signal is blocked, as it is during its
// handler. libffi does not reveal a closure's return address, so this asks the system instead.
bool is_running_as_handler(int signal, const callback_slot& slot) {
  const errno_guard guard;
  struct sigaction action{};
  sigset_t blocked;
  return signal > 0 && signal < NSIG && sigaction(signal, nullptr, &action) == 0 &&
         reinterpret_cast<void*>(action.sa_handler) == slot.code &&
         pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 && sigismember(&blocked, signal) == 1;
}

// After a fault's handler returns, the faulting instruction runs again, so the VM would never reach
// a safe point to run the deferred callback. Restoring the default action ends the process.
void let_fault_end_process(int signal) {
  if (signal != SIGSEGV && signal != SIGBUS && signal != SIGFPE && signal != SIGILL) return;
  constexpr std::string_view message =
      "mortise: a virtual machine's callback cannot handle a fault such as SIGSEGV\n";
  const errno_guard guard;
  (void)!write(STDERR_FILENO, message.data(), message.size());
  ::signal(signal, SIG_DFL);
}

}  // namespace

bool is_signal_return(const void* return_address) noexcept {
  const auto* code = static_cast<const unsigned char*>(return_address);
  // Compares byte by byte and stops at the first difference, since other code may end at the end of
  // its page.
  const auto matches_next = [&code](unsigned char byte) { return *code++ == byte; };
  return return_address != nullptr && std::ranges::all_of(signal_return, matches_next);
}

bool defer_if_signal(const callback_slot& slot, attachment& vm, void* const* arguments,
                     const void* return_address) noexcept {
  const call_layout& layout = *slot.shape->layout;
  const bool has_number = !layout.steps.empty() && layout.steps[0].format.is_number();
  const int signal = has_number ? *static_cast<const unsigned char*>(arguments[0]) : 0;
  const bool is_signal =
      return_address == unknown_return
          ? layout.result.format.kind == word_kind::nothing && is_running_as_handler(signal, slot)
          : is_signal_return(return_address);
  const std::uintptr_t packed =
      reinterpret_cast<std::uintptr_t>(&slot) | static_cast<std::uintptr_t>(signal) << signal_shift;
  if (!is_signal || !vm.defer_from_signal(&run_deferred, reinterpret_cast<void*>(packed)))
    return false;
  let_fault_end_process(signal);
  return true;
}

// A thread that holds another VM's lock releases it for the duration of the callback. Otherwise two
// VMs could deadlock.
result<void> enter_attachment(callback_run& run, attachment& vm) {
  const errno_guard guard;  // The VM's own work must not change the errno that C sees.
  thread_block& thread = this_thread;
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
