// Type erasure that lets the compiled state layer hold a host's values and callables.
//
// For this layer a host needs only `using value = ...`, a copyable type that owns what it refers
// to. A host whose values own nothing, such as indexes into a stack, must also provide the
// `context`, `pin`, `make_pin` and `pinned_value` of a full host.
#pragma once

#include <concepts>
#include <optional>
#include <type_traits>
#include <utility>

#include <mortise/base/without_exceptions.h>
#include <mortise/value/callable.h>
#include <mortise/value/host.h>

namespace MORTISE_NAMESPACE {
namespace detail {

template <class Host>
concept has_pins = requires { typename Host::pin; };

}  // namespace detail

template <class Host>
concept state_host = detail::has_pins<Host> || std::copy_constructible<typename Host::value>;

namespace detail {

template <class Host>
struct pinning : Host {};

template <class Host>
  requires(!has_pins<Host>)
struct pinning<Host> {
  struct context {};
  using value = typename Host::value;
  using pin = value;

  static result<pin> make_pin(context /*none*/, const value& kept) { return kept; }
  static result<value> pinned_value(context /*none*/, const pin& kept) { return kept; }
};

// A host's value that an interpreter holds. Each one is on its interpreter's list of roots, linked
// through `collector_links`, wherever in the interpreter the value is held.
struct held_value : object {
  using object::object;

  // Does nothing unless the calling thread is attached.
  void join_current_roots() noexcept;
  void leave_roots() noexcept;

  ref<object> roots;  // the list that this value is on, if any
};

template <state_host Host>
class host_values {
 public:
  using context = typename pinning<Host>::context;
  using value = typename Host::value;

  static constexpr context no_context() noexcept { return detail::no_context<pinning<Host>>(); }

  static result<ref<object>> keep(context in, const value& kept) {
    auto pin = pinning<Host>::make_pin(in, kept);
    if (!pin) return std::move(pin).error();
    return ref<object>::adopt(new holder{*std::move(pin)});
  }
  // `held` must have come from keep().
  static auto& pin_in(held_value& held) noexcept { return static_cast<holder&>(held).pin; }
  static result<value> value_of(context in, const object& held) {
    return pinning<Host>::pinned_value(in, static_cast<const holder&>(held).pin);
  }
  static result<value> value_of(context in, result<ref<object>> held) {
    if (!held) return std::move(held).error();
    return value_of(in, **held);
  }

  // Whether the value is the host's equivalent of Python's None. A host that has no `inspect` can
  // answer by defining its own `is_none`.
  static bool is_none([[maybe_unused]] context in, [[maybe_unused]] const value& asked) {
    if constexpr (requires { Host::is_none(asked); }) {
      return Host::is_none(asked);
    } else if constexpr (host<Host>) {
      return Host::inspect(in, asked).kind == value_kind::null;
    } else {
      return false;
    }
  }

 private:
  struct holder : held_value {
    explicit holder(typename pinning<Host>::pin held) : held_value{table}, pin{std::move(held)} {
      join_current_roots();
    }
    holder(const holder&) = delete;
    ~holder() { leave_roots(); }

    typename pinning<Host>::pin pin;
  };
  static constexpr object_operations table{"host value", &delete_object<holder>, nullptr, nullptr};
};

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
