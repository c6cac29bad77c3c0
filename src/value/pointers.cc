// The conversions of convert.h for pointers.
#include <mortise/types/compare.h>
#include <mortise/value/convert.h>

#include "src/base/failure.h"
#include "src/value/strings.h"

namespace mortise::detail {
namespace {

bool is_void(const ctype& type) { return type.kind() == type_kind::void_type; }

// Whether the address of a `given` is also that of a `wanted`.
bool starts_with(const ctype& given, const ctype& wanted) {
  for (const ctype* start = &given; start != nullptr; start = start->base()) {
    if (compatible_unqualified(*start, wanted)) return true;
  }
  return false;
}

[[gnu::cold]] error mismatch(const ctype& type, const datum& from, const ctype& given) {
  std::string message = concat("expected ", type.name(), ", got ", describe(from));
  const ctype& wanted = type.element();
  if (wanted.is_record() && given.is_record() && wanted.tag() == given.tag()) {
    const std::string differences = diff(wanted.canonical(), given.canonical());
    message += concat(", which differs: ", first_line(differences));
  }
  return error{errc::type_mismatch, std::move(message)};
}

result<converted_pointer> unless_it_drops_const(const ctype& type, const datum& from, bool is_const,
                                                converted_pointer pointer) {
  const ctype& wanted = type.element();
  if (is_const && !wanted.is_const() && wanted.kind() != type_kind::function) {
    return fail(errc::type_mismatch, "C could write through ", type.name(), ", and ",
                describe(from), " is read-only; pass writable memory");
  }
  return pointer;
}

result<converted_pointer> from_pointer(const ctype& type, const datum& from) {
  const ctype& wanted = type.element();
  const ctype& given = from.pointer.type->element();
  if (!is_void(wanted) && !is_void(given) && !starts_with(given, wanted)) {
    return mismatch(type, from, given);
  }
  region* const owner = from.pointer.owner;
  const bool is_const = given.is_const() || (owner != nullptr && owner->is_read_only);
  return unless_it_drops_const(type, from, is_const, {from.pointer.address, owner});
}

result<converted_pointer> from_data(const ctype& type, const datum& from) {
  const ctype& wanted = type.element();
  const ctype& given = *from.data->type;
  if (!starts_with(given, wanted)) {
    if (given.kind() == type_kind::pointer) return from_pointer(type, unwrapped(from));
    const bool decays = given.kind() == type_kind::array && starts_with(given.element(), wanted);
    if (!decays && !is_void(wanted)) return mismatch(type, from, given);
  }
  return unless_it_drops_const(type, from, from.data->is_read_only,
                               {from.data->address, from.data->owner()});
}

result<converted_pointer> from_string(const ctype& type, const datum& from) {
  const ctype& wanted = type.element();
  const bool is_wide = is_wide_character(wanted) && from.kind == value_kind::text;
  if (!is_wide && !is_byte(wanted) && !is_void(wanted)) {
    return fail(errc::type_mismatch, "expected ", type.name(), ", got ", describe(from));
  }
  // Other pointees are for binary data, whose length is passed beside it.
  if (is_wide || wanted.scalar() == scalar::plain_char)
    MORTISE_TRY(check_no_nul(from.string.view()));
  if (!is_wide) {
    return unless_it_drops_const(type, from, true,
                                 {.address = const_cast<char*>(from.string.data),
                                  .owner = from.string.owner,
                                  .is_host_string = from.string.owner == nullptr});
  }
  MORTISE_TRY_LET(wide, widen(from.string.view(), wanted));
  MORTISE_TRY_LET(copy, copy_string(wide.append(wanted.size(), '\0')));
  return unless_it_drops_const(type, from, true, {copy->address, copy.get(), copy});
}

}  // namespace

result<converted_pointer> to_pointer(const ctype& type, const datum& from) {
  switch (from.kind) {
    case value_kind::null: return converted_pointer{};
    case value_kind::pointer: return from_pointer(type, from);
    case value_kind::data: return from_data(type, from);
    case value_kind::text:
    case value_kind::bytes: return from_string(type, from);
    default:
      // NULL is the integer 0 in C++, as in C.
      if (from.kind == value_kind::integer && from.exact_integer().bits == 0)
        return converted_pointer{};
      return fail(errc::type_mismatch, type.name(), " takes a pointer, a cdata",
                  from_string(type, datum::of_string(value_kind::text, {"", 0, nullptr, false}))
                      ? ", text"
                      : "",
                  " or null, not ", describe(from));
  }
}

result<ref<region>> keep_target(converted_pointer& pointer, const datum& from,
                                const host_value& source) {
  if (!pointer.is_host_string) return ref<region>::share(pointer.owner);
  if (from.string.is_transient) {
    MORTISE_TRY_LET(copy, copy_string(from.string.view()));
    pointer.address =
        copy->address + (static_cast<const char*>(pointer.address) - from.string.data);
    return copy;
  }
  MORTISE_TRY_LET(pin, source.pin());
  pin->address = reinterpret_cast<unsigned char*>(const_cast<char*>(from.string.data));
  pin->size = from.string.size + 1;
  pin->is_read_only = true;
  return std::move(pin);
}

}  // namespace mortise::detail
