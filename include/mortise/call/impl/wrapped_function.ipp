// The host-independent parts of a wrapped function: matching arguments to parameters, and outputs.
#pragma once

#include <mortise/call/wrapped_function.h>

#include <algorithm>

#include <mortise/base/impl/failure.h>
#include <mortise/data/impl/select.h>
#include <mortise/types/builder.h>
#include <mortise/types/compare.h>
#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

bool is_output(const parameter_flags& flags) {
  return flags.direction == direction::out || flags.direction == direction::inout;
}
bool can_be_given(const parameter_flags& flags) {
  return flags.direction == direction::in || flags.direction == direction::inout;
}

std::string name_of_argument(std::size_t index, const parameter_flags& flags) {
  return concat("argument ", index + 1, flags.name.empty() ? "" : concat(" ('", flags.name, "')"));
}

result<type_ref> output_type(const ctype& parameter, const parameter_flags& flags) {
  if (parameter.kind() != type_kind::pointer || parameter.element().is_const()) {
    return fail(errc::type_mismatch, "an output must be a pointer that C can write through, not ",
                parameter.name());
  }
  const bool is_bytes = parameter.element().kind() == type_kind::void_type;
  if (flags.length != 0)
    return array_of(is_bytes ? type_of<unsigned char>() : parameter.element(), flags.length);
  if (!parameter.element().is_complete() || parameter.element().scalar() == scalar::plain_char) {
    return fail(errc::incomplete_type, "an output of type ", parameter.name(), " needs a length");
  }
  return type_ref{parameter.element()};
}

}  // namespace

void add_declared(const binding& function, std::span<parameter_flags> flags) {
  for (std::size_t index = 0; index < flags.size(); ++index) {
    const parameter_traits declared = function.signature->traits().parameter(index);
    const std::string_view name = declared.plain_name();
    if (flags[index].name.empty() && std::ranges::count(flags, name, &parameter_flags::name) == 0)
      flags[index].name = name;
    if (flags[index].length == 0) flags[index].length = declared.length;
    if (flags[index].length == 0 && is_output(flags[index]))
      flags[index].length_parameter = declared.length_parameter;
  }
}

parameter_flags with_length(parameter_flags flags, const datum& count) {
  const datum number = unwrapped(count);
  const bool is_length =
      number.kind == value_kind::integer && number.exact_integer().fits(63, false);
  // If the count is not a valid length, the call or the C function refuses it later.
  flags.length = is_length ? larger(static_cast<std::size_t>(number.exact_integer().bits), 1) : 1;
  return flags;
}

result<void> check_flags(const binding& function, std::span<const parameter_flags> flags) {
  const std::span<const ctype* const> parameters = function.signature->parameters();
  if (flags.size() != parameters.size()) {
    return in_call_to(function,
                      fail(errc::argument_count, "has ", counted(parameters.size(), "parameter"),
                           ", not ", flags.size()));
  }
  for (std::size_t index = 0; index < flags.size(); ++index) {
    const parameter_flags& current = flags[index];
    const auto refusal = [&](error failure) {
      return in_call_to(function,
                        with_place_prefix(std::move(failure), name_of_argument(index, current)));
    };
    if (!current.name.empty() &&
        std::ranges::count(flags, current.name, &parameter_flags::name) > 1) {
      return refusal(fail(errc::invalid_argument, "another has that name"));
    }
    if (!is_output(current)) continue;
    const parameter_traits declared = function.signature->traits().parameter(index);
    if (current.length < declared.length) {
      return refusal(fail(errc::out_of_range, "it is declared with ",
                          counted(declared.length, "element"), ", not ", current.length));
    }
    const bool has_length_later = current.length_parameter != parameter_traits::no_parameter;
    if (auto type =
            output_type(*parameters[index], has_length_later ? with_length(current, {}) : current);
        !type)
      return refusal(std::move(type).error());
  }
  return {};
}

