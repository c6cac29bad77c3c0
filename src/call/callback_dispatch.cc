// One call of a callback: finding its arguments, entering its attachment, and its failures.
#include <alloca.h>

#include <algorithm>
#include <cstdio>

#include <mortise/value/convert.h>
#include <mortise/value/loans.h>

#include "src/base/failure.h"
#include "src/base/kept_errno.h"
#include "src/call/callback_shape.h"
#include "src/data/roots.h"

namespace mortise {
namespace {

void print_error(const error& failure) noexcept {
  if (failure.code() == errc::closed) return;  // C threads often outlast an interpreter.
  std::fprintf(stderr, "mortise: a callback failed outside any checked call: %s\n",
               failure.message().c_str());
}

constinit std::atomic<callback_error_hook> error_hook{&print_error};

}  // namespace

callback_error_hook set_callback_error_hook(callback_error_hook hook) noexcept {
  return error_hook.exchange(hook != nullptr ? hook : &print_error);
}

namespace detail {
namespace {

constexpr std::size_t largest_in_registers = passing_probe::largest_in_registers;

struct alignas(largest_in_registers) gathered {
  unsigned char bytes[largest_in_registers];
};

// The VM's own work must not change the errno that C sees.
template <class Step>
auto keeping_errno(Step step) {
  const kept_errno guard;
  return step();
}

// A thread that holds another VM's lock gives it up meanwhile, or two VMs could wait on each other.
[[gnu::noinline]] result<void> invoke_at_home(callback_body& body, void* to,
                                              void* const* arguments) {
  attachment* const visitor = exchange_attachment(nullptr);
  result<void> done = keeping_errno([&] {
    if (visitor != nullptr) visitor->leave();
    return body.home->enter();
  });
  const bool has_entered = done.has_value();
  if (has_entered) {
    exchange_attachment(body.home);
    done = body.invoke(body, to, arguments);
  }
  result<void> back = keeping_errno([&] {
    if (has_entered) body.home->exit();
    exchange_attachment(visitor);
    return visitor != nullptr ? visitor->reenter() : result<void>{};
  });
  return done ? std::move(back) : std::move(done);
}

[[gnu::always_inline]] inline void run_body(const callback_slot& slot, callback_body* body,
                                            thread_block& thread, void* to,
                                            void* const* arguments) {
  if (body == nullptr) [[unlikely]] {
    return fail_callback(slot, to,
                         fail(errc::callback_released, "C called a callback of type ",
                              slot.shape->signature->name(), " that had been released"));
  }
  if (stack_is_exhausted(thread)) [[unlikely]] {
    return fail_callback(slot, to,
                         fail(errc::recursion, "callbacks have used up the thread's stack"));
  }
  const enclosing_call outer{thread};
  result<void> done = body->home == nullptr || body->home == thread.attached
                          ? body->invoke(*body, to, arguments)
                          : invoke_at_home(*body, to, arguments);
  outer.resume(thread);
  if (!done) [[unlikely]]
    fail_callback(slot, to, std::move(done).error());
}

}  // namespace

// `used`, because link-time optimisation does not see the call in the trampolines' assembly.
[[gnu::used]] std::size_t mortise_dispatch_callback(const callback_slot* slot,
                                                    register_image* registers,
                                                    unsigned char* stack) {
  const running_callback running{*slot};
  const call_layout& layout = *slot->shape->layout;
  const auto at = [=](std::uint32_t place) {
    return place < sizeof *registers ? reinterpret_cast<unsigned char*>(registers) + place
                                     : stack + (place - sizeof *registers);
  };
  auto* const arguments = static_cast<void**>(alloca((layout.parameter_count + 1) * sizeof(void*)));
  // Only an argument in registers can be in several parts.
  gathered room[integer_registers + vector_registers];
  gathered* unused = room;
  for (const step& next : layout.steps) {
    void*& argument = arguments[next.argument];
    if (next.is_reference) {
      argument = reinterpret_cast<void*>(read_word(at(next.reference_place), 8));
    } else if (next.is_whole) {
      argument = at(next.place);
    } else {
      if (next.is_first) argument = &(*unused++ = {});
      std::memcpy(static_cast<unsigned char*>(argument) + next.offset, at(next.place), next.size);
    }
  }
  gathered returned{};
  run_body(*slot, running.body(), this_thread,
           layout.returns_in_memory
               ? reinterpret_cast<void*>(registers->integers[result_address_register])
               : &returned,
           arguments);
  for (const step& next : layout.result_steps)
    put_in_frame(next, &returned, reinterpret_cast<unsigned char*>(registers));
  return layout.how.x87_results;
}

bool visit_home(attachment* home) noexcept {
  if (this_thread.attached != nullptr || !keeping_errno([home] { return home->enter(); }))
    return false;
  exchange_attachment(home);
  return true;
}

void leave_home(attachment& home) noexcept {
  keeping_errno([&home] { home.exit(); });
  exchange_attachment(nullptr);
}

void run_callback(const callback_slot& slot, void* result, void* const* arguments) {
  const running_callback running{slot};
  run_body(slot, running.body(), this_thread, result, arguments);
}

std::uint64_t run_callback(const callback_slot& slot, register_image& registers) {
  mortise_dispatch_callback(&slot, &registers, nullptr);
  const std::span<const step> result_steps = slot.shape->layout->result_steps;
  return result_steps.empty() ? 0 : read_word(address_in(registers, result_steps[0]), 8);
}

void fail_callback(const callback_slot& slot, void* result, error failure) {
  std::ranges::copy(slot.shape->fallback, static_cast<unsigned char*>(result));
  keeping_errno([&] {
    if (is_in_checked_call()) return set_callback_error(std::move(failure));
    error_hook.load()(failure);
  });
}

result<loaded> load_argument(const ctype& type, const void* address) {
  if (type.is_arithmetic()) return loaded{load_number(type, address)};
  if (type.kind() == type_kind::pointer)
    return loaded{datum::of_pointer(type, *static_cast<void* const*>(address))};
  if (type.kind() == type_kind::host_object)
    return fail(errc::unsupported, "nothing shows that C's pointer is a host's value");
  MORTISE_TRY_LET(copy, make_data(type.canonical()));
  std::memcpy(copy->address, address, type.size());
  return loaded{datum::of_data(*copy), std::move(copy)};
}

result<void> store_result(const ctype& type, const host_value& from, void* to) {
  if (type.kind() == type_kind::void_type) return {};
  result<void> done;
  if (const datum shown = from.inspect(); type.is_arithmetic() && shown.kind != value_kind::list) {
    done = store_number(type, shown, to);
  } else {
    const ref<data_object> root = make_bare_root(to, type.size());
    root->is_foreign = true;
    done = store({root.get(), &type, root->address, type.size(), false}, from);
  }
  if (done) return {};
  return std::move(done).error().prefixed("a callback's result: ");
}

}  // namespace detail
}  // namespace mortise
