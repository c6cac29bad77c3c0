// New data from a host's initialiser, which also gives the length of a flexible array.
#pragma once

#include <algorithm>

#include <mortise/base/impl/failure.h>
#include <mortise/data/initialiser.h>
#include <mortise/ffi/c_values.h>
#include <mortise/types/compare.h>
#include <mortise/value/impl/strings.h>
#include <mortise/value/order.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

bool ends_in_flexible_array(const ctype& type) {
  std::size_t offset = 0;
  return (type.is_record() || !type.is_complete()) && flexible_part(type, offset) != nullptr;
}

result<std::size_t> length_from_number(const datum& given) {
  if (given.kind == value_kind::integer && given.exact_integer().is_negative)
    return fail(errc::invalid_argument, "an array's length cannot be negative");
  std::size_t length = 0;
  MORTISE_TRY(store_number(type_of<std::size_t>(), given, &length));
  return length;
}

result<std::size_t> inferred_length(const ctype& type, const host_value& given);

result<std::size_t> inferred_array_length(const ctype& array, const host_value& given,
                                          const datum& inspected) {
  if (inspected.kind == value_kind::list) return count_items(given);
  if (inspected.kind == value_kind::integer) return length_from_number(inspected);
  if (inspected.kind == value_kind::text && is_wide_character(array.element())) {
    MORTISE_TRY_LET(wide, widen(inspected.string.view(), array.element()));
    return wide.size() / array.element().size() + 1;
  }
  if (inspected.is_string()) return inspected.string.size + 1;
  if (inspected.kind == value_kind::data && inspected.data->type->has_elements())
    return element_count(whole(static_cast<data_object&>(*inspected.data)));
  return fail(errc::type_mismatch, array.name(), " needs a length or its items, not ",
              describe(inspected));
}

// An initialiser may leave the array out.
result<std::size_t> inferred_member_length(const ctype& record, const host_value& given,
                                           const datum& inspected) {
  const field_info* last = &record.members().back();
  const bool is_list = inspected.kind == value_kind::list;
  while (!is_list && last->is_anonymous()) last = &last->type->members().back();
  auto places_left = std::ranges::count_if(record.members(), [](const field_info& each) {
    return !each.is_bit_field || !each.name.empty();
  });
  std::size_t length = 0;
  MORTISE_TRY(given.for_each_field(
      inspected, record, [&](std::string_view name, const host_value& item) -> result<void> {
        if (is_list ? --places_left != 0 : name != last->name) return {};
        MORTISE_TRY_LET(found, inferred_length(*last->type, item));
        length = found;
        return {};
      }));
  return length;
}

result<std::size_t> inferred_length(const ctype& type, const host_value& given) {
  MORTISE_TRY_LET(read, convert(given, type));
  if (type.kind() == type_kind::array) return inferred_array_length(type, given, read.inspected);
  return read.inspected.has_items() ? inferred_member_length(type, given, read.inspected) : 0U;
}

result<ref<data_object>> make_with_length(const ctype& type, std::size_t length) {
  if (type.kind() != type_kind::array) return make_flexible(type, length);
  MORTISE_TRY_LET(sized, array_of(type.element(), length));
  return make_data(*sized);
}

// Several of a host's values, which act as one list.
struct argument_list {
  host_value as_value() const noexcept { return {&operations, nullptr, this}; }

  static result<void> for_each(const host_value& self, host_value::item_visitor each, void* state) {
    const auto& [first, count] = *static_cast<const argument_list*>(self.value);
    for (std::size_t index = 0; index < count; ++index) MORTISE_TRY(each(state, {}, first + index));
    return {};
  }
  static constexpr host_value::operations_table operations{
      0,
      [](const host_value& /*self*/) { return datum::of_items(false); },
      &for_each,
      [](const host_value& /*self*/) -> result<ref<region>> {
        return fail(errc::type_mismatch, "a host_object takes one value");
      },
      nullptr,
      nullptr,
      nullptr,
      nullptr,
      false};

  host_value first;
  std::size_t count;
};

