// Fields, elements, slices and addresses of any host's C values, and arithmetic on its pointers.
#pragma once

#include <algorithm>
#include <cmath>

#include <mortise/base/impl/failure.h>
#include <mortise/data/impl/select.h>
#include <mortise/ffi/c_values.h>
#include <mortise/value/impl/garbage.h>
#include <mortise/value/order.h>
#include <mortise/value/presentation.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

bool may_hold_pins(const ctype& type) {
  const ctype& item = type.item();
  return item.kind() == type_kind::pointer || item.kind() == type_kind::host_object ||
         item.is_partial() || std::ranges::any_of(item.members(), [](const field_info& member) {
           return may_hold_pins(*member.type);
         });
}

result<value> pointer_as_value(const result<pointer_target>& made) {
  if (!made) return made.error();
  return value::of(datum::of_pointer(*made->type, made->address, made->owner.get()));
}

result<pointer_target> pointer_given(const host_value& given) {
  MORTISE_TRY_LET(examined, examine(given));
  return decayed(examined.inspected);
}

}  // namespace

result<found_part> find_any_part(const host_value& of, const selector& part, bool stores) {
  if (const datum inspected = of.inspect(); inspected.kind == value_kind::buffer) {
    const result<slot> found = select(whole(inspected.buffer), part);
    if (found &&
        (found->type->is_arithmetic() || (stores && found->type->is_complete() &&
                                          !found->is_open_ended && !may_hold_pins(*found->type))))
      return found_part{{*found}};
  }
  MORTISE_TRY_LET(given, examine(of));
  MORTISE_TRY_LET(found, locate(given.inspected, part));
  return found_part{std::move(found), value::of(given.inspected)};
}

bool has_part(const datum& of, const selector& part) {
  const ctype* type = c_type_of(of);
  if (type == nullptr) return false;
  if (part.is_index()) return type->kind() == type_kind::pointer || type->has_elements();
  if (type->kind() == type_kind::pointer) type = &type->element();
  const std::string_view first = part.path().substr(0, part.path().find_first_of(".["));
  return type->is_record() && search_field(*type, first) != nullptr;
}

bool may_close_cycle(const datum& item) noexcept {
  return item.has_items() || item.kind == value_kind::buffer || root_with_pins(item) != nullptr;
}

result<selector> selector_for(const datum& key) {
  if (key.is_string()) return selector{key.string.view()};
  const datum number = unwrapped(key);
  if ((number.kind == value_kind::integer || number.kind == value_kind::boolean) &&
      number.exact_integer().fits(128, true))
    return selector{static_cast<int128>(number.exact_integer().bits)};
  if (number.kind == value_kind::real && std::fabs(number.exact_real()) < 0x1p63L &&
      std::trunc(number.exact_real()) == number.exact_real())
    return selector{static_cast<std::int64_t>(number.exact_real())};
  return fail(errc::type_mismatch, "expected a field's name or an index, not ", describe(key));
}

result<value> slice_of(const host_value& of, std::optional<int128> first,
                       std::optional<int128> last) {
  MORTISE_TRY_LET(given, examine(of));
  const datum& inspected = given.inspected;
  const bool is_array = inspected.kind == value_kind::data && inspected.data->type->has_elements();
  if (!is_array && !last) return fail(errc::out_of_range, "a slice of a pointer needs its end");
  const int128 length =
      is_array ? element_count(whole(static_cast<data_object&>(*inspected.data))) : PTRDIFF_MAX;
  const int128 start = first.value_or(0);
  const int128 stop = last.value_or(length);
  if (start > stop || stop > length || start < (is_array ? 0 : -PTRDIFF_MAX))
    return fail(errc::out_of_range, "the slice is backwards, or outside the array");
  const auto count = static_cast<std::size_t>(stop - start);
  if (is_array) {
    return data_as_value(
        slice(static_cast<data_object&>(*inspected.data), static_cast<std::size_t>(start), count));
  }
  MORTISE_TRY_LET(pointer, pointer_in(inspected));
  MORTISE_TRY_LET(moved, advanced(pointer, static_cast<std::ptrdiff_t>(start)));
  return data_as_value(dereference(moved, &count));
}

