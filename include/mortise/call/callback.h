// C function pointers that call back into the program.
//
// Copies share one callback, which is released with the last of them and of any pins on it. That is
// safe while it runs, on any thread. C may call it from any thread; it first enters the attachment
// that was current when it was made, if there was one.
//
// When it fails, throws or has been released, C gets the fallback. The error is returned by the
// enclosing checked call, or else goes to the hook of set_callback_error_hook().
#pragma once

#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include <mortise/call/callback_slot.h>
#include <mortise/call/runtime_handlers.h>
#include <mortise/data/cdata.h>

namespace mortise {
namespace detail {

// What typed and run-time callbacks share.
class callback_handle {
 public:
  const ctype& type() const noexcept { return body_->pointer_type->element(); }
  void* address() const noexcept { return body_->address; }

  // As a pointer that keeps the callback alive, for arguments and fields.
  datum inspect() const noexcept {
    return datum::of_pointer(*body_->pointer_type, address(), body_.get());
  }
  operator value() const { return value::of(inspect()); }

  // For a handler that C does not expect back, such as libpng's for errors. From now on a failure
  // does not return the fallback: it unwinds through C, and the enclosing checked call fails.
  void leave_c_on_failure() const noexcept { detail::leave_c_on_failure(*body_); }

 protected:
  explicit callback_handle(ref<callback_body> body) noexcept : body_{std::move(body)} {}

 private:
  ref<callback_body> body_;
};

template <class T>
inline constexpr bool is_word =
    std::is_pointer_v<T> || ((std::is_integral_v<T> || std::is_enum_v<T>) && sizeof(T) <= 8);

template <class T>
inline constexpr bool is_result = false;
template <class T>
inline constexpr bool is_result<result<T>> = true;

template <class Callable, class Result, class... Parameters>
struct typed_handler {
  using stored = std::conditional_t<std::is_void_v<Result>, char, Result>;

  [[gnu::always_inline]] result<void> call(void* to, const Parameters&... arguments) {
    using returned = decltype(callable(arguments...));
    if constexpr (std::is_void_v<Result> && std::is_same_v<returned, result<void>>) {
      return callable(arguments...);
    } else if constexpr (std::is_void_v<Result>) {
      callable(arguments...);
    } else if constexpr (is_result<returned>) {
      returned outcome = callable(arguments...);
      if (!outcome) return std::move(outcome).error();
      put(to, *outcome);
    } else {
      put(to, callable(arguments...));
    }
    return {};
  }
  template <class Returned>
  static void put(void* to, const Returned& returned) {
    static_assert(
        requires { stored{returned}; } || std::is_same_v<Returned, stored>,
        "mortise: the callable's result could be narrowed; return the callback's own type");
    const stored converted = returned;
    std::memcpy(to, &converted, type_of<Result>().size());
  }

  result<void> operator()(void* to, [[maybe_unused]] void* const* arguments) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return call(to, *static_cast<const Parameters*>(arguments[Index])...);
    }(std::index_sequence_for<Parameters...>{});
  }

  // The padding brings the slot to the last integer register, where the trampoline leaves it.
  template <class... Padding>
  static Result enter(Parameters... arguments, Padding... /*unused*/, const callback_slot* slot) {
    const auto run =
        [&](body_with<typed_handler>& body, stored& returned)
            __attribute__((always_inline)) { return body.handler.call(&returned, arguments...); };
    return static_cast<Result>(enter_quickly<typed_handler, stored, false>(
        *slot, run, [&](const void* caller) { return enter_slowly(arguments..., *slot, caller); }));
  }
  [[gnu::noinline]] static stored enter_slowly(Parameters... arguments, const callback_slot& slot,
                                               const void* caller) {
    void* const addresses[] = {static_cast<void*>(&arguments)..., nullptr};
    stored returned{};
    run_callback(slot, &returned, addresses, caller);
    return returned;
  }

  // Null unless the signature is of scalars that leave a register free.
  static void* quick_entry() noexcept {
    constexpr std::size_t words = (std::size_t{0} + ... + is_word<Parameters>);
    constexpr bool is_plain =
        ((is_word<Parameters> || std::is_floating_point_v<Parameters>) && ...) &&
        (is_word<stored> || std::is_floating_point_v<stored>);
    if constexpr (has_classifier && is_plain && words <= entry_integers) {
      return []<std::size_t... Index>(std::index_sequence<Index...>) {
        return reinterpret_cast<void*>(&enter<decltype(Index)...>);
      }(std::make_index_sequence<entry_integers - words>{});
    } else {
      return nullptr;
    }
  }

  Callable callable;
};

