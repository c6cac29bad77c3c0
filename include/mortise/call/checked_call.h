// The outer part of a checked call: runs a thunk (thunks.h), and turns C's result into a host's
// value. Start at call_checked(), which usually continues in call_for_scalar().
//
// A thunk tail-calls C, so C returns directly to the code here, which is inlined into the caller.
// Numbers and plain pointers are converted inline; any other result costs one more function call.
#pragma once

#include <cstddef>
#include <span>

#include <mortise/call/macro_call.h>
#include <mortise/call/thunks.h>
#include <mortise/data/host_objects.h>
#include <mortise/data/slot.h>
#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE::detail {

// The region that a pointer into `kept` must keep alive, or null. `kept` is a region that the call
// has borrowed or holds.
inline region* owner_to_keep_alive(region& kept) noexcept {
  if (!kept.is_cdata) return &kept;
  auto& data = static_cast<data_object&>(kept);
  return data.is_adopted ? &data : data.owner();
}

// Pins a host's string if `address` points into it. If the string has to be copied, `address` is
// moved to the same position in the copy.
result<ref<region>> pin_string_containing(const host_value& string, void*& address);
// Releases the object that was allocated for a result, when a longjmp abandons the call.
void drop_result(void* unused) noexcept;
// Pins each argument that a returned struct points into.
void pin_arguments(data_object& returned);
// Copies a result over `destination`. The copy has the result's pins, and keeps any of the
// destination's old pins that it still points into.
result<void> replace_with_result(data_object& destination, data_object& returned);
// Fails unless the function returns a struct or union that can be stored in data of `type`.
result<void> check_destination(const binding& function, const ctype& type, std::size_t size,
                               bool is_read_only);

// A value_maker whose error names the function, if the host cannot represent the result.
template <host Host>
struct result_maker {
  MORTISE_ALWAYS_INLINE result<typename Host::value> operator()(const auto& returned) const {
    if constexpr (has_builtin_values<Host>) {
      return value_maker<Host>{in}(returned);
    } else {
      result<typename Host::value> made = value_maker<Host>{in}(returned);
      if (rarely(!made)) made = in_result_of(function, std::move(made).error());
      return made;
    }
  }

  const binding& function;
  typename Host::context in;
};

template <host Host>
result<ref<region>> pin_string_argument_containing(void*& address,
                                                   std::span<const typename Host::value> arguments,
                                                   typename Host::context in) {
  for (const typename Host::value& each : arguments) {
    if (!view_of<Host>(in, each).is_unowned_string()) continue;
    result<ref<region>> pin = pin_string_containing(host_adapter<Host>::erase(in, &each), address);
    if (!pin || *pin) return pin;
  }
  return ref<region>{};
}

// Ends a call that returned `address`. A pointer into one of the arguments must keep that argument
// alive, so this returns the argument's owner, or null if there is no such argument.
MORTISE_ALWAYS_INLINE inline result<ref<region>> end_with_owner(const call_record& call,
                                                                const void* address) {
  thread_block& thread = this_thread();
  ref<region> owner;
  if (address != nullptr && call.function->layout->may_return_argument) {
    any_kept_by_call(thread, [&](region& kept) {
      region* const candidate = owner_to_keep_alive(kept);
      if (candidate != nullptr && candidate->holds(address)) owner = share_borrowed(*candidate);
      return static_cast<bool>(owner);
    });
  }
  if (result<void> done = call.end(thread); rarely(!done)) return std::move(done).error();
  return owner;
}

template <host Host>
MORTISE_ALWAYS_INLINE inline packed_result<Host> make_pointer(const binding& function,
                                                              void* address,
                                                              result<ref<region>> owner,
                                                              typename Host::context in) {
  if (rarely(!owner)) return pack<Host>(std::move(owner).error());
  const result_maker<Host> make{function, in};
  if (!*owner) return pack<Host>(make(datum::pointer_data{function.returns, address, nullptr}));
  if constexpr (has_builtin_values<Host>) {
    return owned_pointer_words(*function.returns, address, *std::move(owner));
  } else {
    return make(datum::of_pointer(*function.returns, address, owner->get()));
  }
}

template <host Host>
MORTISE_NOINLINE packed_result<Host> finish_pointer(const call_record& call, void* address,
                                                    typename Host::context in) {
  return make_pointer<Host>(*call.function, address, end_with_owner(call, address), in);
}

