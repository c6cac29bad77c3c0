// How f(...) presents C++ arguments to a call as values. Each argument outlives the call, so
// nothing is copied and no reference count changes, unless the argument has to be converted.
//
// Start at call_operators, near the end. "Converted" here means from C++ to a value; thunks.h then
// converts the value to C. "Borrowed" here means only "not owned", not a loan of value/loans.h.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include <mortise/call/binding.h>
#include <mortise/data/cpointer.h>

namespace MORTISE_NAMESPACE::detail {

template <class Argument>
concept has_as_parameter = requires(Argument argument) { argument.as_parameter(); };

template <class Argument>
concept passed_as_struct = class_or_union<Argument> && !has_as_parameter<Argument> &&
                           !std::is_convertible_v<Argument, value> && !is_big_endian<Argument>;

// Converts the argument to a value. The value may borrow the argument's text.
template <class Argument>
MORTISE_ALWAYS_INLINE inline value borrowed(Argument&& argument) {
  using plain = std::decay_t<Argument>;
  if constexpr (std::is_same_v<plain, const char*>) {
    const char* const text = argument;
    return value_access::adopt(
        {text != nullptr ? tag::borrowed_text : tag::null, reinterpret_cast<std::uintptr_t>(text)});
  } else if constexpr (std::is_same_v<plain, std::string>) {
    const bool is_c_string = argument.find('\0') == std::string::npos;
    return is_c_string ? borrowed(argument.c_str()) : value{argument};
  } else if constexpr (has_as_parameter<Argument>) {
    const auto& stand_in = argument.as_parameter();
    const value inspected = borrowed(stand_in);
    // The stand-in may be a temporary, so its text is copied.
    return inspected.kind() == value_kind::text ? value::of(inspected.inspect()) : inspected;
  } else if constexpr (std::is_convertible_v<Argument, value>) {
    return std::forward<Argument>(argument);
  } else if constexpr (is_big_endian<plain>) {
    return static_cast<typename plain::value_type>(argument);
  } else {
    static_assert(
        !requires { argument.error(); }, "mortise: this argument is a result; pass its value()");
    // A described struct. The copy is const, so that C cannot write to it if the caller forgot an
    // `&`. If allocation fails, the error message is passed instead, and the call refuses it.
    result<cdata> copy =
        cdata::from_buffer_copy(type_of<const plain>(), std::as_bytes(std::span{&argument, 1}));
    return copy ? value{*copy} : value{copy.error().message()};
  }
}

// The next three structs each hold one argument as the tag and payload of a value (`words`), and
// live until the call is over.

struct plain_argument {
  value_words words;
};

struct converted_argument {
  explicit converted_argument(value made) noexcept
      : words{value_access::words(made)}, kept{std::move(made)} {}
  explicit converted_argument(value_words plain) noexcept : words{plain} {}

  value_words words;
  value kept;
};

struct pointer_argument {
  explicit pointer_argument(const datum::pointer_data& pointer) noexcept
      : inspected{pointer},
        words{pointer.owner == nullptr
                  ? pointer_words(*pointer.type, pointer.address)
                  : value_words{tag::owned_pointer, reinterpret_cast<std::uintptr_t>(
                                                        static_cast<object*>(&inspected))}} {}
  pointer_argument(const pointer_argument&) = delete;

  pointer_object inspected;
  value_words words;
};

// Whether the bytes of a const C++ struct of `type` can be passed directly as parameter `index`.
MORTISE_ALWAYS_INLINE inline bool takes_struct(const binding& function, std::size_t index,
                                               const ctype& type, bool is_copy) {
  const call_layout& layout = *function.layout;
  if (index >= layout.parameter_count) return false;
  const ctype& parameter = *function.signature->parameters()[index];
  // A pointer parameter must get a copy, since another argument may point to the original. If the
  // result may point into that copy, the copy must be a cdata, which the result can keep alive.
  if (parameter.kind() == type_kind::pointer ? !is_copy || layout.may_return_argument
                                             : !parameter.is_record())
    return false;
  return is_known(match_of(wanted_key(parameter), type, given_as::data, true)) ||
         accepts_data(parameter, type, true);
}

// Storage for the copy of a small struct. It is separate from the argument's words, so that the
// words can stay in registers.
template <class Argument>
struct struct_copy_buffer {
  static constexpr bool is_used = [] {
    if constexpr (passed_as_struct<Argument>) return sizeof(Argument) <= 256;
    return false;
  }();
  using stored = std::conditional_t<is_used, Argument, char>;

  struct_copy_buffer() noexcept {}  // NOLINT(modernize-use-equals-default): must not zero `bytes`.

