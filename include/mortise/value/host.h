// A host is the program or virtual machine whose values go to and come from C.
//
// Its operations take its context (a lua_State*, say), and must neither throw nor longjmp: they
// return an error, which Mortise returns in turn, and the host raises afterwards.
#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>
#include <utility>

#include <mortise/base/result.h>
#include <mortise/value/datum.h>

namespace MORTISE_NAMESPACE {

template <class Host>
concept host =
    std::is_nothrow_move_constructible_v<typename Host::pin> &&
    requires(typename Host::context context, const typename Host::value& value,
             const typename Host::pin& pin, const datum& inspected,
             result<void> (&each)(std::string_view name, const typename Host::value& item)) {
      // Shows a value. The datum stays good as long as the value does.
      { Host::inspect(context, value) } -> std::same_as<datum>;
      // Makes a value from a boolean, number, pointer or data, keeping its own count on whatever
      // the datum borrows; or says why the host cannot hold it.
      { Host::make(context, inspected) } -> std::same_as<result<typename Host::value>>;
      // Calls `each` on the items of a list (with no name) or a named list, until one fails.
      { Host::for_each(context, value, each) } -> std::same_as<result<void>>;
      // A handle that keeps the value alive, and its characters in place, until it is destroyed.
      // That happens wherever the last cdata that needs it is dropped.
      { Host::make_pin(context, value) } -> std::same_as<result<typename Host::pin>>;
      { Host::pinned_value(context, pin) } -> std::same_as<result<typename Host::value>>;
    };

namespace detail {

// The default argument wherever a context is taken.
template <class Host>
constexpr typename Host::context no_context() noexcept {
  static_assert(std::is_empty_v<typename Host::context>,
                "mortise: this host has a context, which must be passed as the last argument");
  return {};
}

// A host may have a `callback_scope`, made from its context. One lives through each callback that
// takes values, from before the arguments are made until the result is stored.
template <class Host>
auto callback_scope([[maybe_unused]] typename Host::context context) {
  if constexpr (requires { typename Host::callback_scope; }) {
    return typename Host::callback_scope{context};
  } else {
    return 0;
  }
}

// Any host's value, as the compiled core sees it.
struct host_value {
  using item_visitor = result<void> (*)(void* state, std::string_view name, const host_value& item);
  struct operations_table {
    std::size_t value_size;
    datum (*inspect)(const host_value& self);
    result<void> (*for_each)(const host_value& self, item_visitor each, void* state);
    result<ref<region>> (*pin)(const host_value& self);
    result<datum> (*as_callback)(const host_value& self, const ctype& pointer_type);  // may be null
  };

  MORTISE_DETAIL_ANY_TARGET datum inspect() const { return operations->inspect(*this); }
  // Where a pointer of this type is wanted.
  MORTISE_DETAIL_ANY_TARGET result<datum> inspect_for(const ctype& pointer_type) const {
    const datum inspected = inspect();
    const bool may_call_back = inspected.kind == value_kind::other &&
                               operations->as_callback != nullptr &&
                               pointer_type.element().kind() == type_kind::function;
    return may_call_back ? operations->as_callback(*this, pointer_type) : inspected;
  }
  // The region is empty; the caller says what memory it stands for.
  MORTISE_DETAIL_ANY_TARGET result<ref<region>> pin() const { return operations->pin(*this); }
  template <class Each>
  MORTISE_DETAIL_ANY_TARGET result<void> for_each(Each each) const {
    const item_visitor call = [](void* state, std::string_view name, const host_value& item) {
      return (*static_cast<Each*>(state))(name, item);
    };
    return operations->for_each(*this, call, &each);
  }
  // The value `index` places further on in an array.
  host_value operator+(std::size_t index) const noexcept {
    return {operations, context, static_cast<const char*>(value) + index * operations->value_size};
  }

  const operations_table* operations;
  const void* context;
  const void* value;
};

// Fills that table for one host.
template <host Host>
class host_adapter {
  using context = typename Host::context;
  using value = typename Host::value;

 public:
  // Borrows both arguments.
  static host_value erase(const context& in, const value* erased) noexcept {
    return {&table, &in, erased};
  }

  // Null unless the object is one of this host's pins.
  static const typename Host::pin* pin_in(const object& candidate) noexcept {
    return candidate.operations == &pin_operations ? &static_cast<const pin_holder&>(candidate).pin
                                                   : nullptr;
  }

  static result<value> pinned_value(context in, const region& pinned) {
    if (pinned.operations != &pin_operations) {
      return error{errc::type_mismatch, "this host_object was stored by another host"};
    }
    return Host::pinned_value(in, static_cast<const pin_holder&>(pinned).pin);
  }

 private:
  struct pin_holder : region {
    explicit pin_holder(typename Host::pin held) : region{pin_operations}, pin{std::move(held)} {}
    typename Host::pin pin;
  };

  static const context& context_of(const host_value& self) noexcept {
    return *static_cast<const context*>(self.context);
  }
  static const value& value_of(const host_value& self) noexcept {
    return *static_cast<const value*>(self.value);
  }
  static datum inspect(const host_value& self) {
    return Host::inspect(context_of(self), value_of(self));
  }
  static result<void> for_each(const host_value& self, host_value::item_visitor each, void* state) {
    return Host::for_each(context_of(self), value_of(self),
                          [&](std::string_view name, const value& item) MORTISE_DETAIL_ANY_TARGET {
                            return each(state, name, erase(context_of(self), &item));
                          });
  }
  static result<ref<region>> pin(const host_value& self) {
    result<typename Host::pin> made = Host::make_pin(context_of(self), value_of(self));
    if (!made) return std::move(made).error();
    return ref<region>::adopt(new pin_holder{*std::move(made)});
  }
  // A host that has `as_callback` lets its own functions pass for function pointers. It keeps the
  // callback that the datum shows alive; for any other value it gives what `inspect` does.
  static constexpr auto as_callback() {
    result<datum> (*adapted)(const host_value&, const ctype&) = nullptr;
    if constexpr (requires { &Host::as_callback; }) {
      adapted = [](const host_value& self, const ctype& pointer_type) {
        return Host::as_callback(context_of(self), value_of(self), pointer_type);
      };
    }
    return adapted;
  }
  // A host whose pins are counts on Mortise's objects shows them to collectors through visit_pin.
  static void visit(const object& holder, object_visitor each, void* state) {
    const typename Host::pin& held = static_cast<const pin_holder&>(holder).pin;
    if constexpr (requires { Host::visit_pin(held, each, state); })
      Host::visit_pin(held, each, state);
  }

  static constexpr object_operations pin_operations{
      "pin", &delete_object<pin_holder>, &visit, nullptr, nullptr, nullptr, &all_loan_lists};
  static constexpr host_value::operations_table table{sizeof(value), &inspect, &for_each, &pin,
                                                      as_callback()};
};

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
