// Pointer arithmetic, following pointers, adopting C's memory, and casts.
#pragma once

#include <cmath>

#include <mortise/base/impl/failure.h>
#include <mortise/data/host_conversion.h>
#include <mortise/data/impl/roots.h>
#include <mortise/data/pointer_target.h>
#include <mortise/types/builder.h>
#include <mortise/types/compare.h>
#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

std::uintptr_t address_as_integer(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

bool has_bounds(const pointer_target& pointer) {
  return pointer.owner && pointer.owner->has_bounds;
}

result<std::size_t> stride_of(const ctype& pointer_type) {
  const ctype& pointee = pointer_type.element();
  if (pointee.is_complete()) return pointee.size();
  return fail(errc::incomplete_type, "the size of what ", pointer_type.name(),
              " points to is not known; cast it first");
}

result<pointer_target> moved_by_bytes(pointer_target pointer, int128 bytes) {
  const int128 address = int128{address_as_integer(pointer.address)} + bytes;
  if (bytes != 0 && pointer.address == nullptr)
    return fail(errc::invalid_argument, "a null pointer cannot be moved");
  pointer.address = reinterpret_cast<void*>(static_cast<std::uintptr_t>(address));
  if (address != address_as_integer(pointer.address))
    return fail(errc::out_of_range, "the address overflows");
  if (has_bounds(pointer) && !pointer.owner->holds(pointer.address)) {
    MORTISE_TRY(check_not_gone(pointer.owner.get()));
    return fail(errc::out_of_range, "the pointer would leave the ",
                counted(pointer.owner->size, "byte"), " that it points into");
  }
  return pointer;
}

result<pointer_target> cast_to_pointer(const ctype& type, const host_value& from) {
  MORTISE_TRY_LET(given, convert(from, type));
  datum& inspected = given.inspected;
  if (inspected.kind == value_kind::data && !inspected.data->type->is_arithmetic() &&
      inspected.data->type->kind() != type_kind::pointer) {
    return pointer_target{type, inspected.data->address,
                          ref<region>::share(inspected.data->owner())};
  }
  inspected = unwrapped(inspected);
  switch (inspected.kind) {
    case value_kind::null: return pointer_target{type};
    case value_kind::integer:
      return pointer_target{type, reinterpret_cast<void*>(
                                      static_cast<std::uintptr_t>(inspected.exact_integer().bits))};
    case value_kind::pointer:
      return pointer_target{type, inspected.pointer.address,
                            ref<region>::share(inspected.pointer.owner)};
    default: {
      MORTISE_TRY_LET(converted, to_pointer(type_of<const void*>(), inspected));
      MORTISE_TRY_LET(owner, keep_target(converted, inspected, from));
      return pointer_target{type, converted.address, std::move(owner)};
    }
  }
}

result<datum> cast_to_integer(const ctype& type, const datum& from) {
  uint128 bits = 0;
  if (from.kind == value_kind::real) {
    const long double number = from.exact_real();
    if (type.kind() == type_kind::boolean) return datum::of(number != 0);
    if (!(std::fabs(number) < 0x1p127L))
      return fail(errc::out_of_range, describe(from), " has no integer to wrap");
    bits = static_cast<uint128>(static_cast<int128>(number));
  } else if (from.kind == value_kind::integer || from.kind == value_kind::boolean) {
    bits = from.exact_integer().bits;
  } else if (from.kind == value_kind::pointer || from.kind == value_kind::data) {
    bits = address_as_integer(from.kind == value_kind::data ? from.data->address
                                                            : from.pointer.address);
  } else if (from.kind != value_kind::null) {
    return fail(errc::type_mismatch, describe(from), " cannot be cast to ", type.name());
  }
  return type.kind() == type_kind::boolean ? datum::of(bits != 0)
                                           : from_bits(type, 8 * type.size(), bits);
}

// Rounds an integer to the real type in a single step. A cast rounds, whereas an ordinary
// conversion would refuse an inexact integer.
datum rounded_for(const ctype& type, const datum& from) {
  if (from.kind != value_kind::integer) return from;
  const wide_integer exact = from.exact_integer();
  const std::size_t size = type.element().size();
  const long double magnitude = size == 4   ? static_cast<float>(exact.magnitude())
                                : size == 8 ? static_cast<double>(exact.magnitude())
                                            : static_cast<long double>(exact.magnitude());
  return datum::of(exact.is_negative ? -magnitude : magnitude);
}

}  // namespace

result<pointer_target> pointer_in(const datum& inspected) {
  const datum held = unwrapped(inspected);
  if (held.kind != value_kind::pointer)
    return fail(errc::type_mismatch, "expected a pointer, got ", describe(inspected));
  return pointer_target{*held.pointer.type, held.pointer.address,
                        ref<region>::share(held.pointer.owner)};
}

result<pointer_target> address_of(data_object& data, std::ptrdiff_t offset) {
  const ctype& pointee = data.type->kind() == type_kind::array ? data.type->element() : *data.type;
  MORTISE_TRY_LET(type, pointer_type_for(pointee, data.is_read_only));
  return moved_by_bytes({type, data.address, ref<region>::share(data.owner())}, offset);
}

