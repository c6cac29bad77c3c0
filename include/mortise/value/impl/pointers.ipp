// The conversions of convert.h for pointers.
#pragma once

#include <mortise/base/impl/failure.h>
#include <mortise/types/builder.h>
#include <mortise/types/compare.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/strings.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

bool is_void(const ctype& type) { return type.kind() == type_kind::void_type; }

// Whether `given` is compatible with `wanted` or has it as a base, so that both share an address.
bool has_type_or_base(const ctype& given, const ctype& wanted) {
  for (const ctype* start = &given; start != nullptr; start = start->base()) {
    if (compatible_unqualified(*start, wanted)) return true;
  }
  return false;
}

MORTISE_COLD error pointer_type_mismatch(const ctype& type, const datum& from, const ctype& given) {
  std::string message = concat("expected ", type.name(), ", got ", describe(from));
  const ctype& wanted = type.element();
  if (wanted.is_record() && given.is_record() && wanted.tag() == given.tag()) {
    const std::string differences = diff(wanted.canonical(), given.canonical());
    message += concat(", which differs: ", first_line(differences));
  }
  return error{errc::type_mismatch, std::move(message)};
}

bool drops_const(const ctype& type, bool is_const) {
  return is_const && !type.element().is_const() && type.element().kind() != type_kind::function;
}

error writes_to_const(const ctype& type, const datum& from) {
  return fail(errc::type_mismatch, "C could write through ", type.name(), ", and ", describe(from),
              " is read-only; pass writable memory");
}

// Whether the address of data of type `given` converts to a pointer to `wanted`.
bool converts_to_pointer_to(const ctype& given, const ctype& wanted) {
  return (given.kind() != type_kind::pointer && is_void(wanted)) ||
         (is_void(given) && is_byte(wanted)) ||
         (given.kind() == type_kind::array && has_type_or_base(given.element(), wanted)) ||
         has_type_or_base(given, wanted);
}

result<converted_pointer> from_pointer(const ctype& type, const datum& from) {
  const ctype& wanted = type.element();
  const ctype& given = from.pointer.type->element();
  const match_learner learner;
  if (!is_void(wanted) && !is_void(given) && !has_type_or_base(given, wanted)) {
    return pointer_type_mismatch(type, from, given);
  }
  region* const owner = from.pointer.owner;
  MORTISE_TRY(check_not_gone(owner));
  const bool is_read_only = owner != nullptr && owner->is_read_only;
  if (drops_const(type, given.is_const() || is_read_only)) return writes_to_const(type, from);
  learner.accept(type, *from.pointer.type, given_as::pointer, is_read_only);
  return converted_pointer{from.pointer.address, owner};
}

// A buffer with no type can stand for any type that it has the room and the alignment for.
result<converted_pointer> from_plain_bytes(const ctype& type, const datum& from) {
  const ctype& wanted = type.element();
  if (drops_const(type, from.data->is_read_only)) return writes_to_const(type, from);
  if (!wanted.is_complete()) return pointer_type_mismatch(type, from, *from.data->type);
  if (from.data->size < wanted.size() ||
      reinterpret_cast<std::uintptr_t>(from.data->address) % wanted.alignment() != 0) {
    return fail(errc::out_of_range, wanted.name(), " needs ", counted(wanted.size(), "byte"),
                " aligned to ", wanted.alignment(), ", which ", describe(from), " does not give");
  }
  return converted_pointer{from.data->address, from.data->owner()};
}

result<converted_pointer> from_data(const ctype& type, const datum& from) {
  const ctype& given = *from.data->type;
  if (!from.data->has_address) return has_no_address(from);
  if (accepts_data(type, given, from.data->is_read_only))
    return converted_pointer{from.data->address, from.data->owner()};
  if (converts_to_pointer_to(given, type.element())) return writes_to_const(type, from);
  if (is_void(given)) return from_plain_bytes(type, from);
  if (is_native_pointer(given)) return from_pointer(type, unwrapped(from));
  return pointer_type_mismatch(type, from, given);
}

result<converted_pointer> from_string(const ctype& type, const datum& from) {
  const ctype& wanted = type.element();
  const bool is_wide = is_wide_character(wanted) && from.kind == value_kind::text;
  const string_rule rule = is_wide ? string_rule::c_string : string_rule_for(wanted);
  if (rule == string_rule::refused)
    return fail(errc::type_mismatch, "expected ", type.name(), ", got ", describe(from));
  if (rule == string_rule::c_string && from.kind == value_kind::text)
    MORTISE_TRY(check_no_nul(from.string.view()));
  if (drops_const(type, true)) return writes_to_const(type, from);
  if (!is_wide) {
    return converted_pointer{.address = const_cast<char*>(from.string.data),
                             .owner = from.string.owner,
                             .is_host_string = from.string.owner == nullptr};
  }
  MORTISE_TRY_LET(wide, widen(from.string.view(), wanted));
  MORTISE_TRY_LET(copy, copy_string(wide.append(wanted.size(), '\0')));
  return converted_pointer{copy->address, copy.get(), copy};
}

}  // namespace

result<type_ref> pointer_type_for(const ctype& pointee, bool is_read_only) {
  const ctype& target = pointee.is_native() ? pointee : type_of<void>();
  return pointer_to(is_read_only ? const_of(target) : type_ref{target});
}

error has_no_address(const datum& number) {
  return fail(errc::type_mismatch, describe(number),
              is_placeless(number)
                  ? " has no address"
                  : " is the result of a cast, so it has no address; cast it to a pointer type");
}

result<void> check_not_gone(const region* owner) {
  if (owner == nullptr || !owner->is_gone) return {};
  return fail(errc::no_owner, "this points to a thread-local variable whose thread has exited");
}

bool accepts_data(const ctype& wanted, const ctype& given, bool is_read_only) {
  const match_learner learner;
  const bool is_pointer = wanted.kind() == type_kind::pointer;
  if (is_pointer
          ? !converts_to_pointer_to(given, wanted.element()) || drops_const(wanted, is_read_only)
          : !compatible_unqualified(wanted, given))
    return false;
  // An array's key omits its length, so a match that depends on the length is not recorded. The
  // length matters only to a pointer to the whole array.
  const bool depends_on_length =
      given.kind() == type_kind::array && wanted.element().has_elements();
  if (is_pointer ? !depends_on_length : wanted.is_record())
    learner.accept(wanted, given, given_as::data, is_read_only);
  return true;
}

bool holds_value_of(const ctype& type, const datum& from) {
  return from.kind == value_kind::data && from.data->size >= type.size() &&
         type.kind() != type_kind::pointer &&
         accepts_data(type, *from.data->type, from.data->is_read_only);
}

result<converted_pointer> to_pointer(const ctype& type, const datum& from) {
  switch (from.kind) {
    case value_kind::null: return converted_pointer{};
    case value_kind::pointer: return from_pointer(type, from);
    case value_kind::data: return from_data(type, from);
    case value_kind::text:
    case value_kind::bytes: return from_string(type, from);
    default:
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

}  // namespace MORTISE_NAMESPACE::detail
