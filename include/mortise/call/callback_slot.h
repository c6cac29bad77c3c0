// The state and the entry points behind a callback's address, for any host and any signature.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

#include <mortise/base/stack.h>
#include <mortise/base/without_exceptions.h>
#include <mortise/call/binding.h>
#include <mortise/call/callback_run.h>
#include <mortise/data/storage.h>

namespace MORTISE_NAMESPACE {

// A released callback's address is not reused until this many more callbacks have been released,
// and then only for the same signature.
inline constexpr std::size_t callback_quarantine = 1024;
// The number of callback addresses that are assembled with the library, on x86-64 and AArch64.
// Further ones need the system to map executable memory.
inline constexpr std::size_t static_callback_count = 2048;

namespace detail {

// A trampoline passes its slot in the last integer register, so an entry written in C++ can take at
// most this many integer arguments.
inline constexpr std::size_t entry_integers = integer_registers - 1;

// Entry points compiled into the user's program. They take the arguments directly from the
// registers, followed by the slot. A callback that has no such entry, or whose signature does not
// suit one, goes through the general entry.
struct inline_entry {
  // Returns the entry for a layout in which every argument takes one register, or null.
  void* (*for_registers)(const call_layout& layout) noexcept = nullptr;
  void* typed = nullptr;
};

// The region's address is the callback's address, so a stored pointer to the callback pins the
// body.
struct callback_body : region {
  callback_body() noexcept;

  // Each argument is the address of an object of its type. An error leaves `result` unspecified.
  result<void> (*invoke)(callback_body& self, void* result, void* const* arguments) = nullptr;
  void (*free)(callback_body& self) noexcept = nullptr;
  callback_slot* slot = nullptr;
  attachment* vm = nullptr;
  type_ref pointer_type;
  ref<call_layout> layout;
  ref<region> pinned;  // the host's value that is called, exposed to garbage collectors
  callback_body* next_retired = nullptr;
};

// Assigns `body` a slot, and so an address. `fallback`, which may be null, is copied.
result<void> install(callback_body& body, const ctype& signature, const void* fallback,
                     const inline_entry& entry);

void leave_c_on_failure(callback_body& body) noexcept;

// Performs a whole call of a callback, given the addresses of its arguments. `return_address` is
// the entry's return address, which reveals whether the callback is running as a signal handler.
// Null means that it is not.
void run_callback(const callback_slot& slot, void* result, void* const* arguments,
                  const void* return_address);
bool may_be_signal_return(const void* return_address) noexcept;
// Called before and after the handler of a callback that has an attachment. leave_attachment() is
// called only if enter_attachment() succeeded. It returns the handler's `outcome` if that is an
// error, and otherwise its own result.
result<void> enter_attachment(callback_run& run, attachment& vm);
result<void> leave_attachment(callback_run& run, result<void> outcome);
// Reports the failure, and writes the fallback value to `result`.
void fail_callback(const callback_slot& slot, void* result, error failure);

// The next two functions serve handlers that take a host's values.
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
MORTISE_NOINLINE Stored fallback_after(const callback_slot& slot, error failure) {
  Stored returned{};
  fail_callback(slot, &returned, std::move(failure));
  return returned;
}

// The body of every inline entry. `handle(body, result)` is called only while the body is alive.
// Code that enters an attachment makes every call save registers, so only a VM's own callbacks
// (`EntersVm`) do that inline.
template <class Handler, class Stored, bool EntersVm, class Handle, class SlowPath>
MORTISE_IN_CALLERS_FRAME inline Stored enter_callback_inline(const callback_slot& slot,
                                                             Handle handle, SlowPath slow_path) {
  thread_block& thread = this_thread();
  callback_run* const run = thread.free_runs;
  if (run == nullptr) [[unlikely]]
    return slow_path(__builtin_return_address(0));
  callback_body* const body = begin_run(thread, *run, slot, stack_position() + 1);
  if (body == nullptr || stack_is_exhausted(thread) ||
      (body->vm != nullptr && (!EntersVm || may_be_signal_return(__builtin_return_address(0)))))
      [[unlikely]] {
    end_run(thread, *run, slot);
    return slow_path(__builtin_return_address(0));
  }
  const bool has_attachment = EntersVm && body->vm != nullptr;
  Stored returned{};
  result<void> done = rarely(has_attachment) ? enter_attachment(*run, *body->vm) : result<void>{};
  if (done) [[likely]] {
    done = without_exceptions([&]() MORTISE_ALWAYS_INLINE {
      return handle(static_cast<body_with<Handler>&>(*body), returned);
    });
    if (rarely(has_attachment)) done = leave_attachment(*run, std::move(done));
  }
  if (!done) [[unlikely]]
    returned = fallback_after<Stored>(slot, std::move(done).error());
  end_run(thread, *run, slot);
  return returned;
}

// The slow path, with the arguments in a register image. Returns the result's word.
std::uint64_t run_callback(const callback_slot& slot, register_image& registers,
                           const void* return_address);

inline void* address_in(register_image& registers, const step& next) noexcept {
  return reinterpret_cast<unsigned char*>(&registers) + next.place;
}

// The entry of a run-time callback in which every argument takes one register. The handler's
// `call_with_registers(layout, registers, word)` applies the layout's steps in reverse.
template <class Handler, class Result, class Integers, class Vectors>
struct register_entry;

template <class Handler, class Result, std::size_t... Integer, std::size_t... Vector>
struct register_entry<Handler, Result, std::index_sequence<Integer...>,
                      std::index_sequence<Vector...>> {
  static Result enter(repeated<std::uint64_t, Integer>... integers, const callback_slot* slot,
                      repeated<double, Vector>... vectors) {
    register_image registers;
    ((registers.integers[Integer] = integers), ...);
    (std::memcpy(registers.vectors[Vector], &vectors, sizeof(double)), ...);
    const auto run = [&registers](body_with<Handler>& body,
                                  std::uint64_t& returned) MORTISE_ALWAYS_INLINE {
      return body.handler.call_with_registers(*body.layout, registers, returned);
    };
    return __builtin_bit_cast(
        Result, (enter_callback_inline<Handler, std::uint64_t, Handler::takes_values>(
                    *slot, run,
                    [&](const void* caller) { return run_callback(*slot, registers, caller); })));
  }
};

// Saving the vector registers is a large part of the cost, so one of the entries omits them.
template <class Handler>
void* entry_for_registers(const call_layout& layout) noexcept {
  using integers = std::make_index_sequence<entry_integers>;
  using vectors = std::make_index_sequence<is_positional ? 0 : vector_registers>;
  bool takes_vectors = false;
  for (const step& next : layout.steps) {
    if (Handler::takes_values && !next.format.is_scalar()) return nullptr;
    takes_vectors |= next.place >= offsetof(register_image, vectors);
  }
  if (is_positional && takes_vectors) return nullptr;
  if (layout.returns_real)
    return reinterpret_cast<void*>(&register_entry<Handler, double, integers, vectors>::enter);
  if (takes_vectors)
    return reinterpret_cast<void*>(
        &register_entry<Handler, std::uint64_t, integers, vectors>::enter);
  return reinterpret_cast<void*>(
      &register_entry<Handler, std::uint64_t, integers, std::index_sequence<>>::enter);
}

template <class Handler>
result<ref<callback_body>> make_callback(Handler handler, const ctype& signature,
                                         const void* fallback, const inline_entry& entry) {
  auto body = ref<callback_body>::adopt(new body_with<Handler>{std::move(handler)});
  if (auto done = install(*body, signature, fallback, entry); !done) return std::move(done).error();
  return body;
}

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
