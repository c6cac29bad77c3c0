// One call of a callback: finding its arguments, running its handler, and reporting its failure.
#pragma once

#include <algorithm>
#include <cstdlib>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/callback_shape.h>
#include <mortise/data/host_conversion.h>
#include <mortise/data/impl/roots.h>
#include <mortise/value/convert.h>
#include <mortise/value/loans.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t largest_in_registers = passing_probe::largest_in_registers;

struct alignas(largest_in_registers) joined_registers {
  unsigned char bytes[largest_in_registers];
};

// Thrown to unwind from a callback to the enclosing call, which already has the error. It is not a
// std::exception, so that C++ code in between is less likely to swallow it.
struct unwind_through_c {};

// Unwinds to the enclosing checked call. Returns only if no such call can be reached.
void try_unwind_through_c([[maybe_unused]] const open_call* enclosing) {
#ifdef __cpp_exceptions
  if (enclosing == nullptr) return;
  // On a fiber, it may be impossible to tell beforehand whether the exception will reach the call.
  const ancestry relation = ancestry_of(enclosing->id);
  if (relation == ancestry::caller ||
      (relation == ancestry::unknown && !is_on_own_stack(enclosing->id)))
    throw unwind_through_c{};  // NOLINT(hicpp-exception-baseclass)
#endif
}

result<void> run_body(const callback_slot& slot, callback_body* body, callback_run& run, void* to,
                      void* const* arguments) {
  if (body == nullptr) [[unlikely]] {
    return fail(slot.shape->was_released_by_closing ? errc::closed : errc::callback_released,
                "C called a callback of type ", slot.shape->slots->name, " that had been released");
  }
  if (stack_is_exhausted(this_thread())) [[unlikely]]
    return fail(errc::recursion, "callbacks have used up the thread's stack");
  if (body->vm == nullptr) return body->invoke(*body, to, arguments);
  MORTISE_TRY(enter_attachment(run, *body->vm));
  return leave_attachment(run, body->invoke(*body, to, arguments));
}

}  // namespace

// `used`, because link-time optimisation does not see the call in the trampolines' assembly.
MORTISE_USED std::size_t mortise_dispatch_callback(const callback_slot* slot,
                                                   register_image* registers, unsigned char* stack,
                                                   const void* return_address) {
  const call_layout& layout = *slot->shape->layout;
  const auto at = [=](std::uint32_t place) {
    return place < sizeof *registers ? reinterpret_cast<unsigned char*>(registers) + place
                                     : stack + (place - sizeof *registers);
  };
  auto* const arguments =
      static_cast<void**>(__builtin_alloca((layout.parameter_count + 1) * sizeof(void*)));
  // Only an argument passed in registers can be split into several parts, which are joined here.
  joined_registers room[integer_registers + vector_registers];
  joined_registers* unused = room;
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
  joined_registers returned{};
  run_callback(*slot,
               layout.returns_in_memory
                   ? reinterpret_cast<void*>(registers->integers[result_address_register])
                   : &returned,
               arguments, return_address);
  for (const step& next : layout.result_steps)
    put_in_frame(next, &returned, reinterpret_cast<unsigned char*>(registers));
  return layout.how.x87_results;
}

void run_callback(const callback_slot& slot, void* to, void* const* arguments,
                  const void* return_address) {
  callback_body* body = nullptr;
  callback_run& run = begin_any_run(slot, stack_position() + 1, return_address, body);
  const callback_shape& shape = *slot.shape;
  if (body != nullptr && body->vm != nullptr &&
      defer_if_signal(slot, *body->vm, arguments, return_address)) [[unlikely]] {
    std::ranges::copy(shape.fallback, static_cast<unsigned char*>(to));
    return end_any_run(run);
  }

  result<void> done = run_body(slot, body, run, to, arguments);
  const unwind_policy leaves_c = shape.leaves_c.load(std::memory_order_relaxed);
  if (done && leaves_c == unwind_policy::always) [[unlikely]] {
    done = fail(errc::callback_failed, "a callback of type ", shape.slots->name,
                " returned, and it is declared noreturn");
  }
  if (done) [[likely]]
    return end_any_run(run);
  fail_callback(slot, to, std::move(done).error());
  const open_call* const enclosing =
      leaves_c != unwind_policy::never ? call_of_running_callback() : nullptr;
  end_any_run(run);
  try_unwind_through_c(enclosing);
  if (leaves_c != unwind_policy::always) return;
  report_to_error_hook(fail(errc::callback_failed, "a noreturn callback of type ",
                            shape.slots->name, " has no way back to a checked call"));
  std::abort();
}

std::uint64_t run_callback(const callback_slot& slot, register_image& registers,
                           const void* return_address) {
  mortise_dispatch_callback(&slot, &registers, nullptr, return_address);
  const std::span<const step> result_steps = slot.shape->layout->result_steps;
  return result_steps.empty() ? 0 : read_word(address_in(registers, result_steps[0]), 8);
}

void fail_callback(const callback_slot& slot, void* result, error failure) {
  std::ranges::copy(slot.shape->fallback, static_cast<unsigned char*>(result));
  const errno_guard guard;
  open_call* const enclosing = call_of_running_callback();
  if (enclosing == nullptr) return report_to_error_hook(failure);
  if (enclosing->failure == nullptr) enclosing->failure = new error{std::move(failure)};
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
  if (type.is_arithmetic() && type.kind() != type_kind::complex) {
    done = store_number(type, from, to);
  } else {
    const ref<data_object> root = make_bare_root(to, type.size());
    root->is_foreign = true;
    done = store({root.get(), &type, root->address, type.size(), false}, from);
  }
  if (done) return {};
  return std::move(done).error().prefixed("a callback's result: ");
}

}  // namespace MORTISE_NAMESPACE::detail
