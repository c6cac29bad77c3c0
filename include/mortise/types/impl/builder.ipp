// The parts of builder.h that derive pointer, array, function and variant types.
#pragma once

#include <mortise/types/builder.h>

#include <algorithm>
#include <utility>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/types/impl/factory.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

result<type_ref> as_type_ref(result<const ctype&> made) {
  if (!made) return std::move(made).error();
  return type_ref{*made};
}

}  // namespace
}  // namespace detail

MORTISE_NOINLINE const ctype* flexible_part(const ctype& type, std::size_t& offset) noexcept {
  if (type.kind() == type_kind::array) return type.is_complete() ? nullptr : &type;
  if (type.kind() != type_kind::struct_type || type.members().empty()) return nullptr;
  const field_info& last = *std::max_element(
      type.members().rbegin(), type.members().rend(),
      [](const field_info& a, const field_info& b) { return a.bit_offset < b.bit_offset; });
  offset += last.offset();
  return flexible_part(*last.type, offset);
}

result<type_ref> pointer_to(const ctype& pointee) {
  return detail::as_type_ref(make_pointer(*detail::arena::create(), pointee));
}

result<type_ref> array_of(const ctype& element, std::size_t length) {
  return detail::as_type_ref(make_array(*detail::arena::create(), element, length, true));
}

result<type_ref> flexible_array_of(const ctype& element) {
  return detail::as_type_ref(make_array(*detail::arena::create(), element, 0, false));
}

type_ref const_of(const ctype& type) { return make_const(*detail::arena::create(), type); }

result<type_ref> big_endian_of(const ctype& type) {
  return detail::as_type_ref(make_big_endian(*detail::arena::create(), type));
}

type_ref clone(const ctype& type, std::string_view name) {
  return make_typedef(*detail::arena::create(), type, name);
}

result<type_ref> with_traits(const ctype& signature, const function_traits& traits) {
  const std::size_t count = signature.parameters().size();
  if (signature.kind() != type_kind::function)
    return detail::fail(errc::type_mismatch, signature.name(), " is not a function type");
  const bool has_format = traits.format != format_style::none;
  if (traits.parameters.size() > count || (has_format && traits.format_parameter >= count) ||
      ((has_format || traits.has_sentinel) && !signature.is_variadic())) {
    return detail::fail(errc::invalid_type, "the traits need more arguments than ",
                        signature.name(), " has");
  }
  const detail::arena::handle type_arena = detail::arena::create();
  std::vector<parameter_traits> parameters{traits.parameters.begin(), traits.parameters.end()};
  for (parameter_traits& each : parameters) each.name = type_arena->copy(each.name);
  function_traits copied = traits;
  copied.parameters = parameters;
  return type_ref{detail::make_with_traits(*type_arena, signature, copied)};
}

result<type_ref> with_convention(const ctype& signature, calling_convention convention) {
  return detail::as_type_ref(make_with_convention(*detail::arena::create(), signature, convention));
}

result<type_ref> function_type(const ctype& returns, std::span<const type_ref> parameters,
                               bool is_variadic) {
  std::vector<const ctype*> types;
  types.reserve(parameters.size());
  for (const type_ref& parameter : parameters) types.push_back(&*parameter);
  return detail::as_type_ref(
      make_function(*detail::arena::create(), returns, types,
                    is_variadic ? detail::more_arguments::ellipsis : detail::more_arguments::none));
}

}  // namespace MORTISE_NAMESPACE
