// Strings, views and copies of the memory of any host's C values.
#pragma once

#include <algorithm>
#include <cstring>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/utf8.h>
#include <mortise/ffi/operations.h>
#include <mortise/ffi/type_registry.h>
#include <mortise/value/impl/garbage.h>
#include <mortise/value/impl/strings.h>

namespace MORTISE_NAMESPACE::detail {

result<value> character_string(const ctype& type, int128 number) {
  std::string text;
  if (type.scalar() == scalar::plain_char) return value::bytes(text += static_cast<char>(number));
  if (number < 0 || number > 0x10ffff)
    return fail(errc::invalid_text, static_cast<std::int64_t>(number), " is not a character");
  append_utf8(text, static_cast<char32_t>(number));
  return text;
}

result<value> text_of_units(std::span<const std::byte> units, std::size_t unit_size) {
  result<std::string> text =
      narrow({reinterpret_cast<const char*>(units.data()), units.size()}, unit_size, true);
  if (!text) return std::move(text).error();
  return *text;
}

result<value> scalar_string(const datum& of) {
  const ctype* const type = of.kind == value_kind::data ? &*of.data->type : nullptr;
  if (type == nullptr || (!is_character(*type) && type->kind() != type_kind::enumeration))
    return fail(errc::type_mismatch, "a string needs characters, not ", describe(of));
  const datum number = unwrapped(of);
  const auto integer = static_cast<int128>(number.exact_integer().bits);
  if (is_character(*type)) return character_string(*type, integer);
  const auto found = std::ranges::find(type->enumerators(), integer, &enumerator::value);
  if (found != type->enumerators().end()) return found->name;
  return value::of(number).to_string();
}

result<value> copy_between(const host_value& to, const host_value& from, std::size_t size) {
  const datum plain = from.inspect();
  MORTISE_TRY_LET(source, plain.kind == value_kind::other ? examine(from) : converted{plain});
  const datum& given = source.inspected;
  const bool may_move_pins = root_with_pins(given) != nullptr ||
                             (given.kind == value_kind::buffer && given.buffer.root != nullptr);
  const datum target = to.inspect();
  if (!may_move_pins && target.kind != value_kind::other) {
    MORTISE_TRY(copy_bytes(target, given, size));
    return nullptr;
  }
  MORTISE_TRY_LET(shared, examine(to));
  value kept = value::of(shared.inspected);
  MORTISE_TRY(copy_bytes(shared.inspected, given, size));
  return kept;
}

result<value> bytes_view(const host_value& of, std::optional<std::size_t> size) {
  MORTISE_TRY_LET(given, examine(of));
  const datum& inspected = given.inspected;
  const bool is_data =
      inspected.kind == value_kind::data && inspected.data->type->kind() != type_kind::pointer;
  const ctype& bytes =
      is_data && inspected.data->is_read_only ? type_of<const char*>() : type_of<char*>();
  MORTISE_TRY_LET(start, is_data ? pointer_target{bytes, inspected.data->address,
                                                  ref<region>::share(inspected.data->owner())}
                                 : pointer_in(inspected));
  if (start.address == nullptr && size == 0U) return data_as_value(make_data(type_of<char[]>(), 0));
  if (!size && is_data) size = inspected.data->size;
  if (!size) {
    MORTISE_TRY_LET(pointee, dereference(start));
    size = pointee->size;
  }
  start.type = start.type->element().is_const() ? type_of<const char*>() : type_of<char*>();
  return data_as_value(dereference(start, &*size));
}

result<value> view_of_memory(const ctype& type, const host_value& memory, bool must_be_writable) {
  if (type.kind() != type_kind::array && type.kind() != type_kind::pointer)
    return fail(errc::type_mismatch, "expected an array or pointer type, not ", type.name());
  const bool is_pointer = type.kind() == type_kind::pointer;
  const ctype& wanted = is_pointer ? type.element() : type;
  MORTISE_TRY_LET(given, convert(memory, type_of<const void*>()));
  MORTISE_TRY_LET(size, size_of_buffer(given.inspected));
  MORTISE_TRY_LET(
      sized,
      with_length_for(wanted.kind() == type_kind::void_type ? type_of<char[]>() : wanted, size));
  result<ref<data_object>> view = from_buffer(*sized, memory, given.inspected, 0, false);
  if (!view && view.error().code() == errc::read_only && !must_be_writable)
    view = from_buffer(*const_of(*sized), memory, given.inspected, 0, false);
  if (!view || !is_pointer) return data_as_value(std::move(view));
  MORTISE_TRY_LET(pointer, pointer_type_for(wanted, (*view)->is_read_only));
  return value::of(datum::of_pointer(*pointer, (*view)->address, (*view)->owner()));
}

std::optional<char32_t> only_character(const datum& given) noexcept {
  if (!given.is_string() || given.string.size == 0) return std::nullopt;
  const std::string_view letters = given.string.view();
  if (letters.size() == 1) return static_cast<unsigned char>(letters[0]);
  const auto [character, length, fault] = read_utf8(letters, true);
  const bool is_one =
      given.kind == value_kind::text && fault == nullptr && length == letters.size();
  return is_one ? std::optional{character} : std::nullopt;
}

result<value> typed_number(const ctype& type, const host_value& from) {
  MORTISE_TRY_LET(number, cast(type, from));
  MORTISE_TRY_LET(made, make_data(type));
  MORTISE_TRY(store_number(type, number.inspected, made->address));
  made->is_read_only = true;
  made->has_address = false;
  return value::of(datum::of_data(*made));
}

}  // namespace MORTISE_NAMESPACE::detail
