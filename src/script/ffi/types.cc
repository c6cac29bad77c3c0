// C's types as a script names them: as text, or as the objects that ffi.typeof() gives.
#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {
namespace {

result<value> object_for(runtime& in, const value& state, const ctype& given);

// It holds the ffi_state. With a `field`, it stands for that field of the type.
struct type_value : holder<1> {
  static const ctype& of(const container& self) {
    return *static_cast<const type_value&>(self).named;
  }
  static result<bool> on_equals(const container& self, const value& other) {
    const type_value* const second = as<type_value>(other);
    return second != nullptr && second->field == static_cast<const type_value&>(self).field &&
           type_hash(of(self)) == type_hash(of(*second)) && compatible(of(self), of(*second));
  }
  static result<std::uint64_t> on_hash(const container& self) { return type_hash(of(self)); }
  static result<std::string> on_repr(const container& self) {
    return concat("<ctype '", of(self).name(), "'>");
  }

  static result<value> on_get_attribute(runtime& in, const value& given, std::string_view wanted) {
    const auto& [base, shown, member] = std::tie(
        as<type_value>(given)->held[0], as<type_value>(given)->named, as<type_value>(given)->field);
    if (member != nullptr) {
      const bit_place place = place_of(*member);
      if (wanted == "type") return object_for(in, base, *member->type);
      if (wanted == "offset") return place.offset;
      if (wanted == "bitshift") return member->is_bit_field ? value{place.first_bit} : -1;
      if (wanted == "bitsize") return member->is_bit_field ? value{member->bit_width} : -1;
      return missing_attribute(given, wanted);
    }
    const std::string_view kind = kind_name(*shown);
    const ctype& signature = shown->kind() == type_kind::pointer ? shown->element() : *shown;
    if (wanted == "cname") return shown->name();
    if (wanted == "kind") return kind;
    if (wanted == "item" && (kind == "pointer" || kind == "array"))
      return object_for(in, base, shown->element());
    if (wanted == "length" && kind == "array")
      return shown->is_complete() ? value{shown->length()} : value{};
    if (wanted == "result" && kind == "function") return object_for(in, base, signature.element());
    if (wanted == "ellipsis" && kind == "function") return signature.is_variadic();
    if (wanted == "fields" ? !shown->is_record() : wanted != "args" || kind != "function")
      return missing_attribute(given, wanted);
    value_array all;
    for (const ctype* each : signature.parameters()) {
      MORTISE_TRY_LET(parameter, object_for(in, base, *each));
      MORTISE_TRY(all.push_back(parameter));
    }
    for (const field_info& each : shown->fields()) {
      MORTISE_TRY_LET(
          pair, make_tuple(in, {each.name, make_holder<type_value>(in, {base}, shown, &each)}));
      MORTISE_TRY(all.push_back(pair));
    }
    if (wanted == "args") return tuple::make(in, std::move(all));
    return shown->is_complete() ? list::make(in, std::move(all)) : value{};
  }

  static constexpr const char* name = "ctype";
  static const object_type type;
  type_ref named;
  const field_info* field;
};
constexpr object_type type_value::type = type_for<type_value>();

// Each type has one object, but for an array whose length was chosen at run time.
result<value> object_for(runtime& in, const value& state, const ctype& given) {
  ffi_state* const own = as<ffi_state>(state);
  dict* const known = own != nullptr ? as<dict>(own->held[0]) : nullptr;
  if (known == nullptr || (given.has_elements() && !own->ffi.is_lasting(given)))
    return make_holder<type_value>(in, {state}, given, nullptr);
  const ctype& interned = own->ffi.intern(given);
  const value key = reinterpret_cast<std::uintptr_t>(&interned);
  if (*known->find(key) == nullptr)
    MORTISE_TRY(known->set(key, make_holder<type_value>(in, {state}, interned, nullptr)));
  return **known->find(key);
}

}  // namespace

result<const ctype&> type_argument(const invocation& call, bool or_value) {
  if (is_text(call[0])) {
    const result<const ctype&> found = ffi_state::of(call).type(bytes_of(call[0]));
    return found || found.error().code() != errc::not_found
               ? found
               : fail(ValueError, found.error().message());
  }
  if (const type_value* const given = as<type_value>(call[0]);
      given != nullptr && given->field == nullptr)
    return *given->named;
  const ctype* const own = or_value ? c_type_of(script_host::inspect(&call.in, call[0])) : nullptr;
  if (own != nullptr) return *own;
  return fail(TypeError, "expected a str or a ctype, not ", type_name(call[0]));
}

result<value> type_function(const invocation& call) {
  MORTISE_TRY_LET(type, type_argument(call, true));
  return object_for(call.in, call.self, type);
}

}  // namespace MORTISE_NAMESPACE::script
