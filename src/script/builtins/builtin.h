// Python's builtin functions and types, and what the files that define them share.
#pragma once

#include <optional>

#include <mortise/state/name_table.h>

#include "src/script/builtins/signature.h"
#include "src/script/builtins/text_builder.h"

namespace MORTISE_NAMESPACE::script {

using maybe_item = result<std::optional<value>>;
using builtin_table = std::span<const builtin>;

// A static object that can be called, and fires no event. It has a count of its own, so never goes.
struct callable_object : object {
  constexpr callable_object(const object_operations& table, const builtin& called)
      : object{table}, action{called} {}
  value as_value() { return value{ref<object>::share(this)}; }

  const builtin action;
};
extern const object_operations intrinsic_operations;
extern const object_operations type_operations;

struct type_parts {
  const builtin_table* methods[4]{};
  const builtin_table* class_methods = nullptr;
  std::string_view lacking{};  // CPython's attributes that we do not have, for is_among()
};

// Its instances are the values whose type_name() is its name.
struct type_object : callable_object {
  constexpr explicit type_object(const builtin& constructor, const type_parts& own = {})
      : callable_object{type_operations, constructor}, parts{own} {}

  bool has_instance(const value& given) const noexcept;
  const value* find_method(std::string_view name) const;

  const type_parts parts;
};

// For the constructor of a type that we cannot make instances of.
result<value> refuse_construction(const invocation& call);

// types.cc. The first is null for an exception, and for a type that we do not model.
type_object* type_for_value(const value& given) noexcept;
bool is_type(const value& given) noexcept;
bool is_callable(const value& given) noexcept;
// Null unless it is a callable_object.
const builtin* static_callable(const value& given) noexcept;
result<void> install_builtins(const name_table& builtins);

// attributes.cc. Nothing, where the object's own slot or the usual error must answer.
std::optional<result<value>> builtin_attribute(runtime& in, const value& of, std::string_view name);
error unsupported_attribute(const value& of, std::string_view name);

// numbers.cc
extern type_object int_type, bool_type, float_type;
extern const builtin_table number_functions;
result<double> to_real(const value& given);

// strings.cc, splitting.cc and letters.cc
extern type_object str_type, bytes_type;
extern const builtin_table string_functions, splitting_methods, letter_methods, text_letter_methods;
// The argument, which must be of the same type as `self`.
result<std::string_view> string_argument(const invocation& call, std::size_t index);
result<value> string_like(const value& model, std::string_view contents);
result<value> character_for(int128 number);
result<std::string> ascii_repr(const value& of);
bool is_space(char32_t character, bool in_text) noexcept;

// sequences.cc
extern type_object list_type, tuple_type, range_type, slice_type;
extern const builtin_table sequence_functions;
result<value> make_tuple(runtime& in, std::initializer_list<value> items);

// dicts.cc
extern type_object dict_type, keys_type, values_type, items_type;
bool acts_as_set(const value& given) noexcept;
// Nothing unless it is a dict or a view of one.
std::optional<result<value>> reversed_dict(runtime& in, const value& given);

// iterators.cc
extern type_object enumerate_type, zip_type, map_type, filter_type, reversed_type;
extern const builtin_table iterator_functions;
// Over `indexed[0]` to `indexed[len(indexed) - 1]`, or back.
result<value> index_iterator(runtime& in, const value& indexed, bool goes_back);

// The base of a container that holds so many values.
template <std::size_t Count>
struct holder : container {
  template <class Each>
  void visit(Each each) const {
    for (const value& one : held) each(one);
  }
  void clear() noexcept {
    for (value& one : held) one = {};
  }

  value held[Count];
};

// Makes a container that derives from holder<>.
template <class Container, class... More>
value make_holder(runtime& in, std::initializer_list<value> held, More&&... more) {
  auto* const made = new Container{{{Container::type, in}, {}}, std::forward<More>(more)...};
  std::ranges::copy(held, made->held);
  return adopt(made);
}

}  // namespace MORTISE_NAMESPACE::script
