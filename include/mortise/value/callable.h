// A user's function, stored in a reference-counted object. std::function is avoided because
// <functional> would cost each file that includes Mortise a sixth of its compile time.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <mortise/base/without_exceptions.h>
#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE::detail {

// Reference-counted, so that the function stays alive if it is replaced while running. An exception
// that the function throws is returned as an error, since nothing may unwind through the compiled
// core.
template <class Result, class... Parameters>
struct callable : object {
  using object::object;

  MORTISE_DETAIL_ANY_TARGET result<Result> operator()(Parameters... arguments) {
    return invoke(*this, arguments...);
  }

  template <class Function>
  MORTISE_DETAIL_MAY_THROW static ref<callable> of(Function function);

  result<Result> (*invoke)(callable& self, Parameters... arguments) = nullptr;
};

template <class Result, class... Parameters>
template <class Function>
MORTISE_DETAIL_MAY_THROW auto callable<Result, Parameters...>::of(Function function)
    -> ref<callable> {
  struct with_function : callable {
    with_function(const object_operations& table, Function given)
        : callable{table}, function{std::move(given)} {}
    Function function;
  };
  static constexpr object_operations table{"callable", &delete_object<with_function>, nullptr,
                                           nullptr};
  auto* const self = new with_function{table, std::move(function)};
  self->invoke = [](callable& called, Parameters... arguments) {
    return without_exceptions([&]() -> result<Result> {
      Function& held = static_cast<with_function&>(called).function;
      if constexpr (std::is_void_v<decltype(held(arguments...))>) {
        held(arguments...);
        return {};
      } else {
        return held(arguments...);
      }
    });
  };
  return ref<callable>::adopt(self);
}

// A handle to a callable, for use as a parameter or a member. Any suitable function converts to a
// shared_function, which may also be empty. Copies share the function.
template <class Result, class... Parameters>
class shared_function {
  using stored = callable<Result, Parameters...>;

 public:
  shared_function(std::nullptr_t /*none*/ = nullptr) noexcept {}
  template <class Function>
    requires(!std::is_same_v<Function, shared_function> &&
             std::is_invocable_r_v<result<Result>, Function&, Parameters...>)
  shared_function(Function function) {
    // A null function pointer, or an empty std::function.
    if constexpr (std::is_pointer_v<Function> || requires { function.operator bool(); }) {
      if (!function) return;
    }
    held_ = stored::of(std::move(function));
  }

  explicit operator bool() const noexcept { return static_cast<bool>(held_); }
  result<Result> operator()(Parameters... arguments) const { return (*held_)(arguments...); }

 private:
  ref<stored> held_;
};

}  // namespace MORTISE_NAMESPACE::detail
