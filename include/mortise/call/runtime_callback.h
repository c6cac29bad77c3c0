// Callbacks whose signature is known at run time, for any host. callback_handle.h describes their
// lifetime and what happens when they fail.
#pragma once

#include <span>
#include <utility>

#include <mortise/call/callback_handle.h>
#include <mortise/call/runtime_handlers.h>
#include <mortise/data/cdata.h>

namespace MORTISE_NAMESPACE {

// A callback whose signature, a function type or a pointer to one, is known at run time.
template <host Host>
class basic_runtime_callback : public detail::callback_handle {
 public:
  using context = typename Host::context;
  using value_type = typename Host::value;

  // `handler(void* result, void* const* arguments)` receives its parameters in the form that
  // call_raw() takes, and returns void or a result<void>. `fallback`, if given, points to an object
  // of the result's type.
  template <class Handler>
  static result<basic_runtime_callback> make_raw(const ctype& signature, Handler handler,
                                                 const void* fallback = nullptr) {
    using raw = detail::raw_handler<Handler>;
    return wrap(detail::make_callback(raw{std::move(handler)}, signature, fallback,
                                      {&detail::entry_for_registers<raw>}));
  }

  // `handler(std::span<const value>)` returns a value or a result<value>. A struct argument is a
  // copy. The callback stores `in`, and uses it to create the arguments. The handler may take the
  // context as a second parameter.
  template <class Handler>
  static result<basic_runtime_callback> make(const ctype& signature, Handler handler,
                                             const value_type* fallback = nullptr,
                                             context in = detail::no_context<Host>()) {
    return make(signature, std::move(handler), fallback, in, in);
  }
  // The same, where `in` only converts the fallback, and the callback stores `kept`.
  template <class Handler>
  static result<basic_runtime_callback> make(const ctype& signature, Handler handler,
                                             const value_type* fallback, context in, context kept) {
    const ctype& called = detail::function_in(signature);
    result<ref<detail::data_object>> stored = ref<detail::data_object>{};
    if (fallback != nullptr) stored = detail::make_data(called.element());
    if (!stored) return std::move(stored).error();
    if (fallback != nullptr) {
      auto done = detail::store_result(
          called.element(), detail::host_adapter<Host>::erase(in, fallback), (*stored)->address);
      if (!done) return std::move(done).error().prefixed("the fallback: ");
    }
    using adapted = detail::value_handler<Host, Handler>;
    return wrap(detail::make_callback(
        adapted{std::move(handler), called.parameters(), &called.element(), kept}, signature,
        *stored ? (*stored)->address : nullptr, {&detail::entry_for_registers<adapted>}));
  }

  // The callback pins `callee`, a host's value, and calls it through Host::call(context, callee,
  // span).
  static result<basic_runtime_callback> make_from_value(const ctype& signature,
                                                        const value_type& callee,
                                                        const value_type* fallback, context in)
    requires requires(std::span<const value_type> arguments) { Host::call(in, callee, arguments); }
  {
    result<ref<region>> pin = detail::host_adapter<Host>::erase(in, &callee).pin();
    if (!pin) return std::move(pin).error();
    const auto handler = [pinned = pin->get()](std::span<const value_type> arguments,
                                               context now) -> result<value_type> {
      const result<value_type> kept = detail::host_adapter<Host>::pinned_value(now, *pinned);
      return kept ? Host::call(now, *kept, arguments) : kept;
    };
    result<basic_runtime_callback> made = make(signature, handler, fallback, in);
    if (made) made->keep(*std::move(pin));
    return made;
  }

 private:
  using callback_handle::callback_handle;

  static result<basic_runtime_callback> wrap(result<ref<detail::callback_body>> body) {
    if (!body) return std::move(body).error();
    return basic_runtime_callback{*std::move(body)};
  }
};

using runtime_callback = basic_runtime_callback<builtin_host>;

}  // namespace MORTISE_NAMESPACE
