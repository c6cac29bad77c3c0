// The parts of a checked call that are the same for every host: converting an argument that the
// inline rule did not accept, and finding the arguments that a result points into.
#pragma once

#include <mortise/call/checked_call.h>

#include <vector>

#include <mortise/base/stack.h>
#include <mortise/call/arguments.h>
#include <mortise/data/fielddesc.h>
#include <mortise/data/pointer_target.h>

#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/variadic.h>
#include <mortise/data/impl/pins.h>
#include <mortise/data/impl/select.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// A thread's stack reserve is larger than this, so a call that needs no more skips the stack check.
constexpr std::size_t max_unchecked_stack = 8192;

struct alignas(16) scalar_bytes {
  unsigned char bytes[32];
};

// Keeps `owner` alive until the call ends: as a loan if possible, and otherwise as a hold.
void keep_for_call(const call_record& call, region& owner) {
  resume_call(call.id());
  if (!borrow(owner)) hold_for_call(call.id(), ref<region>::share(&owner), {});
}

// Once C has returned, pins the call's holds that C has pointed `output` into.
struct output_pinner : call_finisher {
  explicit output_pinner(ref<data_object> written)
      : call_finisher{table}, output{std::move(written)} {
    finish = [](call_finisher& finisher) -> result<void> {
      const auto& self = static_cast<output_pinner&>(finisher);
      std::vector<region*> owners;
      for (const hold* next = self.call->holds; next != nullptr; next = next->next) {
        if (region* const owner = next->owner ? owner_to_keep_alive(*next->owner) : nullptr)
          owners.push_back(owner);
      }
      pin_written_pointers(*self.output, owners);
      return {};
    };
  }
  static void add(const call_record& to, ref<data_object> output) {
    const auto made = ref<output_pinner>::adopt(new output_pinner{std::move(output)});
    finish_after_call(to.id(), {}, made);
    made->call = this_thread().current_call;
  }

  static constexpr object_operations table{"output", &delete_object<output_pinner>, nullptr,
                                           nullptr};
  ref<data_object> output;
  const open_call* call = nullptr;
};

// C has a copy of the argument at `index`, which its caller cannot keep alive. So a pointer into
// the copy that C writes through another argument must pin the copy. If the copy is an output
// itself, its pointers must pin the other arguments.
result<void> pin_around_copy(const call_record& call, const host_value& argument, std::size_t index,
                             const ref<data_object>& output) {
  const std::span<const ctype* const> parameters = call.function->signature->parameters();
  for (std::size_t other = 0; other < parameters.size(); ++other) {
    const host_value given = argument - index + other;
    const value_kind kind = given.inspect().kind;
    if (other == index || parameters[other]->kind() != type_kind::pointer ||
        (kind != value_kind::data && kind != value_kind::pointer && kind != value_kind::buffer))
      continue;
    MORTISE_TRY_LET(examined, examine(given));
    if (ref<data_object> receiver = receiver_of_pointer(*parameters[other], examined.inspected))
      output_pinner::add(call, std::move(receiver));
    const result<converted_pointer> pointer = to_pointer(*parameters[other], examined.inspected);
    if (output && pointer) hold_for_call(call.id(), ref<region>::share(pointer->owner), {});
  }
  // The newest finisher runs first, so this one runs before the output is copied back.
  if (output) output_pinner::add(call, output);
  return {};
}

