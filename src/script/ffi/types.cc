// C's types as a script names them: as text, or as the objects that ffi.typeof() gives.
#include <mortise/types/compare.h>
#include <mortise/types/impl/arena.h>

#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {
namespace {

std::string_view kind_name(const ctype& type) {
  switch (type.kind()) {
    case type_kind::void_type: return "void";
    case type_kind::enumeration: return "enum";
    case type_kind::struct_type: return "struct";
    case type_kind::union_type: return "union";
    case type_kind::array:
    case type_kind::vector: return "array";
    case type_kind::function: return "function";
    case type_kind::pointer:
      return type.element().kind() == type_kind::function ? "function" : "pointer";
    default: return "primitive";
  }
}

// Compatible types share it, unless they differ in an array's length or a tag.
std::uint64_t hash_of(const ctype& type) {
  std::uint64_t hash =
      static_cast<std::uint64_t>(type.kind()) + std::hash<std::string_view>{}(type.tag());
  const auto add = [&hash](std::uint64_t part) { hash = c::mix_bits(hash) + part; };
  add(type.has_elements()                          ? type.length()
      : type.is_arithmetic() && type.tag().empty() ? type.size()
                                                   : 0);
  if (type.kind() == type_kind::pointer || type.kind() == type_kind::function ||
      type.has_elements())
    add(hash_of(type.element()));
  for (const ctype* parameter : type.parameters()) add(hash_of(*parameter));
  return hash;
}

struct type_value : holder<1> {
  static value make(runtime& in, const ctype& inspected) {
    return make_holder<type_value>(in, {}, type_ref{inspected});
  }
  static const ctype& of(const container& self) {
    return *static_cast<const type_value&>(self).inspected;
  }

  static result<bool> on_equals(const container& self, const value& other) {
    return as<type_value>(other) != nullptr &&
           hash_of(of(self)) == hash_of(of(*as<type_value>(other))) &&
           compatible(of(self), of(*as<type_value>(other)));
  }
  static result<std::uint64_t> on_hash(const container& self) { return hash_of(of(self)); }
  static result<std::string> on_repr(const container& self) {
    return concat("<ctype '", of(self).name(), "'>");
  }

  static result<value> on_get_attribute(runtime& in, const value& self, std::string_view wanted) {
    const ctype& own = of(*as<type_value>(self));
    const std::string_view kind = kind_name(own);
    const ctype& signature = c::function_in(own);
    if (wanted == "cname") return own.name();
    if (wanted == "kind") return kind;
    if (wanted == "item" && (kind == "pointer" || kind == "array")) return make(in, own.element());
    if (wanted == "length" && kind == "array")
      return own.is_complete() ? value{own.length()} : value{};
    if (wanted == "result" && kind == "function") return make(in, signature.element());
    if (wanted != "args" || kind != "function") return missing_attribute(self, wanted);
    value_array parameters;
    for (const ctype* each : signature.parameters())
      MORTISE_TRY(parameters.push_back(make(in, *each)));
    return tuple::make(in, std::move(parameters));
  }

  static constexpr const char* name = "ctype";
  static const object_type type;
  type_ref inspected;
};
constexpr object_type type_value::type = type_for<type_value>();

}  // namespace

// It holds a dict of the types that have been named, since a loop names the same ones.
result<const ctype&> ffi_state::type_named(const value& spelling) const {
  if (const type_value* const given = as<type_value>(spelling)) return *given->inspected;
  if (!is_text(spelling))
    return fail(TypeError, "expected a str or a ctype, not ", type_name(spelling));
  dict* const known = as<dict>(held[0]);
  if (const value* const found = known != nullptr ? *known->find(spelling) : nullptr)
    return *reinterpret_cast<const ctype*>(words_of(*found).payload);
  const result<const ctype&> parsed = declared.type(bytes_of(spelling));
  if (!parsed)
    return parsed.error().code() == errc::not_found ? fail(ValueError, parsed.error().message())
                                                    : parsed.error();
  const ctype& found = *parsed;
  if (known != nullptr) MORTISE_TRY(known->set(spelling, reinterpret_cast<std::uintptr_t>(&found)));
  return found;
}

result<value> c_type_function(const invocation& call) {
  MORTISE_TRY_LET(given, as<native_function>(call[0]) != nullptr ? to_c(call[0]) : call[0]);
  if (const ctype* const own = c_type_of(given)) return type_value::make(call.in, *own);
  MORTISE_TRY_LET(named, ffi_state::of(call).type_named(given));
  return type_value::make(call.in, named);
}

}  // namespace MORTISE_NAMESPACE::script
