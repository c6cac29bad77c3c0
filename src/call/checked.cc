// The checked call in full, for any host and any signature.
#include "src/call/checked.h"

#include <alloca.h>

#include <cerrno>
#include <memory>
#include <span>

#include <mortise/data/fielddesc.h>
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
  region* owner = nullptr;  // of what a pointer points into
  bool is_host_string = false;
};

// Gives the address of the argument's bytes.
result<void*> convert(const ctype& type, const host_value& source, argument& converted) {
  const datum shown = source.inspect();
  if (type.kind() == type_kind::pointer) {
    MORTISE_TRY_LET(pointer, to_pointer(type, shown));
    std::memcpy(converted.scalar, static_cast<const void*>(&pointer.address),
                sizeof pointer.address);
    converted.owner = pointer.owner;
    converted.is_host_string = pointer.is_host_string;
    // A pointer read from a cdata is pinned only by that slot, which a callback could overwrite.
    const bool is_from_slot = shown.kind == value_kind::data && shown.data->root != pointer.owner;
    converted.kept = is_from_slot ? ref<region>::share(pointer.owner) : std::move(pointer.copy);
    return converted.scalar;
  }
  if (type.kind() == type_kind::host_object) {
    MORTISE_TRY_LET(pin, store_host_object(source, converted.scalar));
    converted.kept = std::move(pin);
    return converted.scalar;
  }
  if (type.is_arithmetic() && shown.kind != value_kind::list) {
    MORTISE_TRY(store_number(type, shown, converted.scalar));
    return converted.scalar;
  }
  if (shown.kind == value_kind::data && shown.data->size == type.size() &&
      compatible_unqualified(type, *shown.data->type)) {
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
    region* const owner = arguments[index].owner;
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
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    result<void*> address = convert(*parameters[index], sources + index, arguments[index]);
    if (!address)
      return in_call_to(function,
                        located_in(std::move(address).error(), concat("argument ", index + 1)));
    addresses[index] = *address;
  }

  const ctype& returns = function.signature->element();
  if (returns.is_record() || returns.has_elements()) {
    result<ref<data_object>> made = make_data(returns.canonical());
    if (!made) return in_result_of(function, std::move(made).error());
    MORTISE_TRY(call_guarded(function, (*made)->address, addresses));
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
  thread_block& thread = this_thread;
  int* const errno_address = &errno;
  // Both belong to an outer call, if this one is made from a callback.
  attachment* const attached = std::exchange(thread.attached, nullptr);
  error* const earlier_error = std::exchange(thread.callback_error, nullptr);

  if (attached != nullptr) attached->leave();
  *errno_address = thread.saved_errno;
  call_raw(function, result, arguments);
  const int captured = *errno_address;

  mortise::result<void> outcome;
  if (thread.callback_error != nullptr) outcome = take_callback_error();
  if (attached != nullptr) {
    thread.attached = attached;
    if (auto back = attached->reenter(); !back)
      outcome = in_call_to(function, std::move(back).error());
  }
  thread.saved_errno = *errno_address = captured;
  if (earlier_error != nullptr) {
    const std::unique_ptr<error> later{std::exchange(thread.callback_error, earlier_error)};
  }
  const bool is_undisturbed = thread.attached == nullptr && thread.callback_error == nullptr;
  thread.undisturbed_errno = is_undisturbed ? errno_address : nullptr;
  return outcome;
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
