// A host is the program or virtual machine whose values are converted to and from C.
//
// A host's operations take its context (a lua_State*, say), and must neither throw nor longjmp.
// They return an error instead. Mortise passes the error back to the host, which can then raise it.
// The concept lists the required operations. docs/hosts.md has the optional ones.
#pragma once

#include <concepts>
#include <string_view>
#include <type_traits>
#include <utility>

#include <mortise/base/result.h>
#include <mortise/value/datum.h>

namespace MORTISE_NAMESPACE {

class conversion_request;
class selector;

template <class Host>
concept host =
    std::is_nothrow_move_constructible_v<typename Host::pin> &&
    requires(typename Host::context context, const typename Host::value& value,
             const typename Host::pin& pin, const datum& inspected,
             result<void> (&each)(std::string_view name, const typename Host::value& item)) {
      // Returns a borrowed view of a value. The datum stays valid as long as the value does.
      { Host::inspect(context, value) } -> std::same_as<datum>;
      // Makes a value from a boolean, number, pointer or cdata. The value must hold its own
      // reference to whatever the datum borrows. Fails if the host cannot represent the datum.
      { Host::make(context, inspected) } -> std::same_as<result<typename Host::value>>;
      // Calls `each` on every item of a list or a named list, and stops at the first failure. The
      // items of a plain list have empty names.
      { Host::for_each(context, value, each) } -> std::same_as<result<void>>;
      // Makes a pin: a handle that keeps the value alive, and a string's characters in place. The
      // pin is destroyed wherever the last cdata that needs it is released.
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

// A host may define a type `callback_scope`, constructible from its context. An instance exists
// during each callback that takes host values, from before the arguments are created until the
// result is stored.
template <class Host>
auto callback_scope([[maybe_unused]] typename Host::context context) {
  if constexpr (requires { typename Host::callback_scope; }) {
    return typename Host::callback_scope{context};
  } else {
    return 0;
  }
}

// Calls `run(context)` for one callback: through Host::around_callback, if the host defines it.
template <class Host, class Run>
MORTISE_ALWAYS_INLINE inline result<void> around_callback(typename Host::context in, Run run) {
  if constexpr (requires { Host::around_callback(in, run); }) {
    return Host::around_callback(in, run);
  } else {
    return run(in);
  }
}

// Whether the host has a member called `as_callback`, of any form: if so, that name is ambiguous in
// a class that inherits it twice.
struct has_as_callback {
  int as_callback;
};
template <class Host>
struct with_second_as_callback : Host, has_as_callback {};
template <class Host>
concept names_as_callback =
    !std::is_final_v<Host> && !requires { &with_second_as_callback<Host>::as_callback; };

template <class Host>
concept has_item_setter =
    requires(typename Host::context in, const typename Host::value& each, const selector& part) {
      { Host::set_item(in, each, part, each) } -> std::same_as<result<void>>;
    };

template <class Host>
concept passes_items_by_pointer = Host::passes_items_by_pointer;

// Work that a call does once C has returned and the thread has reentered its attachment.
struct call_finisher : object {
  using object::object;
  result<void> (*finish)(call_finisher& self) = nullptr;
};

// Defined in data/host_objects.h. Returns a finisher that copies `data` into `items`.
template <host Host>
result<ref<call_finisher>> make_copy_back(typename Host::context in,
                                          const typename Host::value& items, typed_region& data);

// A type-erased reference to any host's value, for code that is compiled once for all hosts.
struct host_value {
  using item_visitor = result<void> (*)(void* state, std::string_view name, const host_value& item);
  struct operations_table {
    std::size_t value_size;
    datum (*inspect)(const host_value& self);
    result<void> (*for_each)(const host_value& self, item_visitor each, void* state);
    result<ref<region>> (*pin)(const host_value& self);
    // The next four are null if the host lacks the operation.
    result<datum> (*convert)(const host_value& self, conversion_request& request,
                             const ctype& wanted);
    result<datum> (*share)(const host_value& self);
    result<void> (*get_field)(const host_value& self, std::string_view name, item_visitor each,
                              void* state);
    result<ref<call_finisher>> (*copy_back)(const host_value& self, typed_region& data);
    bool passes_items_by_pointer;
  };

  MORTISE_DETAIL_ANY_TARGET datum inspect() const { return operations->inspect(*this); }
  // The returned region has no address or size yet: the caller sets the memory that it covers.
  MORTISE_DETAIL_ANY_TARGET result<ref<region>> pin() const { return operations->pin(*this); }
  template <class Each>
  MORTISE_DETAIL_ANY_TARGET result<void> for_each(Each each) const {
    return operations->for_each(*this, &visit_item<Each>, &each);
  }
  // Like for_each(), for a value whose datum is `inspected` and which initialises a `record`.
  template <class Each>
  MORTISE_DETAIL_ANY_TARGET result<void> for_each_field(const datum& inspected, const ctype& record,
                                                        Each each) const {
    if (!inspected.is_object()) return for_each(each);
    if (operations->get_field == nullptr)
      return error{errc::unsupported, "a host that gives datum::of_object() needs get_field"};
    if (!record.is_record())
      return error{errc::type_mismatch, record.name() + " takes a list, not an object"};
    for (const field_info& field : record.fields()) {
      if (auto done = operations->get_field(*this, field.name, &visit_item<Each>, &each); !done)
        return done;
    }
    return {};
  }
  template <class Each>
  static result<void> visit_item(void* each, std::string_view name, const host_value& item) {
    return (*static_cast<Each*>(each))(name, item);
  }
  // The value `index` places further on in an array.
  host_value operator+(std::size_t index) const noexcept {
    return {operations, context, static_cast<const char*>(value) + index * operations->value_size};
  }
  host_value operator-(std::size_t index) const noexcept {
    return {operations, context, static_cast<const char*>(value) - index * operations->value_size};
  }

  const operations_table* operations;
  const void* context;
  const void* value;
};

// Implements host_value::operations_table for one host.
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
  static constexpr bool has_convert =
      requires(context in, const value& given, conversion_request& request) {
        Host::convert(in, given, request);
      };
  static constexpr bool has_as_callback = requires(
      context in, const value& given, const ctype& type) { Host::as_callback(in, given, type); };
  static_assert(has_as_callback || !names_as_callback<Host>,
                "mortise: as_callback must be callable as (context, value, const ctype&)");

  // A host that defines `as_callback` can pass its own functions as C function pointers. The host
  // must keep alive the callback that the returned datum refers to. For a value that is not a
  // function, `as_callback` must return the same as `inspect`.
  static result<datum> convert(const host_value& self, [[maybe_unused]] conversion_request& request,
                               [[maybe_unused]] const ctype& wanted) {
    if constexpr (has_as_callback) {
      if (wanted.kind() == type_kind::pointer && wanted.element().kind() == type_kind::function &&
          inspect(self).kind == value_kind::other)
        return Host::as_callback(context_of(self), value_of(self), wanted);
    }
    if constexpr (has_convert) return Host::convert(context_of(self), value_of(self), request);
    return inspect(self);
  }

  static constexpr host_value::operations_table make_table() {
    host_value::operations_table made{sizeof(value), &inspect, &for_each,
                                      &pin,          nullptr,  nullptr,
                                      nullptr,       nullptr,  passes_items_by_pointer<Host>};
    if constexpr (has_convert || has_as_callback) made.convert = &convert;
    if constexpr (requires(context in, const value& given) {
                    { Host::share(in, given) } -> std::same_as<result<datum>>;
                  }) {
      made.share = [](const host_value& self) {
        return Host::share(context_of(self), value_of(self));
      };
    }
    if constexpr (requires(context in, const value& given, result<void> (&each)(const value&)) {
                    Host::get_field(in, given, std::string_view{}, each);
                  }) {
      made.get_field = [](const host_value& self, std::string_view name,
                          host_value::item_visitor each, void* state) -> result<void> {
        return Host::get_field(context_of(self), value_of(self), name,
                               [&](const value& item) MORTISE_DETAIL_ANY_TARGET {
                                 return each(state, name, erase(context_of(self), &item));
                               });
      };
    }
    if constexpr (has_item_setter<Host>) {
      made.copy_back = [](const host_value& self, typed_region& data) {
        return make_copy_back<Host>(context_of(self), value_of(self), data);
      };
    }
    return made;
  }
  // If a host's pins hold references to Mortise's objects, the host defines `visit_pin` to report
  // those references to cycle collectors.
  static void visit(const object& holder, object_visitor each, void* state) {
    const typename Host::pin& held = static_cast<const pin_holder&>(holder).pin;
    if constexpr (requires { Host::visit_pin(held, each, state); })
      Host::visit_pin(held, each, state);
  }

  static constexpr object_operations pin_operations{
      "pin", &delete_object<pin_holder>, &visit, nullptr, nullptr, nullptr, &all_loan_lists};
  static constexpr host_value::operations_table table = make_table();
};

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