// The inline rule has declined `given`. Returns the pointer that C gets.
result<void*> convert_pointer(const call_record& call, const ctype& type, const step& next,
                              const host_value& source, const converted& given,
                              bool is_other_host) {
  const datum& inspected = given.inspected;
  MORTISE_TRY_LET(items, pass_items(type, source, inspected));
  MORTISE_TRY_LET(pointer, to_pointer(type, items.data ? datum::of_data(*items.data) : inspected));
  if (!next.format.takes_address(reinterpret_cast<std::uintptr_t>(pointer.address)))
    return fail(errc::invalid_argument, "it is declared nonnull, so it cannot be null");
  const bool may_be_returned = next.format.needs_string_owner;
  const bool needs_copy = pointer.is_host_string && inspected.string.is_transient && is_other_host;
  const bool is_copy = pointer.copy || needs_copy || items.data || given.is_temporary;
  if (may_be_returned && !call.result_has_pins && is_copy) {
    return fail(errc::no_owner, "the result could point into a ",
                pointer.copy ? "wide copy of the text" : "copy of it",
                ", which a C++ object cannot keep alive; take the result as a cdata");
  }
  const bool result_needs_owner = may_be_returned
                                      ? call.result_has_pins
                                      : is_other_host && call.function->layout->may_return_string;
  if (needs_copy || (pointer.is_host_string && result_needs_owner)) {
    MORTISE_TRY_LET(target, keep_target(pointer, inspected, source));
    pointer = {pointer.address, target.get(), target};
  }
  const ref<data_object> output = items.copy_back ? items.data : ref<data_object>{};
  if (output) {
    finish_after_call(call.id(), output, std::move(items.copy_back));
  } else if (pointer.copy || (pointer.owner != nullptr && (items.data || given.kept))) {
    hold_for_call(call.id(), ref<region>::share(pointer.owner), {});
  } else if (pointer.owner != nullptr) {
    keep_for_call(call, *pointer.owner);
  }
  if (call.function->layout->may_write_pointers && is_copy)
    MORTISE_TRY(pin_around_copy(call, source, next.argument, output));
  return pointer.address;
}

// Returns the address of the argument's bytes. A scalar's bytes are written to `bytes`.
result<const void*> convert_for_call(const call_record& call, const ctype& type, const step& next,
                                     const host_value& source, scalar_bytes& bytes,
                                     scratch_room* room) {
  if (type.kind() == type_kind::host_object) {
    MORTISE_TRY_LET(pin, store_host_object(source, bytes.bytes));
    hold_for_call(call.id(), {}, std::move(pin));
    return bytes.bytes;
  }
  // The room ends with the call, so no result or output must be able to point into it.
  const call_layout& layout = *call.function->layout;
  const bool ends_with_call = !layout.may_return_argument && !layout.may_write_pointers;
  MORTISE_TRY_LET(given, convert(source, type, ends_with_call ? room : nullptr));
  const datum& inspected = given.inspected;
  if (type.kind() == type_kind::pointer) {
    refuses_owners keeper;
    if (std::uint64_t word = 0;
        ends_with_call && to_integer_word(next, datum_view<>{inspected}, keeper, word))
      return std::memcpy(bytes.bytes, &word, sizeof word);
    MORTISE_TRY_LET(address, convert_pointer(call, type, next, source, given, room != nullptr));
    return std::memcpy(bytes.bytes, static_cast<const void*>(&address), sizeof address);
  }
  if (type.is_arithmetic() && inspected.kind != value_kind::list) {
    MORTISE_TRY(store_number(type, inspected, bytes.bytes));
    return bytes.bytes;
  }
  // The bytes are copied at once, but any pointers among them rely on the data's pins.
  if (holds_value_of(type, inspected)) {
    given.kept ? hold_for_call(call.id(), {}, given.kept) : keep_for_call(call, *inspected.data);
    return inspected.data->address;
  }
  MORTISE_TRY_LET(made, make_data(type));
  MORTISE_TRY(store(whole(*made), source, inspected, true));
  hold_for_call(call.id(), {}, made);
  return made->address;
}

}  // namespace

MORTISE_NOINLINE const step* convert_argument(call_record& call, const step& missed,
                                              const host_value& argument, unsigned char* frame,
                                              scratch_room* room) {
  const binding& function = *call.function;
  const std::size_t index = missed.argument;
  const step* next = &missed;
  while (!next->is_first) --next;
  scalar_bytes scalar{};
  result<const void*> bytes = convert_for_call(call, *function.signature->parameters()[index],
                                               *next, argument, scalar, room);
  if (!bytes) {
    call.refuse(in_argument_of(function, index, std::move(bytes).error()));
    return nullptr;
  }
  const step* const end = std::to_address(function.layout->steps.end());
  for (; next != end && next->argument == index; ++next) put_in_frame(*next, *bytes, frame);
  // The conversion may have run the host's code, whose own calls suspend this call.
  resume_call(call.id());
  return next;
}

