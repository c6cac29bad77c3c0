// The host of plain C++ programs: its values are mortise::value, and it needs no context.
#pragma once

#include <span>
#include <string_view>

#include <mortise/value/host.h>
#include <mortise/value/value.h>

namespace mortise {

struct builtin_host {
  struct context {};
  using value = mortise::value;
  using pin = mortise::value;

  static datum inspect(context /*none*/, const value& shown) noexcept { return shown.inspect(); }

  static result<value> make(context /*none*/, const datum& shown) {
    if (shown.kind == value_kind::integer && !shown.is_wide) return shown.integer;
    if (shown.kind == value_kind::real && !shown.is_wide) return shown.real;
    return value::of(shown);
  }

  template <class Each>
  static result<void> for_each(context /*none*/, const value& list, Each&& each) {
    const bool is_named = list.kind() == value_kind::named;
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

}  // namespace mortise