result<value> moved_pointer(const host_value& pointer, int128 count) {
  MORTISE_TRY_LET(from, pointer_given(pointer));
  if (count > PTRDIFF_MAX || count < -PTRDIFF_MAX)
    return fail(errc::out_of_range, "the address overflows");
  const type_ref own = from.type;
  if (own->element().kind() == type_kind::void_type) from.type = type_of<char*>();  // as in GNU C
  result<pointer_target> moved = advanced(from, static_cast<std::ptrdiff_t>(count));
  if (moved) moved->type = own;
  return pointer_as_value(moved);
}

result<std::ptrdiff_t> pointer_distance(const host_value& to, const host_value& from) {
  MORTISE_TRY_LET(end, pointer_given(to));
  MORTISE_TRY_LET(start, pointer_given(from));
  return distance(end, start);
}

result<value> address_of_part(const host_value& of, const host_value& steps, std::size_t count) {
  MORTISE_TRY_LET(given, examine(of));
  value place = value::of(given.inspected);
  for (std::size_t index = 0; index < count; ++index) {
    MORTISE_TRY_LET(part, selector_for((steps + index).inspect()));
    if (index + 1 == count && part.is_index() && array_length(place.inspect()) == part.index()) {
      MORTISE_TRY_LET(start, decayed(place.inspect()));
      return pointer_as_value(advanced(start, static_cast<std::ptrdiff_t>(part.index())));
    }
    MORTISE_TRY_LET(found, locate(place.inspect(), part));
    MORTISE_TRY_LET(view, make_view(found));
    if (view->type->kind() == type_kind::pointer && index + 1 != count)
      return fail(errc::type_mismatch, "taking an address does not follow pointers");
    place = value::of(datum::of_data(*view));
  }
  const datum inspected = place.inspect();
  if (inspected.kind != value_kind::data || (count == 0 && inspected.data->type->is_arithmetic()))
    return fail(errc::type_mismatch, "expected a struct, a union or an array, not ",
                describe(inspected));
  const typed_region& data = *inspected.data;
  MORTISE_TRY_LET(type, pointer_type_for(*data.type, data.is_read_only));
  return value::of(datum::of_pointer(*type, data.address, data.owner()));
}

result<int128> offset_of_part(const ctype& type, const host_value& steps, std::size_t count) {
  const ctype* reached = &type;
  int128 offset = 0;
  for (std::size_t index = 0; index < count; ++index) {
    MORTISE_TRY_LET(part, selector_for((steps + index).inspect()));
    const bool is_through_pointer = index == 0 && type.kind() == type_kind::pointer;
    if (part.is_index()) {
      if (!reached->has_elements() && !is_through_pointer)
        return fail(errc::type_mismatch, reached->name(), " has no elements");
      reached = &reached->element();
      const bool fits = part.index() >= -PTRDIFF_MAX && part.index() <= PTRDIFF_MAX;
      if (fits) offset += part.index() * reached->size();
      if (!fits || offset < -PTRDIFF_MAX || offset > PTRDIFF_MAX)
        return fail(errc::out_of_range, "the offset overflows");
      continue;
    }
    MORTISE_TRY_LET(
        found, field_handle::resolve(is_through_pointer ? type.element() : *reached, part.path()));
    if (found.field().is_bit_field)
      return fail(errc::type_mismatch, "a bit-field has no offset in bytes");
    reached = found.field().type;
    offset += found.field().offset();
  }
  return offset;
}

result<value> unpinned_pointer(const host_value& of) {
  MORTISE_TRY_LET(given, examine(of));
  const datum& inspected = given.inspected;
  if (!inspected.is_string()) return value::of(inspected).unpinned();
  if (inspected.string.owner != nullptr) return static_cast<const void*>(inspected.string.data);
  return fail(errc::type_mismatch, "a string has no lasting address; copy it into a cdata");
}

}  // namespace detail

value complex_part(const datum& of, std::string_view name) {
  const datum number = detail::unwrapped(of);
  if (number.kind != value_kind::complex || (name != "re" && name != "im")) return {};
  return static_cast<double>(name == "re" ? number.complex.real : number.complex.imaginary);
}

error error_in_part(error failure, const selector& part) {
  return detail::located(std::move(failure), part);
}

error error_in_argument(error failure, std::size_t index) {
  return detail::with_place_prefix(std::move(failure), detail::concat("argument ", index + 1));
}

}  // namespace MORTISE_NAMESPACE
