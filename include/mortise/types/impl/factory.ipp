// Makes and checks derived run-time types: pointers, arrays, functions, vectors and variants.
#pragma once

#include <mortise/types/impl/factory.h>

#include <algorithm>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

result<const ctype&> adjust_parameter(arena& type_arena, const ctype& parameter) {
  if (parameter.kind() == type_kind::array) return make_pointer(type_arena, parameter.element());
  if (parameter.kind() == type_kind::function) return make_pointer(type_arena, parameter);
  if (parameter.kind() == type_kind::void_type) {
    return fail(errc::invalid_type, "a parameter cannot be void");
  }
  return parameter;
}

}  // namespace

std::size_t depth_of(const ctype& type) { return data_of(type.canonical()).depth; }

result<void> set_depth(type_data& data, std::size_t deepest_part) {
  if (deepest_part >= max_nesting) {
    return fail(errc::limit_exceeded, "types are nested more than ", max_nesting, " deep");
  }
  data.depth = static_cast<std::uint16_t>(deepest_part + 1);
  return {};
}

result<const ctype&> make_pointer(arena& type_arena, const ctype& pointee) {
  type_data data = pointer_data(pointee.target());
  data.element = &pointee;
  // Nothing recurses through a pointer to a struct, so linked structs have no limit.
  MORTISE_TRY(set_depth(data, pointee.is_record() ? 0 : depth_of(pointee)));
  type_arena.depend_on(pointee);
  return type_arena.add(data);
}

result<const ctype&> make_array(arena& type_arena, const ctype& element, std::size_t length,
                                bool is_complete) {
  if (!element.is_complete()) {
    return fail(errc::incomplete_type, "an array cannot hold the incomplete type ", element.name());
  }
  if (element.size() % element.alignment() != 0) {
    return fail(errc::invalid_type, "an array cannot hold ", element.name(),
                ", whose size is not a multiple of its alignment");
  }
  if (length > facts_of(element.target()).max_object_size / larger(element.size(), 1)) {
    return fail(errc::limit_exceeded, "the size of ", length, " elements of ", element.name(),
                " overflows");
  }
  type_data data = array_data(element, length, is_complete);
  MORTISE_TRY(set_depth(data, depth_of(element)));
  type_arena.depend_on(element);
  return type_arena.add(data);
}

result<const ctype&> make_function(arena& type_arena, const ctype& returns,
                                   std::span<const ctype* const> parameters, more_arguments more) {
  if (parameters.size() > max_parameters) {
    return fail(errc::limit_exceeded, "a function can have at most ", max_parameters,
                " parameters, not ", parameters.size());
  }
  if (returns.kind() == type_kind::array || returns.kind() == type_kind::function) {
    return fail(errc::invalid_type, "a function cannot return ", returns.name(),
                "; return a pointer");
  }
  const std::span<const ctype*> adjusted = type_arena.copy(parameters);
  std::size_t deepest = depth_of(returns);
  for (const ctype*& parameter : adjusted) {
    if (parameter->target() != returns.target()) {
      return fail(errc::invalid_type, "a function's types must be laid out for one target");
    }
    MORTISE_TRY_LET(decayed, adjust_parameter(type_arena, *parameter));
    parameter = &decayed;
    deepest = larger(deepest, depth_of(decayed));
    type_arena.depend_on(decayed);
  }
  type_data data =
      function_data(returns, adjusted.data(), adjusted.size(), more != more_arguments::none);
  data.is_unprototyped = more == more_arguments::unprototyped;
  MORTISE_TRY(set_depth(data, deepest));
  type_arena.depend_on(returns);
  return type_arena.add(data);
}

result<const ctype&> make_vector(arena& type_arena, const ctype& element, std::size_t size) {
  const bool is_number = (element.is_integral() && element.kind() != type_kind::boolean) ||
                         element.kind() == type_kind::real;
  if (!is_number || !element.is_complete() || size < element.size() || !is_valid_alignment(size) ||
      size % element.size() != 0) {
    return fail(errc::invalid_type, "a vector holds a power of two of integers or reals, not ",
                size, " bytes of ", element.name());
  }
  type_arena.depend_on(element);
  const std::size_t alignment = smaller(size, facts_of(element.target()).max_vector_alignment);
  const ctype& made = type_arena.add(vector_data(element.canonical(), size, alignment));
  return element.is_const() ? make_const(type_arena, made) : made;
}

result<const ctype&> make_with_convention(arena& type_arena, const ctype& function,
                                          calling_convention convention) {
  const target_facts facts = facts_of(function.target());
  if (function.kind() != type_kind::function)
    return fail(errc::type_mismatch, function.name(), " is not a function type");
  if (convention == function.convention() || facts.system == system_kind::windows) return function;
  if (facts.processor != processor_kind::x86_64)
    return fail(errc::unsupported, "ms_abi is supported only on x86-64");
  type_data data = data_of(function.canonical());
  data.convention = convention;
  type_arena.depend_on(function);
  const ctype& made = type_arena.add(data);
  return &function.traits() == &no_traits ? made
                                          : make_with_traits(type_arena, made, function.traits());
}

const ctype& make_realigned(arena& type_arena, const ctype& type, std::size_t alignment) {
  type_arena.depend_on(type);
  return type_arena.add(realigned_data(type, alignment));
}

const ctype& make_renamed(arena& type_arena, const ctype& type, symbol_rename rename) {
  type_data data = variant_data(type);
  data.rename = type_arena.copy(std::span<const symbol_rename>{&rename, 1}).data();
  type_arena.depend_on(type);
  return type_arena.add(data);
}

const ctype& make_with_traits(arena& type_arena, const ctype& function, function_traits traits) {
  traits.parameters = type_arena.copy(traits.parameters);
  type_data data = variant_data(function);
  data.traits = type_arena.copy(std::span<const function_traits>{&traits, 1}).data();
  type_arena.depend_on(function);
  return type_arena.add(data);
}

const ctype& make_const(arena& type_arena, const ctype& type) {
  if (type.is_const() || type.kind() == type_kind::function) return type;
  type_arena.depend_on(type);
  if (type.kind() != type_kind::array) return type_arena.add(const_data(type));

  // In C it is an array's elements that are const.
  type_data data =
      array_data(make_const(type_arena, type.element()), type.length(), type.is_complete());
  data.alignment = static_cast<std::uint32_t>(type.alignment());
  data.depth = static_cast<std::uint16_t>(depth_of(type));
  return type_arena.add(data);
}

const ctype& make_typedef(arena& type_arena, const ctype& type, std::string_view name) {
  type_data data = variant_data(type);
  data.name = type_arena.copy(name);
  type_arena.depend_on(type);
  return type_arena.add(data);
}

ctype& declare_tagged(arena& type_arena, type_kind kind, std::string_view tag, target machine) {
  type_data data{.kind = kind, .target = machine, .is_complete = false, .alignment = 1};
  if (!tag.empty()) {
    const std::string_view keyword = kind == type_kind::enumeration  ? "enum "
                                     : kind == type_kind::union_type ? "union "
                                                                     : "struct ";
    char* const letters = type_arena.allocate<char>(keyword.size() + tag.size());
    data.name = {letters, std::ranges::copy(tag, std::ranges::copy(keyword, letters).out).out};
    data.scoped_tag = data.name.substr(data.name.size() - tag.size());
  }
  return type_arena.add(data);
}

void name_untagged_type(ctype& type, std::string_view name) {
  type_data& data = type_access::mutable_data(type);
  data.name = data.scoped_tag = name;
}

}  // namespace MORTISE_NAMESPACE::detail
