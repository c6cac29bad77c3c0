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

template <class Parts>
class typed_call;

template <bool IsVariadic, class Result, class... Parameters>
class typed_call<signature_parts<IsVariadic, Result, Parameters...>> {
 public:
  using pointer =
      std::conditional_t<IsVariadic, Result (*)(Parameters..., ...), Result (*)(Parameters...)>;

  // `keeper`, which may be null, keeps the code in place.
  typed_call(void* address, ref<object> keeper) noexcept
      : pointer_{reinterpret_cast<pointer>(address)}, keeper_{std::move(keeper)} {
    static_assert(!(is_record<Result> || ... || is_record<Parameters>),
                  "mortise: C++ would pass a record<> in the wrong registers; pass a pointer, or "
                  "bind a run-time function with type_of<Signature>()");
  }

  // Good as long as the library stays open.
  pointer get() const noexcept { return pointer_; }

  Result operator()(Parameters... arguments) const { return pointer_(arguments...); }

  template <class... Extra>
    requires(IsVariadic && sizeof...(Extra) != 0)
  Result operator()(Parameters... arguments, Extra... extra) const {
    static_assert(((std::is_trivially_copyable_v<Extra> && !is_record<Extra>) && ...),
                  "mortise: an extra argument must have a C type");
    return pointer_(arguments..., extra...);
  }

 private:
  pointer pointer_;
  ref<object> keeper_;
};

}  // namespace detail

template <class Signature>
class typed_function : public detail::typed_call<detail::signature<Signature>> {
 public:
  using typed_function::typed_call::typed_call;
};

}  // namespace mortise