  alignas(stored) unsigned char bytes[sizeof(stored)];
};

class callback_handle;

template <class Argument>
concept passed_as_pointer =
    std::is_same_v<Argument, cpointer> ||
    (std::is_class_v<Argument> && std::is_convertible_v<Argument*, callback_handle*> &&
     !has_as_parameter<Argument>);

template <class Argument>
concept value_or_cdata = std::is_same_v<Argument, value> || std::is_same_v<Argument, cdata>;

template <class Argument>
concept passed_unconverted = value_or_cdata<Argument> || passed_as_pointer<Argument>;

// Fails if a pointer parameter's argument was converted into a copy that only the call keeps alive.
result<void> check_no_copies(const binding& function, std::span<const value> arguments,
                             const bool* is_converted);

// Returns a plain_argument, converted_argument or pointer_argument, whichever costs least.
template <class Argument>
MORTISE_ALWAYS_INLINE inline auto prepare_call_argument(
    const binding& function, std::size_t index, Argument& argument,
    struct_copy_buffer<std::decay_t<Argument>>&& room = {}) {
  using plain = std::decay_t<Argument>;
  if constexpr (std::is_same_v<plain, value>) {
    return plain_argument{value_access::words(argument)};
  } else if constexpr (std::is_same_v<plain, cdata>) {
    const object* const data = argument.inspect().data;
    return plain_argument{{tag::data, reinterpret_cast<std::uintptr_t>(data)}};
  } else if constexpr (passed_as_pointer<plain>) {
    return pointer_argument{argument.inspect().pointer};
  } else if constexpr (std::is_pointer_v<plain> || std::is_null_pointer_v<plain> ||
                       (std::is_arithmetic_v<plain> && sizeof(plain) <= 8)) {
    // These values have no reference count, so nothing leaks.
    return plain_argument{value_access::leak(borrowed(argument))};
  } else if constexpr (passed_as_struct<plain> && !requires { argument.error(); }) {
    constexpr bool is_copied = struct_copy_buffer<plain>::is_used;
    if (!takes_struct(function, index, type_of<const plain>(), is_copied)) [[unlikely]]
      return converted_argument{borrowed(argument)};
    const void* bytes = &argument;
    if constexpr (is_copied) bytes = std::memcpy(room.bytes, bytes, sizeof argument);
    return converted_argument{
        value_words{tag::checked_struct, reinterpret_cast<std::uintptr_t>(bytes)}};
  } else {
    return converted_argument{borrowed(argument)};
  }
}

// An array of values that own no references, and so must not be destroyed.
template <std::size_t Count>
union borrowed_value_array {
  ~borrowed_value_array() {}  // NOLINT(modernize-use-equals-default): a default would be deleted.
  value values[Count];
};

// Presents the arguments as values, and returns `call(std::span<const value>)`.
template <class Call, class... Arguments>
MORTISE_ALWAYS_INLINE inline auto with_values(const binding& function, Call call,
                                              Arguments&... arguments) {
  const auto call_with_prepared = [&](const auto&... inspected) MORTISE_ALWAYS_INLINE {
    const borrowed_value_array<sizeof...(Arguments)> given{
        {value_access::adopt(inspected.words)...}};
    return call(std::span<const value>{given.values});
  };
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) MORTISE_ALWAYS_INLINE {
    return call_with_prepared(prepare_call_argument(function, Index, arguments)...);
  }(std::index_sequence_for<Arguments...>{});
}

template <class Call>
MORTISE_ALWAYS_INLINE inline auto with_values(const binding& /*function*/, Call call) {
  return call(std::span<const value>{});
}

// Adds f(...) to a function of the built-in host. Each argument may be anything that converts to a
// value, a described struct, or an object with as_parameter().
//
// Copying a value or cdata changes a reference count, but a C++ reference cannot bind to a
// bit-field or a packed member. So the arguments are taken by value only if one of them could be
// such a member.
template <class Function>
class call_operators {
  template <class Argument>
  static constexpr bool is_cheap = value_or_cdata<Argument> || std::is_scalar_v<Argument>;
  template <class... Arguments>
  static constexpr bool can_be_copied = (is_cheap<std::decay_t<Arguments>> && ...);
  template <class Argument>
  static constexpr bool may_be_packed_member =
      std::is_lvalue_reference_v<Argument> && std::is_scalar_v<std::remove_reference_t<Argument>>;

 public:
  template <class... Arguments>
    requires(!(can_be_copied<Arguments...> && (may_be_packed_member<Arguments> || ...)))
  MORTISE_ALWAYS_INLINE result<value> operator()(Arguments&&... arguments) const {
    return call_borrowing(arguments...);
  }
  // `volatile` serves only to rank this overload below the one above.
  template <class... Arguments>
    requires can_be_copied<Arguments...>
  MORTISE_ALWAYS_INLINE result<value> operator()(Arguments... arguments) const volatile {
    return const_cast<const call_operators*>(this)->call_borrowing(arguments...);
  }

 private:
  friend Function;
  call_operators() = default;

  template <class... Arguments>
  MORTISE_ALWAYS_INLINE result<value> call_borrowing(Arguments&... arguments) const {
    const auto& self = static_cast<const Function&>(*this);
    const auto call = [&self](std::span<const value> values)
                          MORTISE_ALWAYS_INLINE { return self.call(values); };
    return with_values(self.bound(), call, arguments...);
  }
};

template <class Function>
struct no_call_operators {
  void operator()() const = delete;
};

template <host Host, class Function>
using call_operators_for =
    std::conditional_t<is_builtin<Host>, call_operators<Function>, no_call_operators<Function>>;

}  // namespace MORTISE_NAMESPACE::detail