// Whether one argument initialises all of the type, and not just its first part.
bool initialises_whole(const ctype& type, const datum& given) {
  const ctype* const own = given.kind != value_kind::pointer ? c_type_of(given) : nullptr;
  return given.has_items() || as_initialiser(given) != nullptr ||
         (!type.is_record() && !type.has_elements()) ||
         (given.is_string() && type.has_elements() && type.element().size() == 1) ||
         (own != nullptr && compatible(own->canonical(), type.canonical()));
}

// Copies the first element, with its pins, over the others.
result<void> repeat_first(data_object& array) {
  if (array.type->element().is_const() && array.type->length() > 1)
    return fail(errc::read_only, "one item cannot fill a const array; give them all");
  for (std::size_t done = array.type->element().size(); done < array.size; done *= 2) {
    slot from = whole(array);
    from.size = std::min(done, array.size - done);
    slot to = from;
    to.address += done;
    MORTISE_TRY(copy_pinned(to, from));
  }
  return {};
}

}  // namespace

result<ref<data_object>> new_data(const ctype& type, const host_value* initial) {
  const bool is_flexible = ends_in_flexible_array(type);
  if (initial == nullptr && !is_flexible) return make_data(type);
  if (initial == nullptr && type.kind() == type_kind::array)
    return fail(errc::type_mismatch, type.name(), " needs a length or its items");
  MORTISE_TRY_LET(length, is_flexible && initial != nullptr ? inferred_length(type, *initial) : 0U);
  MORTISE_TRY_LET(made, is_flexible ? make_with_length(type, length) : make_data(type));
  if (initial == nullptr) return std::move(made);
  MORTISE_TRY_LET(given, convert(*initial, *made->type));
  const bool is_only_length =
      is_flexible && type.kind() == type_kind::array && given.inspected.kind == value_kind::integer;
  if (!is_only_length) MORTISE_TRY(store(whole(*made), *initial, given.inspected, true));
  return std::move(made);
}

result<value> new_pointee(const ctype& pointer_type, const host_value* initial) {
  if (pointer_type.kind() != type_kind::pointer)
    return fail(errc::type_mismatch, "expected a pointer or array type, not ", pointer_type.name());
  MORTISE_TRY_LET(made, new_data(pointer_type.element(), initial));
  void* const address = made->address;
  return value_access::adopt(owned_pointer_words(pointer_type, address, std::move(made)));
}

result<ref<data_object>> construct_data(const ctype& type, const host_value& arguments,
                                        std::size_t count) {
  argument_list items{arguments, count};
  const bool has_length = count != 0 && ends_in_flexible_array(type) &&
                          (type.has_elements() || number_in(arguments.inspect()).has_value());
  std::size_t length = 0;
  if (has_length) {
    MORTISE_TRY_LET(given, convert(arguments, type_of<std::size_t>()));
    MORTISE_TRY_LET(checked, length_from_number(given.inspected));
    length = checked;
    items = {arguments + 1, count - 1};
  }
  const datum first = items.count == 1 ? items.first.inspect() : datum{};
  const bool is_whole = items.count == 1 && initialises_whole(type, first);
  const host_value initial = is_whole ? items.first : items.as_value();
  MORTISE_TRY_LET(made, has_length ? make_with_length(type, length)
                                   : new_data(type, items.count != 0 ? &initial : nullptr));
  if (has_length && items.count != 0) MORTISE_TRY(store(whole(*made), initial, true));
  if (items.count != 1 || !type.has_elements()) return std::move(made);
  // A list of one pointer does not fill an array, since `{p, null}` may look the same to the host.
  const bool may_repeat =
      first.kind == value_kind::list && !has_length && type.element().kind() != type_kind::pointer;
  MORTISE_TRY_LET(listed, !is_whole ? 1U : may_repeat ? count_items(initial) : 0U);
  if (listed == 1) MORTISE_TRY(repeat_first(*made));
  return std::move(made);
}

}  // namespace MORTISE_NAMESPACE::detail