template <class Parts>
class typed_callback {
  static_assert(never<Parts>, "mortise: a callback cannot be variadic");
};

template <class Result, class... Parameters>
class typed_callback<signature_parts<false, Result, Parameters...>> : public callback_handle {
  using stored = std::conditional_t<std::is_void_v<Result>, char, Result>;

 public:
  using pointer = Result (*)(Parameters...);

  pointer get() const noexcept { return reinterpret_cast<pointer>(address()); }

 protected:
  using callback_handle::callback_handle;
  using fallback_type = stored;

  template <class Callable>
  static result<ref<callback_body>> make_body(Callable callable, const stored& fallback) {
    using handler = typed_handler<Callable, Result, Parameters...>;
    return make_callback(handler{std::move(callable)}, type_of<Result(Parameters...)>(), &fallback,
                         {.typed = handler::quick_entry()});
  }
};

}  // namespace detail

// From any callable that takes the parameters, and returns the result or a result<> of it.
template <class Signature>
class callback
    : public detail::typed_callback<detail::signature<std::remove_pointer_t<Signature>>> {
  using base = detail::typed_callback<detail::signature<std::remove_pointer_t<Signature>>>;

 public:
  // Where make() would fail, this does as result::value() does.
  template <class Callable>
    requires(!std::is_base_of_v<detail::callback_handle, Callable>)
  explicit callback(Callable callable, const typename base::fallback_type& fallback = {})
      : base{base::make_body(std::move(callable), fallback).value()} {}

  template <class Callable>
  static result<callback> make(Callable callable,
                               const typename base::fallback_type& fallback = {}) {
    result<ref<detail::callback_body>> body = base::make_body(std::move(callable), fallback);
    if (!body) return std::move(body).error();
    return callback{std::in_place, *std::move(body)};
  }

 private:
  callback(std::in_place_t /*tag*/, ref<detail::callback_body> body) noexcept
      : base{std::move(body)} {}
};

// A callback whose signature, a function type or a pointer to one, is known at run time.
template <host Host>
class basic_runtime_callback : public detail::callback_handle {
 public:
  using context = typename Host::context;
  using value_type = typename Host::value;

  // `handler(void* result, void* const* arguments)` is the reverse of call_raw(), and returns void
  // or a result<void>. `fallback`, if given, points to an object of the result's type.
  template <class Handler>
  static result<basic_runtime_callback> make_raw(const ctype& signature, Handler handler,
                                                 const void* fallback = nullptr) {
    using raw = detail::raw_handler<Handler>;
    return wrap(detail::make_callback(raw{std::move(handler)}, signature, fallback,
                                      {&detail::entry_for_registers<raw>}));
  }

  // `handler(std::span<const value>)` returns a value or a result<> of one. A struct argument is a
  // copy. `in` is kept, for making the arguments.
  template <class Handler>
  static result<basic_runtime_callback> make(const ctype& signature, Handler handler,
                                             const value_type* fallback = nullptr,
                                             context in = detail::no_context<Host>()) {
    const ctype& function = detail::function_in(signature);
    result<ref<detail::data_object>> stored = ref<detail::data_object>{};
    if (fallback != nullptr) stored = detail::make_data(function.element());
    if (!stored) return std::move(stored).error();
    if (fallback != nullptr) {
      auto done = detail::store_result(
          function.element(), detail::host_adapter<Host>::erase(in, fallback), (*stored)->address);
      if (!done) return std::move(done).error().prefixed("the fallback: ");
    }
    using adapted = detail::value_handler<Host, Handler>;
    return wrap(detail::make_callback(
        adapted{std::move(handler), function.parameters(), &function.element(), in}, signature,
        *stored ? (*stored)->address : nullptr, {&detail::entry_for_registers<adapted>}));
  }

  // Calls one of the host's own values, which it pins, through Host::call(context, callee, span).
  static result<basic_runtime_callback> make_from_value(const ctype& signature,
                                                        const value_type& callee,
                                                        const value_type* fallback, context in)
    requires requires(std::span<const value_type> arguments) { Host::call(in, callee, arguments); }
  {
    result<ref<region>> pin = detail::host_adapter<Host>::erase(in, &callee).pin();
    if (!pin) return std::move(pin).error();
    const auto handler = [pinned = pin->get(),
                          in](std::span<const value_type> arguments) -> result<value_type> {
      const result<value_type> function = detail::host_adapter<Host>::pinned_value(in, *pinned);
      return function ? Host::call(in, *function, arguments) : function;
    };
    result<basic_runtime_callback> made = make(signature, handler, fallback, in);
    if (made)
      static_cast<detail::callback_body*>(made->inspect().pointer.owner)->pinned = *std::move(pin);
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

}  // namespace mortise
