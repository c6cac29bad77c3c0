// The checked call in full, for any host and any signature.
#include "src/call/checked.h"

#include <alloca.h>

#include <memory>
#include <span>

#include <mortise/base/stack.h>
#include <mortise/data/fielddesc.h>
#include <mortise/data/pointer_target.h>
#include <mortise/types/compare.h>
#include <mortise/value/convert.h>

#include "src/base/failure.h"
#include "src/data/select.h"

namespace mortise::detail {
namespace {

constexpr std::size_t longest_listed_signature = 120;

// One converted argument, and whatever must live until the call is over.
struct argument {
  alignas(16) unsigned char scalar[32];
  ref<region> kept;
  bool is_pointer = false;
  bool is_host_string = false;
};

// Gives the address of the argument's bytes.
result<void*> convert(const ctype& type, const host_value& source, bool pins_text,
                      argument& converted) {
  if (type.kind() == type_kind::pointer) {
    MORTISE_TRY_LET(shown, source.inspect_for(type));
    MORTISE_TRY_LET(pointer, to_pointer(type, shown));
    if (pins_text && pointer.is_host_string) {
      MORTISE_TRY_LET(target, keep_target(pointer, shown, source));
      pointer = {pointer.address, target.get(), target};
    }
    std::memcpy(converted.scalar, static_cast<const void*>(&pointer.address),
                sizeof pointer.address);
    converted.is_pointer = true;
    converted.is_host_string = pointer.is_host_string;
    // A callback could overwrite the slot that pinned it, or try to resize it.
    converted.kept = ref<region>::share(pointer.owner);
    return converted.scalar;
  }
  if (type.kind() == type_kind::host_object) {
    MORTISE_TRY_LET(pin, store_host_object(source, converted.scalar));
    converted.kept = std::move(pin);
    return converted.scalar;
  }
  const datum shown = source.inspect();
  if (type.is_arithmetic() && shown.kind != value_kind::list) {
    MORTISE_TRY(store_number(type, shown, converted.scalar));
    return converted.scalar;
  }
  if (shown.kind == value_kind::data && shown.data->size >= type.size() &&
      compatible_unqualified(type, *shown.data->type)) {
    converted.kept = ref<region>::share(shown.data->root);
    return shown.data->address;
  }
  MORTISE_TRY_LET(made, make_data(type));
  MORTISE_TRY(store(whole(*made), source, true));
  converted.kept = made;
  return made->address;
}

// A pointer that C returns into one of the arguments keeps that argument alive.
result<loaded> load_pointer_result(const ctype& type, void* address, const host_value& sources,
                                   std::span<const argument> arguments) {
  for (std::size_t index = 0; index < arguments.size() && address != nullptr; ++index) {
    region* const owner = arguments[index].is_pointer ? arguments[index].kept.get() : nullptr;
    if (owner != nullptr && owner->holds(address)) {
      return loaded{datum::of_pointer(type, address, owner), ref<region>::share(owner)};
    }
    if (!arguments[index].is_host_string) continue;
    const datum string = (sources + index).inspect();
    if (reinterpret_cast<std::uintptr_t>(address) -
            reinterpret_cast<std::uintptr_t>(string.string.data) <=
        string.string.size) {
      converted_pointer pointer{.address = address, .is_host_string = true};
      MORTISE_TRY_LET(target, keep_target(pointer, string, sources + index));
      return loaded{datum::of_pointer(type, pointer.address, target.get()), std::move(target)};
    }
  }
  return loaded{datum::of_pointer(type, address)};
}

result<loaded> convert_and_call(const bound_function& function, const host_value& sources,
                                std::span<argument> arguments, void** addresses) {
  const std::span<const ctype* const> parameters = function.signature->parameters();
  const ctype& returns = function.signature->element();  // A struct may point into any text.
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    result<void*> address =
        convert(*parameters[index], sources + index, returns.is_record(), arguments[index]);
    if (!address)
      return in_call_to(function,
                        located_in(std::move(address).error(), concat("argument ", index + 1)));
    addresses[index] = *address;
  }

  if (returns.is_record() || returns.has_elements()) {
    result<ref<data_object>> made = make_data(returns.canonical());
    if (!made) return in_result_of(function, std::move(made).error());
    MORTISE_TRY(call_guarded(function, (*made)->address, addresses));
    auto* const owners = static_cast<region**>(alloca((arguments.size() + 1) * sizeof(void*)));
    std::size_t count = 0;
    for (const argument& passed : arguments) {
      if (passed.is_pointer && passed.kept) owners[count++] = passed.kept.get();
    }
    if (count != 0) pin_written_pointers(**made, {owners, count});
    return loaded{datum::of_data(**made), std::move(*made)};
  }
  alignas(16) unsigned char returned[32]{};
  MORTISE_TRY(call_guarded(function, returned, addresses));
  if (returns.kind() == type_kind::void_type) return loaded{};
  if (returns.is_arithmetic()) return loaded{load_number(returns, returned)};
  void* address = nullptr;
  std::memcpy(static_cast<void*>(&address), returned, sizeof address);
  return load_pointer_result(returns, address, sources, arguments);
}

// For a count of arguments that is not that of the parameters.
result<ref<binding>> bind_for_count(const bound_function& function, const host_value& arguments,
                                    std::size_t count) {
  if (function.variations && count > function.parameter_count)
    return bind_for_values(function, arguments, count);
  return in_call_to(function,
                    fail(errc::argument_count, function.variations ? "takes at least " : "takes ",
                         counted(function.parameter_count, "argument"), ", not ", count));
}

}  // namespace

result<ref<binding>> bind_for(const ref<binding>& function, const host_value& arguments,
                              std::size_t count) {
  const bound_function& bound = as_bound(function.get());
  if (count == bound.parameter_count) return function;
  return bind_for_count(bound, arguments, count);
}

error in_call_to(const binding& function, error failure) {
  std::string parameters;
  spell_parameters(*function.signature, parameters);
  if (parameters.size() > longest_listed_signature) parameters.clear();
  return std::move(failure).prefixed(concat(function.name, parameters, ": "));
}

error in_result_of(const binding& function, error failure) {
  return in_call_to(function, std::move(failure).prefixed("the result: "));
}

result<void> call_guarded(const bound_function& function, void* result, void* const* arguments) {
  if (function.stack_needed > most_untested_stack) [[unlikely]] {
    measure_stack();
    if (stack_is_below(this_thread.stack_end, this_thread.stack_reserve + function.stack_needed)) {
      return in_call_to(function,
                        fail(errc::recursion, "the thread's stack has no room for ",
                             function.stack_needed, " bytes of arguments; pass a pointer"));
    }
  }
  const foreign_call away{function.keeps_lock};
  call_raw(function, result, arguments);
  return away.come_back();
}

result<loaded> call_checked(const binding& function, const host_value& arguments,
                            std::size_t count) {
  const bound_function& bound = as_bound(&function);
  if (count != bound.parameter_count) {
    MORTISE_TRY_LET(variation, bind_for_count(bound, arguments, count));
    return call_checked(*variation, arguments, count);
  }
  // At most max_parameters of each, so the stack can hold them, and scalars need no allocation.
  auto* const addresses = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
  const std::span converted{static_cast<argument*>(alloca((count + 1) * sizeof(argument))), count};
  std::uninitialized_default_construct(converted.begin(), converted.end());
  result<loaded> returned = convert_and_call(bound, arguments, converted, addresses);
  std::destroy(converted.begin(), converted.end());
  return returned;
}

}  // namespace mortise::detail