result<pointer_target> advanced(const pointer_target& from, std::ptrdiff_t count) {
  MORTISE_TRY_LET(stride, stride_of(*from.type));
  return moved_by_bytes(from, int128{count} * stride);
}

result<std::ptrdiff_t> distance(const pointer_target& to, const pointer_target& from) {
  MORTISE_TRY_LET(stride, stride_of(*from.type));
  const auto bytes = static_cast<std::ptrdiff_t>(address_as_integer(to.address) -
                                                 address_as_integer(from.address));
  const bool share_memory =
      !has_bounds(to) || !has_bounds(from) || to.owner->address == from.owner->address;
  if (!compatible_unqualified(to.type->element(), from.type->element()) || !share_memory ||
      stride == 0 || bytes % static_cast<std::ptrdiff_t>(stride) != 0) {
    return fail(errc::type_mismatch, "these pointers are not to elements of one array");
  }
  return bytes / static_cast<std::ptrdiff_t>(stride);
}

MORTISE_NOINLINE result<ref<data_object>> dereference(const pointer_target& from,
                                                      const std::size_t* count) {
  if (from.address == nullptr)
    return fail(errc::invalid_argument, "this ", from.type->name(), " is null");
  MORTISE_TRY(check_not_gone(from.owner.get()));
  MORTISE_TRY(stride_of(*from.type));
  MORTISE_TRY_LET(type, count != nullptr ? array_of(from.type->element(), *count)
                                         : type_ref{from.type->element()});
  MORTISE_TRY(check_can_exist(*type));
  std::size_t size = type->size();
  if (has_bounds(from)) {
    const std::size_t left = address_as_integer(from.owner->address) + from.owner->size -
                             address_as_integer(from.address);
    if (size > left)
      return fail(errc::out_of_range, type->name(), " needs ", counted(size, "byte"),
                  ", and the pointer has ", left, " left");
    if (std::size_t offset = 0; flexible_part(*type, offset) != nullptr) size = left;
  }
  const ref<data_object> root =
      from.owner ? root_for_owner(*from.owner) : ref<data_object>::share(&unknown_root());
  return make_view({root.get(), &*type, static_cast<unsigned char*>(from.address), size,
                    root->is_read_only || type->is_const(), 0, 0, as_guard(from.owner.get())});
}

result<pointer_target> adopt(const pointer_target& from, ref<deleter> release,
                             const std::size_t* count) {
  if (from.owner) return fail(errc::invalid_argument, "this pointer already has an owner");
  if (from.address == nullptr) return from;  // There is nothing to release.
  std::size_t size = from.type->element().size();
  if (count != nullptr) {
    const bool counts_bytes = from.type->element().kind() == type_kind::void_type;
    MORTISE_TRY_LET(all, array_of(counts_bytes ? type_of<char>() : from.type->element(), *count));
    size = all->size();
  }
  ref<data_object> root = make_bare_root(from.address, size);
  root->has_bounds = count != nullptr;
  root->is_adopted = true;
  root->keeper = std::move(release);
  return pointer_target{from.type, from.address, std::move(root)};
}

result<pointer_target> guarded(const pointer_target& from, ref<deleter> release,
                               const std::size_t* count) {
  if (!from.owner) return adopt(from, std::move(release), count);
  const ref<data_object> root = root_for_owner(*from.owner);
  MORTISE_TRY_LET(guard, make_view(whole(*root)));
  guard->has_bounds = root->has_bounds;
  guard->guard = ref<region>::share(as_guard(from.owner.get()));
  guard->is_adopted = true;
  guard->keeper = std::move(release);
  return pointer_target{from.type, from.address, std::move(guard)};
}

deleter* deleter_of(const datum& pointer) noexcept {
  const bool has_owner = pointer.kind == value_kind::pointer && pointer.pointer.owner != nullptr;
  const data_object* const data = has_owner ? as_data(*pointer.pointer.owner) : nullptr;
  return data != nullptr && data->is_adopted ? static_cast<deleter*>(data->keeper.get()) : nullptr;
}

result<loaded> cast(const ctype& type, const host_value& from) {
  MORTISE_TRY(check_can_exist(type));
  if (!type.is_native()) {
    return fail(errc::unsupported, type.name(), " is laid out for ", facts_of(type.target()).triple,
                ", not for this machine");
  }
  if (const datum plain = from.inspect(); is_placeless(plain)) return has_no_address(plain);
  if (type.kind() == type_kind::pointer) {
    MORTISE_TRY_LET(pointer, cast_to_pointer(type, from));
    return loaded{datum::of_pointer(type, pointer.address, pointer.owner.get()),
                  std::move(pointer.owner)};
  }
  if (!type.is_arithmetic())
    return fail(errc::type_mismatch, "a cast gives a number or a pointer, not ", type.name());
  MORTISE_TRY_LET(given, convert(from, type));
  const datum number = unwrapped(given.inspected);
  if (type.is_integral()) {
    MORTISE_TRY_LET(wrapped, cast_to_integer(type, number));
    return loaded{wrapped};
  }
  unsigned char bytes[32];
  MORTISE_TRY(store_number(type, rounded_for(type, number), bytes));
  return loaded{load_number(type, bytes)};
}

}  // namespace MORTISE_NAMESPACE::detail
