// A C function whose signature the C++ compiler knows. Calling it is a plain indirect call:
// nothing is checked, errno is not saved, and the thread's attachment is not told.
//
// It keeps its library open. Any number of threads may call it.
#pragma once

#include <type_traits>
#include <utility>

#include <mortise/types/type_of.h>
#include <mortise/value/object.h>

namespace mortise {
namespace detail {

template <class Signature, class Result, class... Parameters>
class typed_function_base {
  static_assert(!(is_record<Result> || ... || is_record<Parameters>),
                "mortise: C++ would pass a record<> in the wrong registers; pass a pointer, or "
                "bind a run-time function with type_of<Signature>()");

 public:
  typed_function_base(void* address, ref<object> keeper) noexcept
      : pointer_{reinterpret_cast<Signature*>(address)}, keeper_{std::move(keeper)} {}

  // Good as long as the library stays open.
  Signature* get() const noexcept { return pointer_; }

 private:
  Signature* pointer_;
  ref<object> keeper_;
};

}  // namespace detail

template <class Signature>
class typed_function {
  static_assert(detail::never<Signature>, "mortise: expected a function type, such as int(int)");
};

template <class Result, class... Parameters, bool Noexcept>
class typed_function<Result(Parameters...) noexcept(Noexcept)>
    : public detail::typed_function_base<Result(Parameters...), Result, Parameters...> {
 public:
  using typed_function::typed_function_base::typed_function_base;

  Result operator()(Parameters... arguments) const noexcept(Noexcept) {
    return this->get()(arguments...);
  }
};

template <class Result, class... Parameters, bool Noexcept>
class typed_function<Result(Parameters..., ...) noexcept(Noexcept)>
    : public detail::typed_function_base<Result(Parameters..., ...), Result, Parameters...> {
 public:
  using typed_function::typed_function_base::typed_function_base;

  template <class... Extra>
  Result operator()(Parameters... arguments, Extra... extra) const noexcept(Noexcept) {
    static_assert(((std::is_trivially_copyable_v<Extra> && !detail::is_record<Extra>) && ...),
                  "mortise: an extra argument must have a C type");
    return this->get()(arguments..., extra...);
  }
};

}  // namespace mortise
