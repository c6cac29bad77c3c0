// The attributes of cffi's type objects and numbers.
#pragma once

#include <string_view>

#include <mortise/ffi/c_values.h>
#include <mortise/ffi/named_objects.h>

namespace MORTISE_NAMESPACE {

// For a message: "the real number 2.5".
using detail::describe;

// As type_registry::type(), but an unknown name is errc::invalid_argument: Python's ValueError.
inline result<const ctype&> type_by_name(type_registry& declared, std::string_view name) {
  result<const ctype&> found = declared.type(name);
  if (found || found.error().code() != errc::not_found) return found;
  return error{errc::invalid_argument, found.error().message()};
}

// Python's `real` or `imag` of a complex number. Null for any other name or datum.
inline value complex_attribute(const datum& of, std::string_view name) {
  return complex_part(of, name == "real" ? "re" : name == "imag" ? "im" : "");
}

// The attribute as a built-in value, in which each type is a type_object(). `args` is a list of
// types; `fields` is null or a list of [name, type, offset, bitshift, bitsize]; and `relements` is
// a list of [name, number]. Fails with errc::not_found if this kind of type has no such attribute.
result<value> type_attribute(const ctype& type, std::string_view name);

}  // namespace MORTISE_NAMESPACE