MORTISE_NOINLINE bool has_stack_for(call_record& call) {
  const std::size_t needed = call.function->layout->stack_needed;
  if (needed <= max_unchecked_stack) return true;
  measure_stack();
  if (!stack_is_below(this_thread().running_stack_end, this_thread().stack_reserve + needed))
    return true;
  call.refuse(
      in_call_to(*call.function, fail(errc::recursion, "the thread's stack has no room for ",
                                      needed, " bytes of arguments; pass a pointer")));
  return false;
}

MORTISE_NOINLINE result_registers enter_with_registers(call_record& call, const call_layout& layout,
                                                       thread_block& thread) {
  // A separate function, so that the fast path saves no registers.
  const auto enter_slowly = [](call_record& slow_call, const call_layout& slow_layout,
                               thread_block& slow_thread) MORTISE_NOINLINE {
    return enter_with_frame(slow_call, slow_layout, &slow_call.frame.registers, slow_thread);
  };
  if (rarely(!call.leave_inline(thread, [&call] { return call.function->keeps_lock; })))
    return enter_slowly(call, layout, thread);
  return layout.invoke(layout.how, call.address, &call.frame.registers, &call.frame.registers);
}

MORTISE_NOINLINE result<ref<region>> pin_string_containing(const host_value& string,
                                                           void*& address) {
  const datum inspected = string.inspect();
  if (reinterpret_cast<std::uintptr_t>(address) -
          reinterpret_cast<std::uintptr_t>(inspected.string.data) >
      inspected.string.size)
    return ref<region>{};
  converted_pointer pointer{.address = address, .is_host_string = true};
  result<ref<region>> pin = keep_target(pointer, inspected, string);
  address = pointer.address;
  return pin;
}

MORTISE_NOINLINE void drop_result(void* unused) noexcept {
  ref<object>::adopt(static_cast<object*>(unused));
}

MORTISE_NOINLINE void pin_arguments(data_object& returned) {
  std::size_t count = 0;
  any_kept_by_call(this_thread(), [&](region& /*kept*/) { return ++count == 0; });
  auto* const owners = static_cast<region**>(__builtin_alloca((count + 1) * sizeof(void*)));
  count = 0;
  any_kept_by_call(this_thread(), [&](region& kept) {
    if (region* const owner = owner_to_keep_alive(kept)) owners[count++] = owner;
    return false;
  });
  if (count != 0) pin_written_pointers(returned, {owners, count});
}

result<void> replace_with_result(data_object& destination, data_object& returned) {
  slot covered = whole(destination);
  covered.size = returned.size;
  if (const pin_table* const pins = covered.root->pins) {
    std::vector<region*> targets;
    for (const auto& [offset, target] : pins->copy(offset_in_root(covered), covered.size))
      targets.push_back(target ? target.get() : covered.root);
    pin_written_pointers(returned, targets);
  }
  return copy_pinned(covered, whole(returned));
}

result<void> check_no_copies(const binding& function, std::span<const value> arguments,
                             const bool* is_converted) {
  const std::span<const ctype* const> parameters = function.signature->parameters();
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const datum inspected = arguments[index].inspect();
    const region* const owner =
        inspected.kind == value_kind::data ? inspected.data
        : inspected.kind == value_kind::text || inspected.kind == value_kind::bytes
            ? inspected.string.owner
            : nullptr;
    if (!is_converted[index] || owner == nullptr || owner->count != 1 ||
        (index < parameters.size() && parameters[index]->kind() != type_kind::pointer))
      continue;
    return in_call_to(
        function,
        fail(errc::no_owner, "argument ", index + 1,
             ": the result could point into a copy of it, which a C++ object cannot keep alive; "
             "pass a pointer, or take the result as a cdata"));
  }
  return {};
}

result<void> check_destination(const binding& function, const ctype& type, std::size_t size,
                               bool is_read_only) {
  const ctype& returns = *function.returns;
  if (!returns.is_record() || size < returns.size() || !accepts_data(returns, type, false)) {
    return in_result_of(function, fail(errc::type_mismatch, returns.name(), " cannot go into ",
                                       type.name(), "; only a struct or union of that type can"));
  }
  if (is_read_only)
    return in_result_of(function, fail(errc::read_only, "this ", type.name(), " is read-only"));
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail
