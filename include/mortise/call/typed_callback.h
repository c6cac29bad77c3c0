// Callbacks whose signature is known at compile time. callback_handle.h describes their lifetime
// and what happens when they fail.
#pragma once

#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include <mortise/call/callback_handle.h>

namespace MORTISE_NAMESPACE {
namespace detail {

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

  MORTISE_ALWAYS_INLINE result<void> call(void* to, const Parameters&... arguments) {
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

  // The padding parameters push `slot` into the last integer register, where the trampoline puts
  // it.
  template <class... Padding>
  static Result enter(Parameters... arguments, Padding... /*unused*/, const callback_slot* slot) {
    const auto run = [&](body_with<typed_handler>& body, stored& returned) MORTISE_ALWAYS_INLINE {
      return body.handler.call(&returned, arguments...);
    };
    return static_cast<Result>(enter_callback_inline<typed_handler, stored, false>(
        *slot, run, [&](const void* caller) { return enter_slowly(arguments..., *slot, caller); }));
  }
  MORTISE_NOINLINE static stored enter_slowly(Parameters... arguments, const callback_slot& slot,
                                              const void* caller) {
    void* const addresses[] = {static_cast<void*>(&arguments)..., nullptr};
    stored returned{};
    run_callback(slot, &returned, addresses, caller);
    return returned;
  }

  // Returns null unless the signature has only scalars, and leaves an integer register for the
  // slot.
  static void* inline_entry_address() noexcept {
    constexpr std::size_t words = (std::size_t{0} + ... + (is_word<Parameters> || is_positional));
    constexpr bool is_plain =
        ((is_word<Parameters> || std::is_floating_point_v<Parameters>) && ...) &&
        (is_word<stored> || std::is_floating_point_v<stored>) &&
        (!is_positional || sizeof(stored) <= 8);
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
                         {.typed = handler::inline_entry_address()});
  }
};

}  // namespace detail

// A callback made from any callable that takes the signature's parameters, and returns its result
// type or a result<> of that type.
template <class Signature>
class callback
    : public detail::typed_callback<detail::signature<std::remove_pointer_t<Signature>>> {
  using base = detail::typed_callback<detail::signature<std::remove_pointer_t<Signature>>>;

 public:
  // Where make() would return an error, this constructor fails as result::value() does.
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

}  // namespace MORTISE_NAMESPACE