// Ends a call that could not end inline, and returns the call's error or else its number or void.
template <host Host>
MORTISE_NOINLINE packed_result<Host> finish_number(const call_record& call, std::uint64_t word,
                                                   typename Host::context in) {
  if (result<void> done = call.end(this_thread()); !done)
    return pack<Host>(std::move(done).error());
  const binding& function = *call.function;
  return pack<Host>(
      from_word(function.layout->result.format, word, result_maker<Host>{function, in}));
}

// Runs the thunk, which converts the arguments and calls C. If the thunk refuses the call, C does
// not run, the registers are zero, and call.end() returns the error. `thunk` is a checked_thunk, or
// a function object that the compiler can inline.
template <class Thunk, class Value, class Context>
MORTISE_ALWAYS_INLINE inline result_registers enter_c(call_record& call, Thunk thunk,
                                                      std::span<const Value> arguments,
                                                      thread_block& thread, Context in) {
  const binding& function = *call.function;
  return call.catching(&function, [&]() MORTISE_DETAIL_ANY_TARGET MORTISE_ALWAYS_INLINE {
    return thunk(call, *function.layout, arguments.data(), arguments.size(), thread, in);
  });
}

// Makes the call and, if it succeeded, passes the result's registers to `store`.
template <host Host, class Store>
MORTISE_DETAIL_ANY_TARGET MORTISE_ALWAYS_INLINE inline result<void> call_and_store(
    call_record& call, checked_thunk<Host> thunk, std::span<const typename Host::value> arguments,
    typename Host::context in, Store store) {
  thread_block& thread = this_thread();
  const result_registers returned = enter_c(call, thunk, arguments, thread, in);
  const bool has_ended = call.return_from_c(thread);
  if (usually(!current_call_has_failed(thread))) store(returned);
  return has_ended ? result<void>{} : call.end(thread);
}

// Writes the result, unless C has written it to `call.result_address` already.
MORTISE_ALWAYS_INLINE inline void store_result(const call_record& call, result_registers returned,
                                               void* to) noexcept {
  const call_layout& layout = *call.function->layout;
  if (layout.result_word_size == 0) return store_result_steps(layout, call.frame.registers, to);
  write_word(to, layout.result_word_size, returned.word(layout.returns_real));
}

// For a result that is a struct, a union, a vector, or a number that does not fit in a word.
template <host Host>
MORTISE_NOINLINE MORTISE_FLATTEN packed_result<Host> call_for_object(
    const binding& function, void* address, checked_thunk<Host> thunk,
    std::span<const typename Host::value> arguments, typename Host::context in) {
  const ctype& returns = function.returns->canonical();
  if constexpr (embeds_data<Host>) {
    if (!function.layout->may_return_argument && fits_in_host<Host>(returns, returns.size())) {
      alignas(16) unsigned char bytes[Host::largest_embedded];
      call_record call{function, address};
      call.result_address = bytes;
      call.result_has_pins = false;
      std::memset(bytes, 0, returns.size());  // Padding must not show what the stack held.
      result<void> done =
          call_and_store<Host>(call, thunk, arguments, in,
                               [&](result_registers words) { store_result(call, words, bytes); });
      return done ? copy_into_host<Host>(in, returns, bytes) : std::move(done).error();
    }
  }
  result<ref<data_object>> made = make_data(returns);
  if (!made) [[unlikely]]
    return pack<Host>(in_result_of(function, std::move(made).error()));
  data_object& data = **made;
  call_record call{function, address};
  call.result_address = data.address;
  call.result_has_pins = true;
  const jump_guard guard{&drop_result, static_cast<object*>(&data), call.id()};
  result<void> done = call_and_store<Host>(call, thunk, arguments, in, [&](result_registers words) {
    store_result(call, words, data.address);
    if (rarely(function.layout->may_return_argument)) pin_arguments(data);
  });
  if (!done) [[unlikely]]
    return pack<Host>(std::move(done).error());
  if (returns.is_arithmetic()) [[unlikely]]
    return pack<Host>(result_maker<Host>{function, in}(load_number(returns, data.address)));
  if constexpr (has_builtin_values<Host>) {
    return {tag::data, reinterpret_cast<std::uintptr_t>(static_cast<object*>(made->leak()))};
  } else {
    if constexpr (embeds_data<Host>) {
      if (data.pins == nullptr && fits_in_host<Host>(returns, data.size))
        return copy_into_host<Host>(in, returns, data.address);
    }
    if constexpr (requires { Host::adopt(in, value{}); }) {
      return Host::adopt(in,
                         value_access::adopt({tag::data, reinterpret_cast<std::uintptr_t>(
                                                             static_cast<object*>(made->leak()))}));
    }
    return result_maker<Host>{function, in}(datum::of_data(data));
  }
}

