// See presentation.h.
#pragma once

#include <mortise/value/presentation.h>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE {

std::string cdata_repr(const value& given) {
  const datum inspected = given.inspect();
  std::string contents = given.to_string();
  std::string type = inspected.kind == value_kind::integer ? "__int128"
                     : inspected.kind == value_kind::real  ? "long double"
                                                           : "_Complex";
  if (inspected.kind == value_kind::pointer) {
    type = inspected.pointer.type->name();
    contents = given.is_null() ? "NULL" : contents.substr(contents.rfind(')') + 1);
  } else if (inspected.kind == value_kind::data) {
    type = inspected.data->type->name();
    if (contents.starts_with(type + ' ')) contents.erase(0, type.size() + 1);
  }
  return detail::concat("<cdata '", type, "' ", contents, '>');
}

}  // namespace MORTISE_NAMESPACE
