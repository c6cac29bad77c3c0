// C's types as a script names them: as text, or as the objects that ffi.typeof() gives.
#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {
namespace {

result<value> object_for(runtime& in, const value& state, const ctype& given);

// It holds the field's attributes.
struct field_value : holder<4> {
  static result<value> on_get_attribute(runtime& /*in*/, const value& self,
                                        std::string_view wanted) {
    static constexpr std::string_view names[] = {"type", "offset", "bitshift", "bitsize"};
    const auto* const found = std::ranges::find(names, wanted);
    if (found == std::end(names)) return missing_attribute(self, wanted);
    return as<field_value>(self)->held[found - names];
  }

  static constexpr const char* name = "CField";
  static const object_type type;
};
constexpr object_type field_value::type = type_for<field_value>();

// It holds the ffi_state.
struct type_value : holder<1> {
  static const ctype& of(const container& self) {
    return *static_cast<const type_value&>(self).named;
  }
  static result<bool> on_equals(const container& self, const value& other) {
    const type_value* const second = as<type_value>(other);
    return second != nullptr && type_hash(of(self)) == type_hash(of(*second)) &&
           compatible(of(self), of(*second));
  }
  static result<std::uint64_t> on_hash(const container& self) { return type_hash(of(self)); }
  static result<std::string> on_repr(const container& self) {
    return concat("<ctype '", of(self).name(), "'>");
  }

  static result<value> on_get_attribute(runtime& in, const value& given, std::string_view wanted) {
    const result<value> found = type_attribute(of(*as<type_value>(given)), wanted);
    if (!found || wanted == "relements") return missing_attribute(given, wanted);
    const auto object_in = [&](const value& part) {
      const ctype* const named_type = type_in(part.inspect());
      return named_type != nullptr ? object_for(in, as<type_value>(given)->held[0], *named_type)
                                   : part;
    };
    if (found->kind() != value_kind::list) return object_in(*found);
    value_array all;
    for (const value& each : found->items()) {
      const std::span<const value> field = each.items();
      MORTISE_TRY_LET(part, object_in(field.empty() ? each : field[1]));
      if (field.empty()) {
        MORTISE_TRY(all.push_back(part));
        continue;
      }
      const value described = make_holder<field_value>(in, {part, field[2], field[3], field[4]});
      MORTISE_TRY_LET(pair, make_tuple(in, {field[0], described}));
      MORTISE_TRY(all.push_back(pair));
    }
    return wanted == "args" ? tuple::make(in, std::move(all)) : list::make(in, std::move(all));
  }

  static constexpr const char* name = "ctype";
  static const object_type type;
  type_ref named;
};
constexpr object_type type_value::type = type_for<type_value>();

// Each type has one object, but for an array whose length was chosen at run time.
result<value> object_for(runtime& in, const value& state, const ctype& given) {
  ffi_state* const own = as<ffi_state>(state);
  dict* const known = own != nullptr ? as<dict>(own->held[0]) : nullptr;
  if (known == nullptr || (given.has_elements() && !own->ffi.is_lasting(given)))
    return make_holder<type_value>(in, {state}, given);
  const ctype& interned = own->ffi.intern(given);
  const value key = reinterpret_cast<std::uintptr_t>(&interned);
  if (*known->find(key) == nullptr)
    MORTISE_TRY(known->set(key, make_holder<type_value>(in, {state}, interned)));
  return **known->find(key);
}

}  // namespace

result<const ctype&> type_argument(const invocation& call, bool or_value) {
  if (is_text(call[0])) return type_by_name(ffi_state::of(call), bytes_of(call[0]));
  if (const type_value* const given = as<type_value>(call[0])) return *given->named;
  const ctype* const own = or_value ? c_type_of(script_host::inspect(&call.in, call[0])) : nullptr;
  if (own != nullptr) return *own;
  return fail(TypeError, "expected a str or a ctype, not ", type_name(call[0]));
}

result<value> type_function(const invocation& call) {
  MORTISE_TRY_LET(type, type_argument(call, true));
  return object_for(call.in, call.self, type);
}

}  // namespace MORTISE_NAMESPACE::script
