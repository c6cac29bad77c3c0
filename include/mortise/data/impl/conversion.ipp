// convert_to(): copies data into another type, member by member.
#pragma once

#include <algorithm>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/data/impl/pins.h>
#include <mortise/data/pointer_target.h>
#include <mortise/data/slot.h>
#include <mortise/types/compare.h>
#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

result<void> convert_slot(const slot& to, const slot& from);

error cannot_convert(const slot& to, const slot& from) {
  return fail(errc::type_mismatch, from.type->name(), " cannot be converted to ", to.type->name());
}

bool is_all_zero(const slot& place) {
  return std::all_of(place.address, place.address + place.size,
                     [](unsigned char byte) { return byte == 0; });
}

// With `only_verifies`, fails if converting a member changes its bytes. That second pass detects
// overlapping members that convert to different bytes.
result<void> convert_members(const slot& to, const slot& from, bool only_verifies) {
  for (const field_info& wanted : to.type->fields()) {
    // A described member's name may be a path.
    result<slot> given = select(from, wanted.name);
    if (!given && wanted.name.starts_with('_')) continue;
    if (!given) return std::move(given).error();
    const slot member = member_slot(to, wanted);
    const std::size_t touched =
        wanted.is_bit_field ? (member.bit_shift + wanted.bit_width + 7) / 8 : member.size;
    const std::vector<unsigned char> before(member.address,
                                            member.address + (only_verifies ? touched : 0));
    if (result<void> done = convert_slot(member, *given); !done)
      return located(std::move(done).error(), wanted.name);
    if (!std::equal(before.begin(), before.end(), member.address)) {
      return fail(errc::invalid_argument, "field '", wanted.name,
                  "' shares storage with another that converts to other bytes, and nothing says "
                  "which is in use");
    }
  }
  return {};
}

bool has_overlapping_fields(const ctype& record) {
  std::size_t end = 0;
  return std::ranges::any_of(record.fields(), [&end](const field_info& field) {
    return field.bit_offset < std::exchange(end, field.bit_end());
  });
}

// A shorter source array is padded with zeros. A longer one is accepted only if its extra elements
// are all zero.
result<void> convert_elements(const slot& to, const slot& from) {
  const std::size_t capacity = element_count(to);
  for (std::size_t index = 0; index < element_count(from); ++index) {
    const slot element = element_slot(from, index);
    if (index >= capacity && is_all_zero(element)) continue;
    if (index >= capacity)
      return fail(errc::out_of_range, "element ", index, " does not fit in ", to.type->name());
    if (result<void> done = convert_slot(element_slot(to, index), element); !done)
      return located(std::move(done).error(), index);
  }
  return {};
}

result<void> convert_scalar(const slot& to, const slot& from) {
  // Plain char is signed on some machines only, so copy the byte to keep text unchanged.
  const bool is_text = to.bit_width == 0 && from.bit_width == 0 &&
                       to.type->scalar() == scalar::plain_char &&
                       from.type->scalar() == scalar::plain_char;
  if (is_text) return (void)(*to.address = *from.address), result<void>{};
  MORTISE_TRY_LET(read, load(from));
  if (read.host_object != nullptr) return cannot_convert(to, from);
  if (read.inspected.kind == value_kind::pointer && is_native_pointer(*to.type)) {
    MORTISE_TRY_LET(pointer, to_pointer(*to.type, read.inspected));
    return write_pinned(to, pointer.address, ref<region>::share(pointer.owner));
  }
  // Null is the only pointer that keeps its meaning on another machine.
  if (is_native_pointer(*from.type) || is_native_pointer(*to.type))
    return from.bit_width == 0 && is_all_zero(from) ? result<void>{} : cannot_convert(to, from);
  if (to.bit_width == 0) return store_number(*to.type, read.inspected, to.address);
  MORTISE_TRY_LET(bits, to_bits(*to.type, to.bit_width, read.inspected));
  bit_range{to.bit_shift, to.bit_width, to.type->is_big_endian()}.store(to.address, bits);
  return {};
}

result<void> convert_slot(const slot& to, const slot& from) {
  const ctype& wanted = *to.type;
  const bool is_aggregate = wanted.is_record() || wanted.has_elements();
  if (wanted.is_record() != from.type->is_record() ||
      wanted.has_elements() != from.type->has_elements())
    return cannot_convert(to, from);
  if (!is_aggregate && wanted.kind() != type_kind::host_object) return convert_scalar(to, from);
  if (to.size == from.size && compatible_unqualified(wanted, *from.type))
    return copy_pinned(to, from);
  if (wanted.has_elements()) return convert_elements(to, from);
  if (!wanted.is_record() || (wanted.is_partial() && wanted.fields().empty()))
    return cannot_convert(to, from);
  MORTISE_TRY(convert_members(to, from, false));
  return has_overlapping_fields(wanted) ? convert_members(to, from, true) : result<void>{};
}

// The number of elements in the data's flexible array. Without one, the length of the data's type.
std::size_t flexible_length(const data_object& data) {
  std::size_t offset = 0;
  const ctype* const array = flexible_part(*data.type, offset);
  if (array == nullptr) return data.type->length();
  return (data.size - offset) / larger(array->element().size(), 1);
}

}  // namespace

result<ref<data_object>> convert_data(data_object& from, const ctype& wanted) {
  std::size_t offset = 0;
  MORTISE_TRY_LET(made, flexible_part(wanted, offset) != nullptr
                            ? make_flexible(wanted, flexible_length(from))
                            : make_data(wanted));
  MORTISE_TRY(convert_slot(whole(*made), whole(from)));
  return std::move(made);
}

}  // namespace MORTISE_NAMESPACE::detail
