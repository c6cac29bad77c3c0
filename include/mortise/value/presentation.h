// How a Python-like VM presents C values and errors, as cffi does.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <mortise/value/value.h>

namespace MORTISE_NAMESPACE {

// Nothing unless the datum is an array.
inline std::optional<std::size_t> array_length(const datum& given) noexcept {
  if (given.kind != value_kind::data || !given.data->type->has_elements()) return std::nullopt;
  const ctype& type = *given.data->type;
  const std::size_t stride = type.element().size();
  return type.is_complete() || stride == 0 ? type.length() : given.data->size / stride;
}

// What a VM's object holds after cffi's release(). Its kind is `other`, so nothing accepts it.
value released_cdata() noexcept;

// "<cdata 'int *' 0x1234>", for a pointer, a cdata, a wide number or released_cdata().
std::string cdata_repr(const value& given);

// The name of Python's exception for an error. Those about a field, an index or a null pointer have
// their own.
const char* python_class_for(errc code, bool is_about_part = false) noexcept;

}  // namespace MORTISE_NAMESPACE