// For a pointer result that may point into a string among the arguments.
template <host Host>
MORTISE_NOINLINE MORTISE_DETAIL_ANY_TARGET packed_result<Host> call_for_pointer_into_string(
    const binding& function, void* address, checked_thunk<Host> thunk,
    std::span<const typename Host::value> arguments, typename Host::context in) {
  // Checked before the call, since a callback may move or free the arguments that have owners.
  bool has_unowned_string = false;
  for (const typename Host::value& each : arguments)
    has_unowned_string |= view_of<Host>(in, each).is_unowned_string();
  thread_block& thread = this_thread();
  call_record call{function, address};
  auto* pointer = reinterpret_cast<void*>(enter_c(call, thunk, arguments, thread, in).integer);
  result<ref<region>> owner =
      call.return_from_c(thread) ? ref<region>{} : end_with_owner(call, pointer);
  if (has_unowned_string && pointer != nullptr && owner && !*owner) {
    owner = pin_string_argument_containing<Host>(pointer, arguments, in);
    if (!owner) owner = in_result_of(function, std::move(owner).error());
  }
  return make_pointer<Host>(function, pointer, std::move(owner), in);
}

// Makes a call whose result is void, or a number or pointer of one word. `returns` is the layout's
// format for the result, or a compile-time constant equal to that format.
template <host Host, class Thunk>
MORTISE_DETAIL_ANY_TARGET MORTISE_ALWAYS_INLINE inline result<typename Host::value> call_for_scalar(
    const binding& function, void* address, Thunk thunk, const word_format& returns,
    std::span<const typename Host::value> arguments, typename Host::context in) {
  thread_block& thread = this_thread();
  call_record call{function, address};
  const result_registers returned = enter_c(call, thunk, arguments, thread, in);
  void* const pointer = reinterpret_cast<void*>(returned.integer);
  if (!call.return_from_c(thread)) {
    // Loans end inline. An error, a hold, or a pointer that may need an owner takes more work.
    const bool is_pointer = returns.kind == word_kind::pointer;
    if (!can_end_inline(thread, call.id()) ||
        (is_pointer && function.layout->may_return_argument &&
         thread.loans->count.load(std::memory_order_relaxed) != 0)) {
      return unpack<Host>(is_pointer
                              ? finish_pointer<Host>(call, pointer, in)
                              : finish_number<Host>(call, returned.word(returns.is_real()), in));
    }
    end_inline(thread);
  }
  // The commonest results come first, each with its format as a constant.
  const result_maker<Host> make{function, in};
  if (usually(returns.kind == word_kind::int32))
    return from_word(format_for<int>, returned.integer, make);
  if (returns.kind == word_kind::float64)
    return from_word(format_for<double>, returned.word(true), make);
  if (returns.kind == word_kind::pointer)
    return make(datum::pointer_data{function.returns, pointer, nullptr});
  return from_word(returns, returned.word(returns.is_real()), make);
}

template <host Host>
MORTISE_NOINLINE MORTISE_FLATTEN packed_result<Host> call_macro(
    const binding& macro, void* /*address*/, checked_thunk<Host> /*thunk*/,
    std::span<const typename Host::value> arguments, typename Host::context in);

// The entry of a checked call. Chooses a path by the kind of result.
template <host Host>
MORTISE_DETAIL_ANY_TARGET MORTISE_ALWAYS_INLINE inline result<typename Host::value> call_checked(
    const binding& function, void* address, checked_thunk<Host> thunk,
    std::span<const typename Host::value> arguments, typename Host::context in) {
  const call_layout& layout = *function.layout;
  if (!layout.has_plain_result) [[unlikely]] {
    // A macro's type is that of a variadic function that returns a pointer.
    const auto call = !layout.may_return_string   ? &call_for_object<Host>
                      : function.macro == nullptr ? &call_for_pointer_into_string<Host>
                                                  : &call_macro<Host>;
    return unpack<Host>(call(function, address, thunk, arguments, in));
  }
  return call_for_scalar<Host>(function, address, thunk, layout.result.format, arguments, in);
}

template <host Host>
MORTISE_NOINLINE packed_result<Host> call_wrapper_guarding_strings(
    const binding& wrapper, std::span<const typename Host::value> arguments,
    typename Host::context in) {
  const jump_safe<string_arguments> strings{host_adapter<Host>::erase(in, arguments.data()),
                                            arguments.size()};
  result<typename Host::value> returned =
      call_checked<Host>(wrapper, wrapper.address, thunk_for<Host>(*wrapper.layout), arguments, in);
  result<void> unchanged = strings->restore(wrapper);
  return pack<Host>(unchanged ? std::move(returned) : std::move(unchanged).error());
}

