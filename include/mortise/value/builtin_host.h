// The host of plain C++ programs: its values are mortise::value, and it needs no context.
#pragma once

#include <span>
#include <string_view>

#include <mortise/value/host.h>
#include <mortise/value/value.h>

namespace MORTISE_NAMESPACE {

struct builtin_host {
  struct context {};
  using value = mortise::value;
  using pin = mortise::value;

  static datum inspect(context /*none*/, const value& inspected) noexcept {
    const detail::value_view view{detail::value_access::words(inspected)};
    if (std::int64_t number = 0; view.is_integer(number)) return datum::of(number);
    if (double number = 0; view.is_real(number)) return datum::of(number);
    return inspected.inspect();
  }

  static result<value> make(context /*none*/, const datum& inspected) {
    if (inspected.kind == value_kind::integer && !inspected.is_wide) return inspected.integer;
    if (inspected.kind == value_kind::real && !inspected.is_wide) return inspected.real;
    return value::of(inspected);
  }

  template <class Each>
  static result<void> for_each(context /*none*/, const value& list, Each&& each) {
    const bool is_named = detail::value_access::words(list).tag == detail::tag::named;
    for (std::span<const value> rest = list.items(); !rest.empty();
         rest = rest.subspan(1 + is_named)) {
      const std::string_view name = is_named ? rest[0].inspect().string.view() : std::string_view{};
      if (result<void> done = each(name, rest[is_named]); !done) return done;
    }
    return {};
  }

  static result<pin> make_pin(context /*none*/, const value& kept) { return kept; }
  static result<value> pinned_value(context /*none*/, const pin& kept) { return kept; }
  MORTISE_DETAIL_ANY_TARGET static void visit_pin(const pin& kept, object_visitor each,
                                                  void* state) {
    if (object* const held = kept.heap_object()) each(*held, state);
  }
};

static_assert(host<builtin_host>);

namespace detail {

template <host Host>
inline constexpr bool is_builtin = std::is_same_v<Host, builtin_host>;

// Whether the host's values are mortise::values, which the inline paths read and make directly.
template <class Host>
concept has_builtin_values =
    std::is_same_v<Host, builtin_host> || requires { requires Host::extends_builtin_host; };

template <class Host>
struct extended_value_view : value_view {
  bool needs_copy() const noexcept { return Host::may_need_conversion(given); }

  const value& given;
};

// Returns the view through which the rule in words.h reads a host's value.
template <host Host>
MORTISE_ALWAYS_INLINE inline auto view_of(typename Host::context context,
                                          const typename Host::value& given) {
  if constexpr (is_builtin<Host>) {
    return value_view{value_access::words(given)};
  } else if constexpr (has_builtin_values<Host>) {
    return extended_value_view<Host>{{value_access::words(given)}, given};
  } else {
    return datum_view<datum>{Host::inspect(context, given)};
  }
}

// The same, but tells a host that can use the hint which kind of value is likely.
template <host Host>
MORTISE_ALWAYS_INLINE inline auto view_of(typename Host::context context,
                                          const typename Host::value& given, value_kind likely) {
  if constexpr (requires { Host::inspect(context, given, likely); }) {
    return datum_view<datum>{Host::inspect(context, given, likely)};
  } else {
    return view_of<Host>(context, given);
  }
}

constexpr value_kind likely_kind(const word_format& wanted) noexcept {
  return wanted.is_real()     ? value_kind::real
         : wanted.is_number() ? value_kind::integer
                              : value_kind::pointer;
}

// Makes a host's value from a datum, a number, or a pointer with no owner. For the built-in host,
// numbers and pointers skip the datum, so they stay in registers.
template <host Host>
struct value_maker {
  template <class T>
  MORTISE_ALWAYS_INLINE result<typename Host::value> operator()(const T& made_from) const {
    if constexpr (std::is_same_v<T, datum::pointer_data> &&
                  requires { Host::adopt(context, value{}); }) {
      return Host::adopt(context,
                         value_access::share(pointer_words(*made_from.type, made_from.address)));
    } else if constexpr (!has_builtin_values<Host> || std::is_same_v<T, datum>) {
      return Host::make(context, datum_of(made_from));
    } else if constexpr (std::is_same_v<T, datum::pointer_data>) {
      return value_access::share(pointer_words(*made_from.type, made_from.address));
    } else {
      return value{made_from};
    }
  }

  typename Host::context context;
};

// The form in which a non-inlined function returns a result<value>. For the built-in host this form
// fits in two registers, so the results of the caller's inline paths can stay in registers too.
template <host Host>
using packed_result =
    std::conditional_t<has_builtin_values<Host>, value_words, result<typename Host::value>>;

template <host Host>
MORTISE_ALWAYS_INLINE inline packed_result<Host> pack(result<typename Host::value> made) {
  if constexpr (has_builtin_values<Host>) {
    // `*made` is valid after a failure too: result<value> keeps its error in the value's words.
    return std::exchange(value_access::words_to_change(*made), {});
  } else {
    return made;
  }
}

template <host Host>
MORTISE_ALWAYS_INLINE inline result<typename Host::value> unpack(packed_result<Host> packed) {
  if constexpr (has_builtin_values<Host>) {
    auto [tag, payload] = packed;
    // Without this barrier, GCC spills both words and reloads them as a vector, which stalls.
    asm("" : "+r"(tag), "+r"(payload));
    return value_access::adopt({tag, payload});
  } else {
    return packed;
  }
}

}  // namespace detail

}  // namespace MORTISE_NAMESPACE
