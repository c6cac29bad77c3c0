// A C function whose signature is known at run time.
//
// It is immutable, and keeps its library and its signature alive. Copies are cheap, and any
// number of threads may call one.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <mortise/call/binding.h>
#include <mortise/data/cpointer.h>
#include <mortise/types/builder.h>

namespace mortise {
namespace detail {

// An argument of operator(), which outlives the call, so its text need not be copied.
template <class Argument>
[[gnu::always_inline]] inline value borrowed(Argument&& argument) {
  using plain = std::decay_t<Argument>;
  if constexpr (std::is_same_v<plain, const char*>) {
    const char* const text = argument;
    return value_access::adopt(
        {text != nullptr ? tag::borrowed_text : tag::null, reinterpret_cast<std::uintptr_t>(text)});
  } else if constexpr (std::is_same_v<plain, std::string>) {
    const bool is_c_string = argument.find('\0') == std::string::npos;
    return is_c_string ? borrowed(argument.c_str()) : value{argument};
  } else if constexpr (requires { argument.as_parameter(); }) {
    const auto& stand_in = argument.as_parameter();
    const value shown = borrowed(stand_in);
    // It may be a temporary, so its text is copied.
    return shown.kind() == value_kind::text ? value::of(shown.inspect()) : shown;
  } else if constexpr (std::is_convertible_v<Argument, value>) {
    return std::forward<Argument>(argument);
  } else if constexpr (is_big_endian<plain>) {
    return static_cast<typename plain::value_type>(argument);
  } else {
    static_assert(
        !requires { argument.error(); }, "mortise: this argument is a result; pass its value()");
    // A described struct. The copy is const, or C could write to it where `&` was forgotten.
    // Without memory for it, the message itself is refused as the argument.
    result<cdata> copy =
        cdata::from_buffer_copy(type_of<const plain>(), std::as_bytes(std::span{&argument, 1}));
    return copy ? value{*copy} : value{copy.error().message()};
  }
}

[[gnu::always_inline]] inline bool as_plain_words(const datum& shown, value_words& words) noexcept {
  if (shown.is_wide) return false;
  if (shown.kind == value_kind::real) {
    words = {tag::real, __builtin_bit_cast(std::uint64_t, shown.real)};
    return true;
  }
  words = {shown.kind == value_kind::integer ? tag::integer : tag::boolean,
           static_cast<std::uint64_t>(shown.integer)};
  return shown.kind == value_kind::integer || shown.kind == value_kind::boolean;
}

template <class Argument>
inline constexpr bool is_cheap_to_copy =
    !class_or_union<Argument> || std::is_same_v<Argument, value> || std::is_same_v<Argument, cdata>;

template <class Argument>
inline constexpr bool is_borrowed_inline =
    std::is_pointer_v<Argument> || (std::is_arithmetic_v<Argument> && sizeof(Argument) <= 8);

}  // namespace detail

template <host Host>
class basic_function {
 public:
  using context = typename Host::context;
  using value_type = typename Host::value;

  // `signature` is a function type or a pointer to one. What it cannot do is refused here, not at
  // the call. The caller keeps the code in place; `name` is for messages.
  static result<basic_function> from_address(void* address, const ctype& signature,
                                             std::string_view name = "function",
                                             mortise::backend wanted = backend::automatic) {
    result<ref<detail::binding>> bound = detail::bind(name, address, signature, wanted, {});
    if (!bound) return std::move(bound).error();
    return basic_function{*std::move(bound)};
  }

  explicit basic_function(ref<detail::binding> bound) noexcept : bound_{std::move(bound)} {}

  const std::string& name() const noexcept { return bound_->name; }
  const ctype& type() const noexcept { return *bound_->signature; }
  void* address() const noexcept { return bound_->address; }
  // Never `automatic`.
  mortise::backend backend() const noexcept { return bound_->used; }

  const detail::binding& bound() const noexcept { return *bound_; }

  // A pointer to the function, which keeps its library open.
  result<basic_cpointer<Host>> pointer() const {
    result<type_ref> type = pointer_to(*bound_->signature);
    if (!type) return std::move(type).error();
    return basic_cpointer<Host>::from(datum::of_pointer(**type, address(), bound_.get()));
  }
  // The reverse: calls what a function pointer points to, and keeps its owner alive.
  static result<basic_function> from_pointer(const basic_cpointer<Host>& pointer,
                                             mortise::backend wanted = backend::automatic) {
    result<ref<detail::binding>> bound =
        detail::bind("function", pointer.address(), pointer.type(), wanted,
                     ref<object>::share(pointer.inspect().pointer.owner));
    if (!bound) return std::move(bound).error();
    return basic_function{*std::move(bound)};
  }

  // A function that does not tell the attachment to leave, for C that is quick or that uses the VM.
  basic_function keeping_lock() const { return basic_function{detail::keeping_lock(*bound_)}; }

