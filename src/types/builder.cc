#include <mortise/types/builder.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "src/base/failure.h"
#include "src/types/factory.h"

namespace mortise {
namespace {

using detail::arena;

result<type_ref> owned(result<const ctype&> made) {
  if (!made) return std::move(made).error();
  return type_ref{*made};
}

}  // namespace

const ctype* flexible_part(const ctype& type, std::size_t& offset) noexcept {
  if (type.kind() == type_kind::array) return type.is_complete() ? nullptr : &type;
  if (type.kind() != type_kind::struct_type || type.members().empty()) return nullptr;
  const field_info& last = *std::max_element(
      type.members().rbegin(), type.members().rend(),
      [](const field_info& a, const field_info& b) { return a.bit_offset < b.bit_offset; });
  offset += last.offset();
  return flexible_part(*last.type, offset);
}

result<type_ref> pointer_to(const ctype& pointee) {
  return owned(make_pointer(*arena::create(), pointee));
}

result<type_ref> array_of(const ctype& element, std::size_t length) {
  return owned(make_array(*arena::create(), element, length, true));
}

result<type_ref> flexible_array_of(const ctype& element) {
  return owned(make_array(*arena::create(), element, 0, false));
}

type_ref const_of(const ctype& type) { return make_const(*arena::create(), type); }

result<type_ref> big_endian_of(const ctype& type) {
  return owned(make_big_endian(*arena::create(), type));
}

type_ref clone(const ctype& type, std::string_view name) {
  return make_typedef(*arena::create(), type, name);
}

result<type_ref> with_traits(const ctype& function, const function_traits& traits) {
  const std::size_t count = function.parameters().size();
  if (function.kind() != type_kind::function)
    return detail::fail(errc::type_mismatch, function.name(), " is not a function type");
  const bool has_format = traits.format != format_style::none;
  if (traits.parameters.size() > count || (has_format && traits.format_parameter >= count) ||
      ((has_format || traits.has_sentinel) && !function.is_variadic())) {
    return detail::fail(errc::invalid_type, "the traits need more arguments than ", function.name(),
                        " has");
  }
  const arena::handle home = arena::create();
  std::vector<parameter_traits> parameters{traits.parameters.begin(), traits.parameters.end()};
  for (parameter_traits& each : parameters) each.name = home->copy(each.name);
  function_traits copied = traits;
  copied.parameters = parameters;
  return type_ref{detail::make_with_traits(*home, function, copied)};
}

result<type_ref> function_type(const ctype& returns, std::span<const type_ref> parameters,
                               bool is_variadic) {
  std::vector<const ctype*> types;
  types.reserve(parameters.size());
  for (const type_ref& parameter : parameters) types.push_back(&*parameter);
  return owned(
      make_function(*arena::create(), returns, types,
                    is_variadic ? detail::more_arguments::ellipsis : detail::more_arguments::none));
}

}  // namespace mortise