result<std::vector<std::size_t>> match_arguments(const binding& function,
                                                 std::span<const parameter_flags> flags,
                                                 std::size_t positional,
                                                 std::span<const std::string_view> names) {
  if (function.macro != nullptr)
    return in_call_to(function, fail(errc::type_mismatch,
                                     "to wrap a macro, first give it types with with_extra()"));
  std::vector<std::size_t> sources(flags.size(), unsupplied);
  std::size_t used = 0;
  for (std::size_t index = 0; index < flags.size() && used < positional; ++index) {
    if (can_be_given(flags[index])) sources[index] = used++;
  }
  if (used < positional && !function.signature->is_variadic()) {
    return in_call_to(function, fail(errc::argument_count, "takes at most ",
                                     counted(used, "argument"), ", not ", positional));
  }
  while (used < positional) sources.push_back(used++);
  for (const std::string_view name : names) {
    const auto found =
        name.empty() ? flags.end() : std::ranges::find(flags, name, &parameter_flags::name);
    if (found == flags.end() || !can_be_given(*found)) {
      return in_call_to(function, fail(errc::not_found, "takes no argument named '", name, "'"));
    }
    std::size_t& source = sources[static_cast<std::size_t>(found - flags.begin())];
    if (std::exchange(source, used++) != unsupplied)
      return in_call_to(function, fail(errc::argument_count, "'", name, "' is given twice"));
  }
  for (std::size_t index = 0; index < flags.size(); ++index) {
    if (sources[index] == unsupplied && can_be_given(flags[index]) && !flags[index].has_default) {
      return in_call_to(function, fail(errc::argument_count, name_of_argument(index, flags[index]),
                                       " is missing"));
    }
  }
  return sources;
}

error output_frame::about(std::size_t index, const parameter_flags& flags, error failure) const {
  return in_call_to(function_,
                    with_place_prefix(std::move(failure), name_of_argument(index, flags)));
}

result<std::optional<datum>> output_frame::prepare(std::size_t index, const parameter_flags& flags,
                                                   const host_value* given, bool is_default) {
  const ctype& parameter = *function_.signature->parameters()[index];
  if (is_output(flags)) {
    MORTISE_TRY_LET(initial, given != nullptr ? examine(*given) : converted{});
    const datum& inspected = initial.inspected;
    MORTISE_TRY_LET(type, output_type(parameter, flags));
    // A default is copied, or one call's output would become the next call's input.
    const bool is_in_place = flags.direction == direction::inout && !is_default &&
                             inspected.kind == value_kind::data &&
                             compatible_unqualified(*type, *inspected.data->type);
    MORTISE_TRY_LET(output, is_in_place
                                ? ref<data_object>::share(static_cast<data_object*>(inspected.data))

                                : make_data(*type));
    if (given != nullptr && !is_in_place) MORTISE_TRY(store(whole(*output), *given, true));
    owners_.push_back(ref<region>::share(output->owner()));
    return std::optional{datum::of_data(*outputs_.emplace_back(output))};
  }
  if (given == nullptr) {
    MORTISE_TRY_LET(zero, make_data(parameter));
    owners_.emplace_back(zero);
    return std::optional{parameter.kind() == type_kind::pointer
                             ? datum::of_pointer(parameter, nullptr)
                             : datum::of_data(*zero)};
  }
  if (parameter.kind() != type_kind::pointer) return std::optional<datum>{};
  MORTISE_TRY_LET(argument, convert(*given, parameter));
  if (argument.inspected.has_items()) return std::optional<datum>{};
  MORTISE_TRY_LET(pointer, to_pointer(parameter, argument.inspected));
  MORTISE_TRY_LET(owner, keep_target(pointer, argument.inspected, *given));
  return std::optional{
      datum::of_pointer(parameter, pointer.address, owners_.emplace_back(owner).get())};
}

result<std::vector<loaded>> output_frame::finish() {
  std::vector<region*> candidates;
  for (const ref<region>& owner : owners_) {
    if (owner) candidates.push_back(owner.get());
  }
  std::vector<loaded> read;
  read.reserve(outputs_.size());
  for (const ref<data_object>& output : outputs_) {
    pin_written_pointers(*output, candidates);
    const bool is_aggregate = output->type->is_record() || output->type->has_elements();
    MORTISE_TRY_LET(next, is_aggregate ? loaded{datum::of_data(*output)} : load(whole(*output)));
    read.push_back(std::move(next));
  }
  return read;
}

}  // namespace MORTISE_NAMESPACE::detail
