// Gives each argument of a macro a C type, and binds the macro's wrapper for those types.
#pragma once

#include <mortise/call/macro_call.h>

#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/variadic.h>
#include <mortise/call/impl/wrappers.h>
#include <mortise/data/impl/roots.h>
#include <mortise/data/impl/select.h>
#include <mortise/data/initialiser.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

using argument_form = macro_argument::form;

MORTISE_COLD result<macro_argument> by_address(const ctype& pointee, bool is_read_only,
                                               argument_form form) {
  MORTISE_TRY_LET(pointer, pointer_type_for(pointee, is_read_only));
  return macro_argument{pointer, form};
}

result<macro_argument> argument_for_memory(const ctype& type, bool is_read_only) {
  if (type.kind() == type_kind::void_type)
    return by_address(type_of<unsigned char>(), is_read_only, argument_form::elements);
  return type.kind() == type_kind::array
             ? by_address(type.element(), is_read_only, argument_form::elements)
             : by_address(type, is_read_only, argument_form::object);
}

// A number gets the type that it would have as a literal in C.
MORTISE_COLD result<macro_argument> macro_argument_for(const datum& given) {
  switch (given.kind) {
    case value_kind::null: return macro_argument{type_of<void*>()};
    case value_kind::boolean: return macro_argument{type_of<bool>()};
    case value_kind::integer:
      return macro_argument{given.exact_integer().fits(32, true)
                                ? type_of<int>()
                                : integer_for(given.exact_integer())};
    case value_kind::real:
      return macro_argument{given.is_wide ? type_of<long double>() : type_of<double>()};
    case value_kind::text:
    case value_kind::bytes: return by_address(type_of<char>(), true, argument_form::elements);
    case value_kind::pointer:
      return by_address(given.pointer.type->element(),
                        given.pointer.owner != nullptr && given.pointer.owner->is_read_only,
                        argument_form::value);
    case value_kind::buffer:
      return argument_for_memory(*given.buffer.type, given.buffer.type->is_const());
    case value_kind::data:
      if (given.data->has_address)
        return argument_for_memory(*given.data->type, given.data->is_read_only);
      if (given.data->type->is_arithmetic()) return macro_argument{given.data->type->canonical()};
      return fail(errc::type_mismatch, "a macro takes only values, not ", describe(given));
    default:
      return fail(errc::type_mismatch, "a macro has no parameter that gives the type of ",
                  describe(given), "; pass a cdata, or a pointer");
  }
}

// `kept` gets whatever a host's conversion had to make.
result<datum> macro_datum(const binding& macro, const host_value& arguments, std::size_t index,
                          ref<object>& kept) {
  const datum plain = (arguments + index).inspect();
  if (plain.kind != value_kind::other) return plain;
  result<converted> given = examine(arguments + index);
  if (!given) return in_argument_of(macro, index, std::move(given).error());
  kept = std::move(given->kept);
  return given->inspected;
}

MORTISE_COLD result<std::vector<macro_argument>> macro_arguments_for(const binding& macro,
                                                                     const host_value& arguments,
                                                                     std::size_t count) {
  if (count > max_parameters)
    return in_call_to(macro, fail(errc::limit_exceeded, "a call can have at most ", max_parameters,
                                  " arguments, not ", count));
  std::vector<macro_argument> all;
  for (std::size_t index = 0; index < count; ++index) {
    ref<object> kept;
    MORTISE_TRY_LET(given, macro_datum(macro, arguments, index, kept));
    result<macro_argument> next = macro_argument_for(given);
    if (!next) return in_argument_of(macro, index, std::move(next).error());
    all.push_back(*std::move(next));
  }
  return all;
}

MORTISE_COLD result<ref<binding>> bind_wrapper(const binding& macro,
                                               const wrapper_request& request) {
  if (is_initialiser_macro(macro) && request.initialised == nullptr)
    return in_call_to(macro, fail(errc::type_mismatch, "it is an initialiser, and has no result"));
  result<loaded_wrapper> loaded =
      load_wrapper(library_access::from(macro.keeper), *macro.macro, request);
  if (!loaded) return in_call_to(macro, std::move(loaded).error());
  MORTISE_TRY_LET(address, library_access::find_code(loaded->provider, loaded->symbol));
  // Bound under the wrapper's name, since the macro's may be that of a function with known rules.
  MORTISE_TRY_LET(
      made, detail::bind(loaded->symbol, address, loaded->signature, macro.used, macro.keeper));
  made->name = macro.name;
  // An initialiser runs in the middle of a store.
  made->keeps_lock = macro.keeps_lock || request.initialised != nullptr;
  return std::move(made);
}