// For argument types that the macro has not had before, and for an initialiser.
template <host Host>
MORTISE_SLOW_PATH packed_result<Host> bind_and_call_macro(
    const binding& macro, std::span<const typename Host::value> arguments,
    typename Host::context in) {
  const host_value first = host_adapter<Host>::erase(in, arguments.data());
  if (is_initialiser_macro(macro)) {
    const jump_safe<result<value>> made{defer_initialiser(macro, first, arguments.size())};
    return pack<Host>(*made ? Host::make(in, (*made)->inspect()) : made->error());
  }
  const jump_safe<result<ref<binding>>> bound{bind_macro_for(macro, first, arguments.size())};
  if (!*bound) return pack<Host>(bound->error());
  return call_wrapper_guarding_strings<Host>(***bound, arguments, in);
}

template <host Host>
packed_result<Host> call_macro(const binding& macro, void* /*address*/,
                               checked_thunk<Host> /*thunk*/,
                               std::span<const typename Host::value> arguments,
                               typename Host::context in) {
  std::uint64_t key = arguments.size();
  bool has_string = false;
  for (const typename Host::value& each : arguments) {
    const std::uint64_t own = macro_key(view_of<Host>(in, each));
    has_string |= own == string_macro_key;
    key = variations::with_type(key, own);
  }
  const binding* const known = macro.extras->find(key);
  if (rarely(known == nullptr)) return bind_and_call_macro<Host>(macro, arguments, in);
  if (has_string) return call_wrapper_guarding_strings<Host>(*known, arguments, in);
  return pack<Host>(
      call_checked<Host>(*known, known->address, thunk_for<Host>(*known->layout), arguments, in));
}

MORTISE_ALWAYS_INLINE inline bool is_known_destination(const binding& function, const ctype& type,
                                                       bool is_read_only) noexcept {
  return !is_read_only &&
         is_known(match_of(function.layout->result.key, type, given_as::data, false)) &&
         function.layout->result.format.kind == word_kind::record;
}

// C builds a large result in a temporary, since an argument may point to `object`.
template <host Host, class Object>
MORTISE_ALWAYS_INLINE inline result<void> call_into_object(
    const binding& function, checked_thunk<Host> thunk, Object& object,
    std::span<const typename Host::value> arguments, typename Host::context in) {
  if (!is_known_destination(function, type_of<Object>(), false)) [[unlikely]] {
    if (auto valid = check_destination(function, type_of<Object>(), sizeof object, false); !valid)
      return valid;
  }
  alignas(Object) unsigned char temporary[sizeof object];
  call_record call{function, function.address};
  call.result_address = temporary;
  call.result_has_pins = false;
  return call_and_store<Host>(call, thunk, arguments, in, [&](result_registers returned) {
    void* to = &object;
    // Without this barrier, GCC warns about the stores that only a larger result would need.
    asm("" : "+r"(to));
    if (!call.function->layout->returns_in_memory) return store_result(call, returned, to);
    std::memcpy(to, temporary, sizeof object);
  });
}

template <host Host>
result<void> call_into_data(const binding& function, checked_thunk<Host> thunk, data_object& data,
                            std::span<const typename Host::value> arguments,
                            typename Host::context in) {
  const std::size_t size = function.returns->size();
  if (!is_known_destination(function, *data.type, data.is_read_only) || data.size < size)
      [[unlikely]] {
    if (auto valid = check_destination(function, *data.type, data.size, data.is_read_only); !valid)
      return valid;
  }
  const call_layout& layout = *function.layout;
  ref<data_object> temporary;
  if (layout.returns_in_memory || layout.may_return_argument || whole(data).root->pins != nullptr) {
    result<ref<data_object>> made = make_data(function.returns->canonical());
    if (!made) return in_result_of(function, std::move(made).error());
    temporary = *std::move(made);
  }
  const auto kept = ref<data_object>::share(&data);  // A callback may drop the caller's handle.
  call_record call{function, function.address};
  const jump_guard guards[] = {{&drop_after_call, static_cast<object*>(&data), call.id()},
                               {&drop_result, static_cast<object*>(temporary.get()), call.id()}};
  call.result_address = temporary ? temporary->address : nullptr;
  call.result_has_pins = true;
  result<void> done = call_and_store<Host>(call, thunk, arguments, in, [&](result_registers words) {
    store_result(call, words, temporary ? temporary->address : data.address);
    if (layout.may_return_argument) pin_arguments(*temporary);
  });
  return done && temporary ? replace_with_result(data, *temporary) : std::move(done);
}

}  // namespace MORTISE_NAMESPACE::detail
