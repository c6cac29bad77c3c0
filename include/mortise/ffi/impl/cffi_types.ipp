// See cffi_types.h.
#pragma once

#include <mortise/ffi/cffi_types.h>

#include <vector>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE {

result<value> type_attribute(const ctype& type, std::string_view name) {
  const std::string_view kind = kind_name(type);
  const ctype& signature = type.kind() == type_kind::pointer ? type.element() : type;
  std::vector<value> items;
  if (name == "cname") return type.name();
  if (name == "kind") return kind;
  if (name == "item" && (kind == "pointer" || kind == "array")) return type_object(type.element());
  if (name == "length" && kind == "array")
    return type.is_complete() ? value{type.length()} : value{};
  if (name == "result" && kind == "function") return type_object(signature.element());
  if (name == "ellipsis" && kind == "function") return signature.is_variadic();
  if (name == "args" && kind == "function") {
    for (const ctype* const each : signature.parameters()) items.push_back(type_object(*each));
  } else if (name == "relements" && kind == "enum") {
    for (const enumerator& each : type.enumerators())
      items.push_back(value::list({each.name, each.value}));
  } else if (name == "fields" && type.is_record()) {
    if (!type.is_complete()) return value{};
    for (const field_info& each : type.fields()) {
      const bit_place place = place_of(each);
      items.push_back(value::list({each.name, type_object(*each.type), place.offset,
                                   each.is_bit_field ? value{place.first_bit} : -1,
                                   each.is_bit_field ? value{each.bit_width} : -1}));
    }
  } else {
    return detail::fail(errc::not_found, "ctype '", type.name(), "' has no attribute '", name,
                        '\'');
  }
  return value::list(items);
}

}  // namespace MORTISE_NAMESPACE