// Finds or makes the binding. `initialised` is null unless the macro is an initialiser.
result<ref<binding>> macro_variation(const binding& macro, const host_value& arguments,
                                     std::size_t count, const ctype* initialised) {
  std::uint64_t key = count;
  if (initialised != nullptr)
    key += variations::with_type(key_of(*initialised), initialised->size());
  for (std::size_t index = 0; index < count; ++index) {
    ref<object> kept;
    MORTISE_TRY_LET(given, macro_datum(macro, arguments, index, kept));
    const result<macro_argument> typed = macro_argument_for(given);
    if (!typed) return in_argument_of(macro, index, typed.error());
    // After key_of(), lookup_key() gives a static type its lasting key.
    if (const ctype* const own = given.kind == value_kind::pointer  ? given.pointer.type
                                 : given.kind == value_kind::data   ? &*given.data->type
                                 : given.kind == value_kind::buffer ? given.buffer.type
                                                                    : nullptr)
      key_of(*own);
    const std::uint64_t own_key = macro_key(datum_view<>{given});
    key = variations::with_type(key, own_key != 0 ? own_key : key_of(typed->parameter));
  }
  if (const binding* const known = macro.extras->find(key))
    return ref<binding>::share(const_cast<binding*>(known));
  MORTISE_TRY_LET(typed, macro_arguments_for(macro, arguments, count));
  MORTISE_TRY_LET(made, bind_wrapper(macro, {{}, typed, initialised}));
  remember(*macro.extras, key, made);
  return std::move(made);
}

struct macro_initialiser : deferred_initialiser {
  explicit macro_initialiser(const binding& of)
      : deferred_initialiser{table}, macro{ref<binding>::share(const_cast<binding*>(&of))} {
    make = &make_data_of;
  }

  MORTISE_COLD static result<ref<data_object>> make_data_of(const deferred_initialiser& initialiser,
                                                            const ctype& type) {
    const auto& self = static_cast<const macro_initialiser&>(initialiser);
    const builtin_host::context none{};
    MORTISE_TRY_LET(
        bound,
        macro_variation(*self.macro, host_adapter<builtin_host>::erase(none, self.arguments.data()),
                        self.arguments.size(), &type));
    MORTISE_TRY_LET(made, make_data(type));
    std::vector<value> given{static_cast<void*>(made->address)};
    given.insert(given.end(), self.arguments.begin(), self.arguments.end());
    MORTISE_TRY(function{bound}.call(given));
    std::vector<region*> owners;
    for (const value& each : self.arguments) {
      const datum inspected = each.inspect();
      region* const owner = inspected.is_string()                   ? inspected.string.owner
                            : inspected.kind == value_kind::pointer ? inspected.pointer.owner
                            : inspected.kind == value_kind::data    ? inspected.data->owner()
                                                                    : nullptr;
      if (owner != nullptr) owners.push_back(owner);
    }
    pin_written_pointers(*made, owners);
    return std::move(made);
  }

  static constexpr object_operations table{name, &delete_object<macro_initialiser>, nullptr,
                                           nullptr};
  ref<binding> macro;
  std::vector<value> arguments;
};

}  // namespace

MORTISE_COLD result<ref<binding>> bind_macro(std::string_view name, const ctype& type,
                                             backend wanted, ref<object> library) {
  MORTISE_TRY_LET(made, bind_signature(type, wanted));
  made->name = name;
  made->keeper = std::move(library);
  made->macro = data_of(type).rename->item;
  return std::move(made);
}

result<ref<binding>> bind_macro_for(const binding& macro, const host_value& arguments,
                                    std::size_t count) {
  return macro_variation(macro, arguments, count, nullptr);
}

MORTISE_COLD result<ref<binding>> bind_macro_for(const binding& macro,
                                                 std::span<const type_ref> types) {
  // As in a declaration, an array becomes a pointer.
  MORTISE_TRY_LET(adjusted, function_type(type_of<void>(), types));
  std::vector<macro_argument> typed;
  for (const ctype* const each : adjusted->parameters()) typed.push_back({*each});
  return bind_wrapper(macro, {{}, typed});
}

bool is_initialiser_macro(const binding& macro) noexcept {
  return macro.macro->kind == header_item::form::initialiser;
}

string_arguments::string_arguments(const host_value& arguments, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    // For a transient string, C gets a copy.
    if (const datum given = (arguments + index).inspect();
        given.is_string() && !given.string.is_transient) {
      strings_.push_back({index, const_cast<char*>(given.string.data),
                          std::string{given.string.view()},
                          ref<region>::share(given.string.owner)});
    }
  }
}

result<void> string_arguments::restore(const binding& macro) const {
  result<void> done;
  for (const saved& each : strings_) {
    if (std::memcmp(each.characters, each.before.c_str(), each.before.size() + 1) == 0) continue;
    std::memcpy(each.characters, each.before.c_str(), each.before.size() + 1);
    done = in_argument_of(
        macro, each.index,
        fail(errc::read_only, "the macro wrote to this string; pass writable memory"));
  }
  return done;
}

MORTISE_COLD result<value> defer_initialiser(const binding& macro, const host_value& arguments,
                                             std::size_t count) {
  MORTISE_TRY(macro_arguments_for(macro, arguments, count));
  const auto deferred = ref<macro_initialiser>::adopt(new macro_initialiser{macro});
  for (std::size_t index = 0; index < count; ++index) {
    MORTISE_TRY_LET(given, examine(arguments + index));
    deferred->arguments.push_back(value::of(given.inspected));
  }
  return value::of(datum::of_data(*make_placeless_data(deferred)));
}

}  // namespace MORTISE_NAMESPACE::detail
