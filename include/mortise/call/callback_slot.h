// What stands behind a callback's address, for any host and any signature.
//
// A slot is an address that C can call, and outlives the callback that had it. A running thread
// names the slot in a list of its own, with plain stores. Whoever releases a callback pays instead:
// it orders memory on every core, reads those lists, and leaves the body to be freed by the last
// thread that runs it.
#pragma once

#include <atomic>
#include <cstddef>
#include <string_view>

#include <mortise/base/thread.h>
#include <mortise/data/storage.h>

namespace mortise {

// A released callback's address is not used again until this many more have been released.
inline constexpr std::size_t callback_quarantine = 1024;
// So many addresses need no executable memory from libffi. x86-64 only.
inline constexpr std::size_t static_callback_count = 2048;

// Hears of a callback's failure where no checked call encloses it, on the thread that it ran on.
// The default prints to standard error; null restores that. Gives the hook that it replaces.
using callback_error_hook = void (*)(const error& failure) noexcept;
callback_error_hook set_callback_error_hook(callback_error_hook hook) noexcept;

namespace detail {

struct callback_body;
struct callback_shape;

struct callback_slot {
  void* entry;                       // where the trampoline jumps; it must stay first
  std::atomic<callback_body*> body;  // null once released
  callback_shape* shape;             // owned
  void* code;
  void* closure;  // libffi's, unless the slot is static
};

// Its region is the callback's address, so that a stored pointer to it pins it.
struct callback_body : region {
  callback_body() noexcept;

  // Each argument is the address of an object of its type. An error leaves `result` unspecified.
  result<void> (*invoke)(callback_body& self, void* result, void* const* arguments) = nullptr;
  void (*free)(callback_body& self) noexcept = nullptr;
  callback_slot* slot = nullptr;
  attachment* home = nullptr;
  type_ref pointer_type;
  ref<region> pinned;  // a host's value, for collectors to see
};

struct callback_thread {
  static constexpr std::size_t listed = 13;  // Deeper than this, a thread may be in any slot.

  [[gnu::always_inline]] callback_body* push(const callback_slot& slot) noexcept {
    const std::size_t level = depth.load(std::memory_order_relaxed);
    if (level < listed) [[likely]]
      running[level].store(&slot, std::memory_order_relaxed);
    depth.store(level + 1, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return slot.body.load(std::memory_order_acquire);
  }
  [[gnu::always_inline]] void pop() noexcept {
    depth.store(depth.load(std::memory_order_relaxed) - 1, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (must_collect.load(std::memory_order_relaxed)) [[unlikely]]
      collect();
  }
  void collect() noexcept;

  std::atomic<std::size_t> depth{0};
  std::atomic<bool> must_collect{false};
  std::atomic<const callback_slot*> running[listed]{};
};

// Gives `body` an address. `fallback`, which may be null, is copied. `quick_entry`, which may be
// null, takes the arguments as they come, and the slot as its sixth integer argument.
result<void> install(callback_body& body, const ctype& signature, const void* fallback,
                     void* quick_entry);

// All that a call of a callback involves, from its arguments' addresses.
void run_callback(const callback_slot& slot, void* result, void* const* arguments);
// Reports the failure, and writes the fallback.
void fail_callback(const callback_slot& slot, void* result, error failure);

// For handlers that take a host's values.
result<loaded> load_argument(const ctype& type, const void* address);
// A pointer with an owner is refused: nothing would keep its target alive for C.
result<void> store_result(const ctype& type, const host_value& from, void* to);

// Runs `attempt`, and turns what it throws into an error.
template <class Attempt>
MORTISE_DETAIL_MAY_THROW [[gnu::always_inline]] inline result<void> without_exceptions(
    Attempt attempt) {
#ifdef __cpp_exceptions
  try {
    return attempt();
  } catch (const exception& thrown) {
    return thrown.error();
  } catch (const std::exception& thrown) {
    return error{errc::callback_failed, thrown.what()};
  } catch (...) {
    if (!std::current_exception()) throw;  // pthread_exit unwinds like this, and must go on.
    return error{errc::callback_failed, "a callback threw something that is no std::exception"};
  }
#else
  return attempt();
#endif
}

template <class Handler>
struct body_with : callback_body {
  explicit body_with(Handler given) : handler{std::move(given)} {
    invoke = [](callback_body& self, void* result, void* const* arguments) {
      return without_exceptions(
          [&] { return static_cast<body_with&>(self).handler(result, arguments); });
    };
    free = [](callback_body& self) noexcept { delete static_cast<body_with*>(&self); };
  }

  Handler handler;
};

template <class Handler>
result<ref<callback_body>> make_callback(Handler handler, const ctype& signature,
                                         const void* fallback, void* quick_entry = nullptr) {
  auto body = ref<callback_body>::adopt(new body_with<Handler>{std::move(handler)});
  if (auto done = install(*body, signature, fallback, quick_entry); !done)
    return std::move(done).error();
  return body;
}

}  // namespace detail
}  // namespace mortise
