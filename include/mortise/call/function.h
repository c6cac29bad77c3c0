// A C function whose signature is known at run time.
//
// A function is immutable, and keeps its library and its signature alive. Copies are cheap, and any
// number of threads may call one.
//
// f(...) is inherited from call_operators in arguments.h, and calls call(). The path continues at
// call_checked() in checked_call.h.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <mortise/call/arguments.h>
#include <mortise/call/checked_call.h>
#include <mortise/data/cpointer.h>
#include <mortise/types/builder.h>

namespace MORTISE_NAMESPACE {

template <host Host>
class basic_function : public detail::call_operators_for<Host, basic_function<Host>> {
 public:
  using context = typename Host::context;
  using value_type = typename Host::value;

  // `signature` is a function type or a pointer to one. An unsupported signature is refused here,
  // not at the call. The caller must keep the code at `address` loaded. `name` is used in messages.
  static result<basic_function> from_address(void* address, const ctype& signature,
                                             std::string_view name = "function",
                                             mortise::backend wanted = backend::automatic) {
    result<ref<detail::binding>> bound = detail::bind(name, address, signature, wanted, {});
    if (!bound) return std::move(bound).error();
    return basic_function{*std::move(bound)};
  }

  // `folded`, if given, is a thunk from folded_function.h for exactly the binding's type.
  explicit basic_function(ref<detail::binding> bound,
                          detail::checked_thunk<Host> folded = nullptr) noexcept
      : bound_{std::move(bound)}, thunk_{*bound_, folded} {}

  const std::string& name() const noexcept { return bound_->name; }
  const ctype& type() const noexcept { return *bound_->signature; }
  // Null for a macro, which has code only once for_arguments() or with_extra() has given it types.
  void* address() const noexcept { return bound_->address; }
  // Never `automatic`.
  mortise::backend backend() const noexcept { return bound_->used; }

  const detail::binding& bound() const noexcept { return *bound_; }

  // A pointer to the function, which keeps its library open.
  result<basic_cpointer<Host>> pointer() const {
    if (address() == nullptr)
      return error{errc::type_mismatch, name() + " is a macro, which has no address"};
    result<type_ref> type = pointer_to(*bound_->signature);
    if (!type) return std::move(type).error();
    return basic_cpointer<Host>::from(datum::of_pointer(**type, address(), bound_.get()));
  }
  // The reverse of pointer(): the function that `pointer` points to. It keeps the pointer's owner
  // alive.
  static result<basic_function> from_pointer(const basic_cpointer<Host>& pointer,
                                             mortise::backend wanted = backend::automatic) {
    result<ref<detail::binding>> bound =
        detail::bind("function", pointer.address(), pointer.type(), wanted,
                     ref<object>::share(pointer.inspect().pointer.owner));
    if (!bound) return std::move(bound).error();
    return basic_function{*std::move(bound)};
  }

  // Returns a copy whose calls do not release the attachment's lock. Use it for a C function that
  // is quick, or that uses the VM.
  basic_function keeping_lock() const {
    return basic_function{detail::keeping_lock(*bound_), thunk_.get()};
  }

  // For a variadic function, a macro, or a function declared as `f()`: returns a function that
  // takes exactly these extra arguments. call() checks them as these types, and call_raw() reads
  // them as these types. They are promoted afterwards.
  result<basic_function> with_extra(std::span<const type_ref> types) const {
    result<ref<detail::binding>> bound = detail::bind_extra(*bound_, types);
    if (!bound) return std::move(bound).error();
    return basic_function{*std::move(bound)};
  }
  result<basic_function> with_extra(std::initializer_list<type_ref> types) const {
    return with_extra(std::span{types.begin(), types.size()});
  }
  // As with_extra(), with the types that call() would infer from these arguments.
  result<basic_function> for_arguments(std::span<const value_type> arguments,
                                       context in = detail::no_context<Host>()) const {
    if (arguments.size() == bound_->layout->parameter_count && address() != nullptr) return *this;
    result<ref<detail::binding>> bound = detail::bind_for_count(
        *bound_, detail::host_adapter<Host>::erase(in, arguments.data()), arguments.size());
    if (!bound) return std::move(bound).error();
    return basic_function{*std::move(bound)};
  }

  // Returns a line for each argument and for the result, naming its registers or stack slot.
  result<std::string> explain() const { return detail::explain(*bound_); }

  // Converts and checks every argument before C is entered. Around the call it leaves and reenters
  // the thread's attachment, and exchanges errno with saved_errno(). A void function returns null.
  MORTISE_ALWAYS_INLINE result<value_type> call(std::span<const value_type> arguments,
                                                context in = detail::no_context<Host>()) const {
    return detail::call_checked<Host>(*bound_, address(), thunk_.get(), arguments, in);
  }
  result<value_type> call(std::initializer_list<value_type> arguments,
                          context in = detail::no_context<Host>()) const {
    return call(std::span{arguments.begin(), arguments.size()}, in);
  }

  // As call(), but stores a struct or union result in `destination`, which is unchanged on failure.
  // `destination` is either a cdata, which pins as assign() does, or a described C++ object, which
  // pins nothing.
  template <class Object>
  MORTISE_ALWAYS_INLINE result<void> call_into(Object& destination,
                                               std::span<const value_type> arguments,
                                               context in = detail::no_context<Host>()) const {
    if constexpr (std::is_same_v<std::remove_const_t<Object>, basic_cdata<Host>>) {
      auto& data = static_cast<detail::data_object&>(*destination.inspect().data);
      return detail::call_into_data<Host>(*bound_, thunk_.get(), data, arguments, in);
    } else {
      return detail::call_into_object<Host>(*bound_, thunk_.get(), destination, arguments, in);
    }
  }
  // As call_into(), with the arguments written as for f(...).
  template <class Object, class... Arguments>
    requires detail::is_builtin<Host>
  MORTISE_ALWAYS_INLINE result<void> into(Object& destination, Arguments&&... arguments) const {
    const auto call = [&](std::span<const value> values) MORTISE_ALWAYS_INLINE {
      if (!std::is_same_v<std::remove_const_t<Object>, cdata> &&
          bound_->layout->may_return_argument) {
        const bool is_converted[] = {!detail::passed_unconverted<std::decay_t<Arguments>>...,
                                     false};
        if (auto safe = detail::check_no_copies(*bound_, values, is_converted); !safe) return safe;
      }
      return call_into(destination, values);
    };
    return detail::with_values(*bound_, call, arguments...);
  }

  // Replaces ffi_call. It checks nothing, does not touch errno or the attachment, and lets
  // exceptions propagate. Each of `arguments` points to an object of its parameter's type, and is
  // left unchanged. Exactly the size of the result type is written to `result`, which must be
  // aligned for that type, and may be null only for void. The callee must not be able to reach that
  // memory in any other way, since it may build a struct result in place.
  MORTISE_ALWAYS_INLINE void call_raw(void* result, void* const* arguments) const {
    detail::call_raw(*bound_->layout, address(), result, arguments);
  }

 private:
  ref<detail::binding> bound_;
  detail::chosen_thunk<Host> thunk_;
};

using function = basic_function<builtin_host>;

}  // namespace MORTISE_NAMESPACE
