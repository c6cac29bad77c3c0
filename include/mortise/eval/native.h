// C++ callables as functions that bytecode can call, in any interpreter.
#pragma once

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mortise/base/thread.h>
#include <mortise/base/without_exceptions.h>
#include <mortise/eval/runtime.h>
#include <mortise/value/builtin_host.h>

namespace MORTISE_NAMESPACE::eval {

struct MORTISE_DETAIL_ANY_SUBCLASS native_function : object {
  explicit native_function(std::string called) : object{type}, name{std::move(called)} {}
  virtual ~native_function() = default;

  // Must not throw. The caller passes the result through runtime::admit().
  virtual result<value> call(runtime& in, const call_arguments& arguments) = 0;
  // The pointer that represents this function in C, or None.
  virtual value as_pointer() const { return {}; }

  static const object_operations type;
  const std::string name;

  // An optional fast path, used when no argument is reference-counted or passed by keyword. The
  // thunk returns the words of a result<value>.
  mortise::detail::value_words (*thunk)(const native_function& self, const value* arguments,
                                        std::size_t count) = nullptr;

 protected:
  result<void> require_positional(const call_arguments& arguments, std::size_t wanted) const;
  error about_argument(std::size_t index, error failure) const;
};

// What native_function::thunk returns.
MORTISE_ALWAYS_INLINE inline mortise::detail::value_words thunk_result(result<value> returned) {
  return mortise::detail::pack<builtin_host>(std::move(returned));
}

namespace detail {

template <class Result, class... Parameters>
std::tuple<std::decay_t<Parameters>...> parameters_of(Result (*)(Parameters...));
template <class Result, class Class, class... Parameters>
std::tuple<std::decay_t<Parameters>...> parameters_of(Result (Class::*)(Parameters...) const);
template <class Result, class Class, class... Parameters>
std::tuple<std::decay_t<Parameters>...> parameters_of(Result (Class::*)(Parameters...));
template <class Callable>
auto parameters_of(Callable) -> decltype(parameters_of(&Callable::operator()));

template <class Returned>
result<value> as_result(Returned returned) {
  if constexpr (std::is_same_v<Returned, result<void>>) {
    return returned ? result<value>{nullptr} : std::move(returned).error();
  } else if constexpr (requires { returned.error(); }) {
    return returned ? result<value>{*returned} : std::move(returned).error();
  } else {
    return returned;
  }
}

template <class Callable>
class native_callable final : public native_function {
 public:
  native_callable(std::string called, Callable given)
      : native_function{std::move(called)}, callable_{std::move(given)} {}

  result<value> call(runtime& in, const call_arguments& arguments) override {
    return mortise::detail::without_exceptions([&]() -> result<value> {
      if constexpr (std::is_invocable_v<Callable&, runtime&, const call_arguments&>) {
        return invoke(in, arguments);
      } else {
        using parameters = decltype(parameters_of(callable_));
        if (result<void> fits = require_positional(arguments, std::tuple_size_v<parameters>); !fits)
          return std::move(fits).error();
        return convert<parameters>(arguments.all);
      }
    });
  }

 private:
  template <class Parameters, class... Converted>
  result<value> convert(std::span<const value> given, Converted&&... converted) {
    constexpr std::size_t index = sizeof...(Converted);
    if constexpr (index == std::tuple_size_v<Parameters>) {
      return invoke(std::forward<Converted>(converted)...);
    } else if constexpr (std::is_same_v<std::tuple_element_t<index, Parameters>, value>) {
      return convert<Parameters>(given, std::forward<Converted>(converted)..., given[index]);
    } else {
      auto next = given[index].template as<std::tuple_element_t<index, Parameters>>();
      if (!next) return about_argument(index, std::move(next).error());
      return convert<Parameters>(given, std::forward<Converted>(converted)..., *std::move(next));
    }
  }

  template <class... Arguments>
  result<value> invoke(Arguments&&... arguments) {
    if constexpr (std::is_void_v<std::invoke_result_t<Callable&, Arguments...>>) {
      callable_(std::forward<Arguments>(arguments)...);
      return nullptr;
    } else {
      return as_result(callable_(std::forward<Arguments>(arguments)...));
    }
  }

  Callable callable_;
};

}  // namespace detail

// Each parameter of `callable` is a `value` or a type that value::as() supports; alternatively,
// `callable` takes `(runtime&, const call_arguments&)`. It returns void, a type that converts to
// `value`, or a result<> of either. The collector cannot see into `callable`, so its captures stay
// alive until the native function is destroyed.
template <class Callable>
value native(std::string name, Callable callable) {
  return adopt(new detail::native_callable<Callable>{std::move(name), std::move(callable)});
}

}  // namespace MORTISE_NAMESPACE::eval
