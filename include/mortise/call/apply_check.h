// Shows a typed function's result to a check, in whichever form the check takes it.
#pragma once

#include <cstdint>
#include <type_traits>

#include <mortise/call/checks.h>
#include <mortise/types/type_of.h>
#include <mortise/value/callable.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// What a void function returned.
struct no_result {};

// `void` for anything but a number, since other types may have no description.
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

}  // namespace detail

// One check for all the functions of a generated table. It is made from a ready-made check, or from
// any callable that a typed function's checked() takes. A callable with one parameter judges the
// functions that return an `int`, or a pointer, whichever that parameter takes.
//
// Functions whose result the check cannot judge are called with no check.
class table_check {
 public:
  table_check() noexcept = default;
  template <class Check>
    requires(!std::is_same_v<Check, table_check>)
  table_check(Check check)
      : judge_{[check](const ctype& type, const datum& returned, int errno_after) {
          return judge_with(check, type, returned, errno_after);
        }} {}

  explicit operator bool() const noexcept { return static_cast<bool>(judge_); }
  result<void> operator()(const ctype& type, const datum& returned, int errno_after) const {
    const bool is_scalar = returned.kind != value_kind::null && returned.kind != value_kind::other;
    return judge_ && is_scalar ? judge_(type, returned, errno_after) : result<void>{};
  }

 private:
  template <class Check>
  MORTISE_DETAIL_ANY_TARGET static result<void> judge_with(const Check& check, const ctype& type,
                                                           const datum& returned,
                                                           [[maybe_unused]] int errno_after) {
    if constexpr (detail::takes_datum<Check>) {
      result<void> verdict = check(type, returned, errno_after);
      return verdict || verdict.error().code() != errc::type_mismatch ? verdict : result<void>{};
    } else if constexpr (std::is_invocable_v<const Check&, int>) {
      if (type.scalar() != scalar::signed_int) return {};
      return check(static_cast<int>(returned.integer));
    } else {
      if (returned.kind != value_kind::pointer) return {};
      return check(returned.pointer.address);
    }
  }

  detail::shared_function<void, const ctype&, const datum&, int> judge_;
};

}  // namespace MORTISE_NAMESPACE
