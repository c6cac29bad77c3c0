// The thread block, and the reporting of callbacks' errors.
#pragma once

#include <mortise/base/thread.h>

#include <atomic>
#include <cstdio>
#include <memory>

#include <mortise/base/impl/system.h>

namespace MORTISE_NAMESPACE {

constinit MORTISE_DETAIL_PER_THREAD detail::per_thread<detail::thread_block> detail::this_thread;

namespace detail {
namespace {

void print_error(const error& failure) noexcept {
  // C threads often outlast an interpreter.
  if (failure.code() == errc::closed || failure.message().empty()) return;
  std::fprintf(stderr, "mortise: a callback failed outside any checked call: %s\n",
               failure.message().c_str());
}

constinit std::atomic<callback_error_hook> error_hook{&print_error};

constinit os::thread_exit_hook stray_error_hook{
    []() noexcept { delete std::exchange(this_thread().stray_error, nullptr); }};

MORTISE_AT_UNLOAD(101) void remove_stray_error_hook() {
  stray_error_hook.remove();
  delete std::exchange(this_thread().stray_error, nullptr);
}

error*& pending_error() {
  thread_block& thread = this_thread();
  error** const call_error =
      thread.error_of_enclosing_call != nullptr ? thread.error_of_enclosing_call() : nullptr;
  return call_error != nullptr ? *call_error : thread.stray_error;
}

}  // namespace
}  // namespace detail

MORTISE_COLD std::string last_error_message(std::uint32_t code) {
  return detail::os::describe_last_error(code);
}

callback_error_hook set_callback_error_hook(callback_error_hook hook) noexcept {
  return detail::error_hook.exchange(hook != nullptr ? hook : &detail::print_error);
}

void detail::report_to_error_hook(const error& failure) noexcept {
  detail::error_hook.load()(failure);
}

void set_callback_error(error failure) {
  error*& pending = detail::pending_error();
  if (&pending == &detail::this_thread().stray_error) detail::stray_error_hook.watch();
  if (pending == nullptr) pending = new error{std::move(failure)};
}

result<void> take_callback_error() {
  const std::unique_ptr<error> pending{std::exchange(detail::pending_error(), nullptr)};
  if (!pending) return {};
  return std::move(*pending);
}

}  // namespace MORTISE_NAMESPACE