  // Of a variadic function, or one declared as `f()`: a function that takes exactly these further
  // arguments. They are checked and given to call_raw() as these types, and then promoted.
  result<basic_function> with_extra(std::span<const type_ref> types) const {
    result<ref<detail::binding>> bound = detail::bind_extra(*bound_, types);
    if (!bound) return std::move(bound).error();
    return basic_function{*std::move(bound)};
  }
  result<basic_function> with_extra(std::initializer_list<type_ref> types) const {
    return with_extra(std::span{types.begin(), types.size()});
  }
  // The same, with the types that call() would take from these arguments.
  result<basic_function> for_arguments(std::span<const value_type> arguments,
                                       context in = detail::no_context<Host>()) const {
    result<ref<detail::binding>> bound = detail::bind_for(
        bound_, detail::host_adapter<Host>::erase(in, arguments.data()), arguments.size());
    if (!bound) return std::move(bound).error();
    return basic_function{*std::move(bound)};
  }

  // A line for each argument and for the result, with the registers or stack slot that it takes.
  result<std::string> explain() const { return detail::explain(*bound_); }

  // Converts and checks every argument before C is entered. Around the call it tells the thread's
  // attachment, and exchanges errno with saved_errno(). A void function gives null.
  MORTISE_DETAIL_ANY_PROTOTYPE [[gnu::always_inline]] result<value_type> call(
      std::span<const value_type> arguments, context in = detail::no_context<Host>()) const {
    if constexpr (std::is_same_v<Host, builtin_host>) {
      auto [tag, payload] =
          bound_->checked(bound_.get(), arguments.data(), arguments.size(), &detail::this_thread);
      asm(""
          : "+r"(tag),
            "+r"(payload));  // Or GCC spills both and reloads them as a vector, which stalls.
      return detail::value_access::adopt({tag, payload});
    } else {
      // Plain numbers are built-in values at no cost, and so can take the thunks.
      constexpr std::size_t most = 16;
      detail::value_words words[most];
      std::size_t count = 0;
      if (!bound_->is_scalar || arguments.size() > most) return call_in_full(arguments, in);
      for (const value_type& each : arguments) {
        if (!detail::as_plain_words(Host::inspect(in, each), words[count++]))
          return call_in_full(arguments, in);
      }
      const detail::value_words returned = bound_->checked(
          bound_.get(), reinterpret_cast<const value*>(words), count, &detail::this_thread);
      if (returned.tag == detail::tag::integer)
        return from_c(datum::of(static_cast<std::int64_t>(returned.payload)), in);
      if (returned.tag == detail::tag::real)
        return from_c(datum::of(__builtin_bit_cast(double, returned.payload)), in);
      const result<value> other = detail::value_access::adopt(returned);
      return other ? from_c(other->inspect(), in) : other.error();
    }
  }

  result<value_type> call(std::initializer_list<value_type> arguments,
                          context in = detail::no_context<Host>()) const {
    return call(std::span{arguments.begin(), arguments.size()}, in);
  }

  // call(), from anything that makes a value, a described struct, or an object with as_parameter().
  // By value where that is cheap, since no reference can bind a bit-field or a packed member.
  template <class... Arguments>
    requires(std::is_same_v<Host, builtin_host> && (detail::is_cheap_to_copy<Arguments> && ...))
  [[gnu::always_inline]] result<value> operator()(Arguments... arguments) const {
    return call_borrowing(arguments...);
  }
  template <class... Arguments>
    requires(std::is_same_v<Host, builtin_host> &&
             !(detail::is_cheap_to_copy<std::decay_t<Arguments>> && ...))
  [[gnu::always_inline]] result<value> operator()(Arguments&&... arguments) const {
    return call_borrowing(arguments...);
  }

  // Replaces ffi_call: a bare call, with no checks, errno or attachment. Each of `arguments`
  // points to an object of its parameter's type, and is left unchanged. Exactly the size of the
  // result type is written to `result`, which is aligned for it, and may be null only for void.
  // The callee must have no other way to that memory, since it may build a struct in place.
  [[gnu::always_inline]] void call_raw(void* result, void* const* arguments) const noexcept {
    detail::call_raw(*bound_, result, arguments);
  }

 private:
  [[gnu::always_inline]] result<value_type> from_c(const datum& returned, context in) const {
    result<value_type> made = Host::make(in, returned);
    if (!made) [[unlikely]]
      return detail::in_result_of(*bound_, std::move(made).error());
    return made;
  }
  [[gnu::noinline]] result<value_type> call_in_full(std::span<const value_type> arguments,
                                                    context in) const {
    const result<detail::loaded> returned = detail::call_checked(
        *bound_, detail::host_adapter<Host>::erase(in, arguments.data()), arguments.size());
    return returned ? from_c(returned->shown, in) : returned.error();
  }

  template <class... Arguments>
  [[gnu::always_inline]] result<value> call_borrowing(Arguments&... arguments) const {
    if constexpr (sizeof...(Arguments) == 0) {
      return call(std::span<const value>{});
    } else if constexpr ((detail::is_borrowed_inline<std::decay_t<Arguments>> && ...)) {
      // The compiler cannot see that these hold no count, and would test each one afterwards.
      const union never_destroyed {
        ~never_destroyed() {}  // NOLINT(modernize-use-equals-default): that would delete it.
        value values[sizeof...(Arguments)];
      } given{{detail::borrowed(arguments)...}};
      return call(given.values);
    } else {
      const value values[] = {detail::borrowed(arguments)...};
      return call(values);
    }
  }

  ref<detail::binding> bound_;
};

using function = basic_function<builtin_host>;

}  // namespace mortise
