// The host's values that an FFI keeps on C's behalf: the functions of callbacks and finalisers, and
// the targets of handles. basic_ffi.h is the interface.
#pragma once

#include <cerrno>
#include <span>
#include <utility>
#include <vector>

#include <mortise/call/runtime_callback.h>
#include <mortise/ffi/c_values.h>

namespace MORTISE_NAMESPACE::detail {

// What one FFI keeps. Its finalisers and handles can outlive the FFI, and die on any thread, so it
// is reference-counted and has a mutex.
struct kept_values;
ref<object> make_kept_values();

// A callback's function, which the callback keeps where a cycle collector can see it.
struct callback_target : region {
  explicit callback_target(ref<region> pinned) noexcept;

  ref<region> callee;
  bool is_replaceable = false;
};

// `int (*)()` says nothing of its parameters, so its callback takes none.
result<type_ref> callback_signature(const ctype& type);

// The address of the kept callback for the same function and type, which is then shared; or null.
void* share_kept_callback(object& kept, const void* identity, const ctype& pointer_type);
void keep_callback(object& kept, value pointer, const void* identity, const ctype& pointer_type);
// Fails unless the pointer is to a kept callback that is not shared. The callback no longer answers
// for its identity.
result<callback_body&> claim_kept_callback(object& kept, const datum& pointer);
void free_kept_callback(object& kept, const void* address);
void free_kept_callbacks(object& kept);

struct finaliser_call {
  ref<region> function;
  value argument;
};

struct finaliser : deleter {
  finaliser(const object_operations& table, object& all, finaliser_call due);
  ~finaliser();
  static void visit(const object& holder, object_visitor each, void* state);

  // Runs inside the attachment that was current when the finaliser was made.
  void (*call)(const finaliser& self, const finaliser_call& due) = nullptr;
  finaliser_call pending;  // Empty once it has run, or has been cancelled.
  ref<object> kept;
  attachment* vm = nullptr;
  finaliser* older = nullptr;
  finaliser* newer = nullptr;
};

// Returns the finaliser's argument, with the finaliser as its guard.
result<value> guard_with(ref<finaliser> guard);
// Returns the value that was guarded.
result<value> cancel_finaliser(const datum& guarded);
// The function is null if there are no more.
finaliser_call take_newest_finaliser(object& kept);

value new_handle(object& kept, ref<region> pinned);
result<ref<region>> handle_target(object& kept, const datum& pointer);

extern const payload_operations pin_payload;

template <host Host>
MORTISE_ALWAYS_INLINE inline result<typename Host::value> call_pinned(
    const region& pinned, bool may_be_released, std::span<const typename Host::value> arguments,
    typename Host::context in) {
  if constexpr (has_builtin_values<Host>) {
    // A copy of the callee would cost a reference, which a longjmp would leak.
    if (usually(!may_be_released))
      return Host::call(in, *host_adapter<Host>::pin_in(pinned), arguments);
  }
  const result<typename Host::value> callee = host_adapter<Host>::pinned_value(in, pinned);
  return callee ? Host::call(in, *callee, arguments) : callee;
}

template <host Host>
struct callback_handler {
  using value_type = typename Host::value;

  // While the function runs, saved_errno() and saved_last_error() are C's own.
  MORTISE_ALWAYS_INLINE result<value_type> operator()(std::span<const value_type> arguments,
                                                      typename Host::context in) const {
    int& number = errno;
    const error_numbers outer =
        std::exchange(this_thread().saved, {number, last_error_code::current()});
    result<value_type> returned =
        has_character_strings<Host> && rarely(!character_parameters.empty())
            ? call_with_strings(arguments, in)
            : call_pinned<Host>(*target->callee, target->is_replaceable, arguments, in);
    const error_numbers for_c = std::exchange(this_thread().saved, outer);
    number = for_c.errno_number;
    for_c.last_error.make_current();
    return returned;
  }

  MORTISE_NOINLINE result<value_type> call_with_strings(std::span<const value_type> arguments,
                                                        typename Host::context in) const {
    const jump_safe<std::vector<value_type>> adapted;
    for (const value_type& each : arguments) {
      result<value_type> next =
          c_values<Host>::from_c(*character_parameters[adapted->size()], each, in);
      if (!next) return next;
      adapted->push_back(*std::move(next));
    }
    return call_pinned<Host>(*target->callee, target->is_replaceable, *adapted, in);
  }

  const callback_target* target;
  std::span<const ctype* const> character_parameters;  // all of them, if any is a character
};

// A finaliser has no caller to fail, and must not disturb the errno of the code that set it off.
template <host Host>
void run_finaliser(const finaliser_call& due, typename Host::context stored) {
  const immediate_destruction at_once;
  const error_numbers before = this_thread().saved;
  const result<void> done = without_exceptions([&] {
    return around_callback<Host>(stored, [&](typename Host::context in) -> result<void> {
      [[maybe_unused]] const auto scope = callback_scope<Host>(in);
      const result<typename Host::value> argument = Host::make(in, due.argument.inspect());
      if (!argument) return argument.error();
      const auto returned = call_pinned<Host>(*due.function, false, {&*argument, 1}, in);
      return returned ? result<void>{} : returned.error();
    });
  });
  if (!done) {
    if constexpr (requires { Host::finaliser_failed(stored, done.error()); }) {
      Host::finaliser_failed(stored, done.error());
    } else {
      report_to_error_hook(error{done.error()}.prefixed("in a finaliser: "));
    }
  }
  this_thread().saved = before;
}

template <host Host>
struct host_finaliser : finaliser {
  host_finaliser(object& all, finaliser_call due, typename Host::context stored)
      : finaliser{table, all, std::move(due)}, in{stored} {
    call = [](const finaliser& self, const finaliser_call& taken) {
      run_finaliser<Host>(taken, static_cast<const host_finaliser&>(self).in);
    };
  }

  static constexpr object_operations table{"finaliser", &delete_object<host_finaliser>, &visit,
                                           nullptr};
  typename Host::context in;
};

}  // namespace MORTISE_NAMESPACE::detail
