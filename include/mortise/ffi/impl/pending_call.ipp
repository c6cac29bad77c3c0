// Converts a host's arguments to built-in values, which another thread can then pass to C.
#pragma once

#include <mortise/ffi/pending_call.h>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// `type` is null for an argument after `...`.
result<value> own_argument(converted_call& call, const ctype* type, const host_value& given) {
  if (type != nullptr && type->kind() == type_kind::host_object)
    return fail(errc::unsupported, "a host_object cannot go to another thread");
  MORTISE_TRY_LET(read, convert(given, type != nullptr ? *type : type_of<void>()));
  const datum& inspected = read.inspected;
  if (type != nullptr && type->kind() == type_kind::pointer) {
    MORTISE_TRY_LET(items, pass_items(*type, given, inspected));
    if (items.copy_back) call.copies_back.push_back(std::move(items.copy_back));
    if (items.data) return value::of(datum::of_data(*items.data));
    MORTISE_TRY(to_pointer(*type, inspected));
  } else if (type != nullptr) {
    MORTISE_TRY_LET(copy, make_data(*type));
    MORTISE_TRY(store(whole(*copy), given, inspected, true));
    return value::of(datum::of_data(*copy));
  }
  if (inspected.has_items() || inspected.kind == value_kind::other)
    return fail(errc::type_mismatch, describe(inspected), " has no C type");
  return value::of(inspected);
}

// Any argument may be a copy, which only an output that points into it can keep alive.
void pin_outputs(const converted_call& call) {
  const std::span<const ctype* const> parameters = call.called.type().parameters();
  std::vector<region*> owners;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index]->kind() != type_kind::pointer) continue;
    const auto pointer = to_pointer(*parameters[index], call.arguments[index].inspect());
    if (pointer && !pointer->copy && pointer->owner != nullptr) owners.push_back(pointer->owner);
  }
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (const auto output =
            receiver_of_pointer(*parameters[index], call.arguments[index].inspect()))
      pin_written_pointers(*output, owners);
  }
}

}  // namespace

result<converted_call> converted_call::make(const binding& called, const host_value& arguments,
                                            std::size_t count) {
  MORTISE_TRY(bind_for_count(called, arguments, count));
  converted_call made{function{ref<binding>::share(const_cast<binding*>(&called))}};
  const std::span<const ctype* const> parameters = called.signature->parameters();
  for (std::size_t index = 0; index < count; ++index) {
    result<value> next = own_argument(made, index < parameters.size() ? parameters[index] : nullptr,
                                      arguments + index);
    if (!next) {
      return in_call_to(called, error_in_argument(std::move(next).error(), index));
    }
    made.arguments.push_back(*std::move(next));
  }
  return made;
}

void converted_call::run() {
  const error_numbers own = std::exchange(this_thread().saved, errors);
  returned = called.call(arguments);
  errors = std::exchange(this_thread().saved, own);
}

result<value> converted_call::finish() {
  result<value> outcome =
      std::exchange(returned, fail(errc::invalid_argument, "this call has finished"));
  if (outcome) pin_outputs(*this);
  for (const ref<call_finisher>& each : std::exchange(copies_back, {})) {
    if (result<void> done = outcome ? each->finish(*each) : result<void>{}; !done)
      outcome = in_call_to(called.bound(), std::move(done).error());
  }
  arguments.clear();
  this_thread().saved = errors;
  return outcome;
}

}  // namespace MORTISE_NAMESPACE::detail
