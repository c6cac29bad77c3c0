// A function type that has been classified once, and can be called at any address.
//
// It is immutable, and keeps its type alive. Any number of threads may use one.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>

#include <mortise/call/function.h>

namespace MORTISE_NAMESPACE {

template <host Host>
class basic_prepared_signature {
 public:
  using context = typename Host::context;
  using value_type = typename Host::value;

  // `signature` is a function type or a pointer to one. An unsupported signature is refused here.
  static result<basic_prepared_signature> make(const ctype& signature,
                                               backend wanted = backend::automatic) {
    result<ref<detail::binding>> bound = detail::bind_signature(signature, wanted);
    if (!bound) return std::move(bound).error();
    return basic_prepared_signature{*std::move(bound)};
  }

  const ctype& type() const noexcept { return *bound_->signature; }

  // call() and call_raw() behave as in basic_function. The caller must keep the code at `address`
  // loaded.
  MORTISE_ALWAYS_INLINE result<value_type> call(void* address,
                                                std::span<const value_type> arguments,
                                                context in = detail::no_context<Host>()) const {
    if (address == nullptr) [[unlikely]]
      return detail::in_call_to(*bound_, {errc::invalid_argument, "its address is null"});
    return detail::call_checked<Host>(*bound_, address, thunk_.get(), arguments, in);
  }
  result<value_type> call(void* address, std::initializer_list<value_type> arguments,
                          context in = detail::no_context<Host>()) const {
    return call(address, std::span{arguments.begin(), arguments.size()}, in);
  }
  MORTISE_ALWAYS_INLINE void call_raw(void* address, void* result, void* const* arguments) const {
    detail::call_raw(*bound_->layout, address, result, arguments);
  }

  basic_prepared_signature keeping_lock() const {
    return basic_prepared_signature{detail::keeping_lock(*bound_)};
  }

 private:
  explicit basic_prepared_signature(ref<detail::binding> bound) noexcept
      : bound_{std::move(bound)}, thunk_{*bound_} {}

  ref<detail::binding> bound_;
  detail::chosen_thunk<Host> thunk_;
};

using prepared_signature = basic_prepared_signature<builtin_host>;

}  // namespace MORTISE_NAMESPACE
