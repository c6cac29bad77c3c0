// Passes a typed function's result to a check, in whichever form the check accepts.
#pragma once

#include <cstdint>
#include <type_traits>

#include <mortise/call/checks.h>
#include <mortise/types/compare.h>
#include <mortise/types/type_of.h>
#include <mortise/value/callable.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// Stands for the result of a void function.
struct no_result {};

// The ctype of a number or an enum. For any other T it is `void`, since T may have no description.
template <class T>
const ctype& number_type_of() {
  if constexpr (std::is_enum_v<T>) {
    return number_type_of<std::underlying_type_t<T>>();
  } else {
    return scalar_type<scalar_of<std::remove_cv_t<T>>>();
  }
}

template <class T>
datum datum_of_result(const T& returned) {
  if constexpr (std::is_same_v<T, no_result>) {
    return {};
  } else if constexpr (std::is_pointer_v<T>) {
    return datum::of_pointer(type_of<T>(),
                             reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(returned)));
  } else if constexpr (std::is_enum_v<T>) {
    return datum::of(static_cast<std::underlying_type_t<T>>(returned));
  } else if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
    return datum::of_other("struct");
  } else {
    return datum::of(returned);
  }
}

template <class Check>
concept takes_datum = std::is_invocable_v<const Check&, const ctype&, const datum&, int>;

template <class Check, class T>
MORTISE_DETAIL_ANY_TARGET result<void> apply_check(const Check& check, const T& returned,
                                                   int errno_after) {
  if constexpr (takes_datum<Check>) {
    return check(number_type_of<T>(), datum_of_result(returned), errno_after);
  } else if constexpr (std::is_same_v<T, no_result>) {
    return check();
  } else {
    return check(returned);
  }
}

// The type of a callable's only parameter. A generic lambda has none.
template <class Result, class Parameter>
Parameter parameter_of(Result (*function)(Parameter));
template <class Result, class Class, class Parameter>
Parameter parameter_of(Result (Class::*function)(Parameter) const);
template <class Callable>
auto parameter_of(const Callable& callable) -> decltype(parameter_of(&Callable::operator()));

// Whether a ready-made check can judge the result. Any other function is asked about every result.
inline bool suits(result_check check, const datum& returned) noexcept {
  if (check == &checks::null) return returned.kind == value_kind::pointer;
  if (check == &checks::last_error)
    return returned.kind != value_kind::real && returned.kind != value_kind::complex;
  const bool takes_integers =
      check == &checks::negative || check == &checks::nonzero || check == &checks::hresult;
  return !takes_integers || returned.kind == value_kind::integer;
}

}  // namespace detail

// One check for all the functions of a generated table. It is constructed from a ready-made check,
// or from any callable that a typed function's checked() accepts. A callable with one parameter
// applies to the functions whose result that parameter can hold: integers of the same signedness,
// or pointers to the same type. `void *` holds every pointer.
//
// A function whose result type does not suit the check is called with no check.
class table_check {
 public:
  table_check() noexcept = default;
  template <class Check>
    requires(!std::is_same_v<Check, table_check>)
  table_check(Check check) {
    if constexpr (std::is_pointer_v<Check>) {
      if (check == nullptr) return;
    }
    check_ = [check](const ctype& type, const datum& returned, int errno_after) {
      return apply_if_suitable(check, type, returned, errno_after);
    };
  }

  explicit operator bool() const noexcept { return static_cast<bool>(check_); }
  result<void> operator()(const ctype& type, const datum& returned, int errno_after) const {
    const bool is_scalar = returned.kind != value_kind::null && returned.kind != value_kind::other;
    return check_ && is_scalar ? check_(type, returned, errno_after) : result<void>{};
  }

 private:
  template <class Check>
  MORTISE_DETAIL_ANY_TARGET static result<void> apply_if_suitable(
      const Check& check, const ctype& type, const datum& returned,
      [[maybe_unused]] int errno_after) {
    if constexpr (detail::takes_datum<Check>) {
      if constexpr (std::is_same_v<Check, result_check>) {
        if (!detail::suits(check, returned)) return {};
      }
      return check(type, returned, errno_after);
    } else {
      using wanted = std::remove_cvref_t<decltype(detail::parameter_of(check))>;
      const ctype& parameter = detail::lenient_type_of<wanted>();
      if constexpr (std::is_pointer_v<wanted>) {
        const bool suits = returned.kind == value_kind::pointer &&
                           (parameter.element().kind() == type_kind::void_type ||
                            compatible(parameter.element().canonical(),
                                       returned.pointer.type->element().canonical()));
        return suits ? check(static_cast<wanted>(returned.pointer.address)) : result<void>{};
      } else {
        static_assert(detail::lenient_type_of<wanted>().is_integral(),
                      "mortise: a table's check takes an integer or a pointer");
        const bool suits = type.kind() == type_kind::integer
                               ? type.is_signed() == parameter.is_signed() &&
                                     type.size() <= parameter.size() &&
                                     !std::is_same_v<wanted, bool>
                               : type.scalar() == parameter.scalar();
        return suits ? check(static_cast<wanted>(returned.exact_integer().bits)) : result<void>{};
      }
    }
  }

  detail::shared_function<void, const ctype&, const datum&, int> check_;
};

}  // namespace MORTISE_NAMESPACE
