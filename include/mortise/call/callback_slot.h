// What stands behind a callback's address, for any host and any signature.
//
// A slot is an address that C can call, and outlives the callback that had it. A running thread
// names the slot in a list of its own, with plain stores. Whoever releases a callback pays instead:
// it orders memory on every core, reads those lists, and leaves the body to be freed by the last
// thread that runs it.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

#include <mortise/base/stack.h>
#include <mortise/base/without_exceptions.h>
#include <mortise/call/binding.h>
#include <mortise/data/storage.h>

namespace mortise {

// A released callback's address is not used again until this many more have been released.
inline constexpr std::size_t callback_quarantine = 1024;
// So many addresses need no executable memory from libffi. x86-64 only.
inline constexpr std::size_t static_callback_count = 2048;

// Hears of a callback's failure where no checked call encloses it, on the thread that it ran on.
// The default prints all but errc::closed to standard error; null restores that. Gives the hook
// that it replaces.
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

// A signature whose arguments are each one register, and leave one free for the slot.
struct register_signature {
  static constexpr std::size_t integers = 5;
  static constexpr std::size_t words = integers + 8;

  // Where an argument is, and how it becomes a built-in value without a branch.
  struct argument {
    std::size_t word;  // the integer registers come first
    std::uintptr_t tag;
    std::uint64_t mask;
    std::uint64_t sign_bit;
    std::uint64_t large_bit;
  };

  std::size_t count = 0;
  argument arguments[words];
};

// Code in the user's program that takes the arguments as they come, and the slot as its sixth
// integer argument. Any may be null; the first that suits the signature is used.
struct quick_entries {
  void* typed = nullptr;
  void* for_values = nullptr;     // a register_signature whose every argument has a rule
  void* for_addresses = nullptr;  // any register_signature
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
  register_signature registers;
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
  const pthread_t owner = pthread_self();
};

// Gives `body` an address. `fallback`, which may be null, is copied.
result<void> install(callback_body& body, const ctype& signature, const void* fallback,
                     const quick_entries& entries);

// All that a call of a callback involves, from its arguments' addresses.
void run_callback(const callback_slot& slot, void* result, void* const* arguments);
// For a callback whose home is not the thread's attachment. False unless it had none, and has
// entered.
bool visit_home(attachment* home) noexcept;
void leave_home(attachment& home) noexcept;
// Reports the failure, and writes the fallback.
void fail_callback(const callback_slot& slot, void* result, error failure);

// For handlers that take a host's values.
result<loaded> load_argument(const ctype& type, const void* address);
// A pointer with an owner is refused: nothing would keep its target alive for C.
result<void> store_result(const ctype& type, const host_value& from, void* to);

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

template <class Stored>
[[gnu::noinline]] Stored fallback_after(const callback_slot& slot, error failure) {
  Stored returned{};
  fail_callback(slot, &returned, std::move(failure));
  return returned;
}

// What every quick entry does. `run(body, result)` needs a live body on a thread that is at home.
// Going there costs every call its saved registers, so only a VM's own callbacks do it inline.
template <class Handler, class Stored, bool Visits, class Run, class Otherwise>
[[gnu::always_inline]] inline Stored enter_quickly(const callback_slot& slot, Run run,
                                                   Otherwise otherwise) {
  thread_block& thread = this_thread;
  callback_thread* const lists = thread.callbacks;
  if (lists == nullptr) [[unlikely]]
    return otherwise();
  callback_body* const body = lists->push(slot);
  const bool is_visit = body != nullptr && body->home != thread.attached;
  if (body == nullptr || stack_is_exhausted(thread) ||
      (is_visit && !(Visits && visit_home(body->home)))) [[unlikely]] {
    lists->pop();
    return otherwise();
  }
  const bool is_in_call = thread.is_in_checked_call;
  Stored returned{};
  result<void> done = without_exceptions([&]() __attribute__((always_inline)) {
    return run(static_cast<body_with<Handler>&>(*body), returned);
  });
  if (is_visit) [[unlikely]]
    leave_home(*body->home);
  thread.is_in_checked_call = is_in_call;
  if (!done) [[unlikely]]
    returned = fallback_after<Stored>(slot, std::move(done).error());
  lists->pop();
  return returned;
}

// The long way, from the words of a register_signature. Gives the result's word.
std::uint64_t run_callback(const callback_slot& slot, const std::uint64_t* words);

// The result goes in both registers, and C reads the one that its type says.
template <class Handler, bool TakesValues, class... Reals>
result_registers enter_with_registers(std::uint64_t i0, std::uint64_t i1, std::uint64_t i2,
                                      std::uint64_t i3, std::uint64_t i4, const callback_slot* slot,
                                      Reals... reals) {
  std::uint64_t words[] = {i0, i1, i2, i3, i4, __builtin_bit_cast(std::uint64_t, reals)...};
  const auto run = [&words](body_with<Handler>& body,
                            std::uint64_t& returned) __attribute__((always_inline)) {
    const register_signature& signature = body.registers;
    if constexpr (TakesValues) {
      // They borrow any count from the callback's own type, so they are never destroyed.
      alignas(value) unsigned char room[register_signature::words * sizeof(value)];
      for (std::size_t index = 0; index < signature.count; ++index) {
        const register_signature::argument& rule = signature.arguments[index];
        const std::uint64_t payload =
            ((words[rule.word] & rule.mask) ^ rule.sign_bit) - rule.sign_bit;
        const std::uintptr_t kind = (payload & rule.large_bit) != 0 ? tag::large_integer : rule.tag;
        ::new (room + index * sizeof(value)) value{value_access::adopt({kind, payload})};
      }
      return body.handler.call_with_words({reinterpret_cast<const value*>(room), signature.count},
                                          returned);
    } else {
      void* addresses[register_signature::words];
      for (std::size_t index = 0; index < signature.count; ++index)
        addresses[index] = &words[signature.arguments[index].word];
      alignas(8) unsigned char room[8]{};
      result<void> done = body.handler(room, addresses);
      std::memcpy(&returned, room, sizeof returned);
      return done;
    }
  };
  const auto word = enter_quickly<Handler, std::uint64_t, TakesValues>(
      *slot, run, [&] { return run_callback(*slot, words); });
  return {word, __builtin_bit_cast(double, word)};
}

// Saving the vector registers is a good part of the cost, so there is an entry that does not.
template <class Handler, bool TakesValues>
void* register_entry(const ctype& signature) noexcept {
  for (const ctype* parameter : function_in(signature).parameters()) {
    if (parameter->is_integral() || parameter->kind() == type_kind::pointer) continue;
    return reinterpret_cast<void*>(
        &enter_with_registers<Handler, TakesValues, double, double, double, double, double, double,
                              double, double>);
  }
  return reinterpret_cast<void*>(&enter_with_registers<Handler, TakesValues>);
}

template <class Handler>
result<ref<callback_body>> make_callback(Handler handler, const ctype& signature,
                                         const void* fallback, const quick_entries& entries) {
  auto body = ref<callback_body>::adopt(new body_with<Handler>{std::move(handler)});
  if (auto done = install(*body, signature, fallback, entries); !done)
    return std::move(done).error();
  return body;
}

}  // namespace detail
}  // namespace mortise
