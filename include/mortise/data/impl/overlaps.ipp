// Merges overlapping fields one scalar at a time, so that one member's padding cannot overwrite
// another member's bytes.
#pragma once

#include <mortise/data/impl/overlaps.h>

#include <cmath>
#include <cstring>

#include <mortise/base/impl/failure.h>
#include <mortise/value/convert.h>
#include <mortise/value/order.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// Calls `each(place, alone)` for every scalar, until `each` returns false.
template <class Each>
bool all_scalars(const slot& place, const slot& alone, const Each& each) {
  if (!place.type->is_record() && !place.type->has_elements()) return each(place, alone);
  for (std::size_t index = 0; index < element_count(place); ++index) {
    if (!all_scalars(element_slot(place, index), element_slot(alone, index), each)) return false;
  }
  for (const field_info& field : place.type->fields()) {
    if (!all_scalars(member_slot(place, field), member_slot(alone, field), each)) return false;
  }
  return true;
}

// Reading a boolean or a real can lose bits, so those are written first, and the exact types over
// them. Pointers come last, so that their pins stay.
int write_order(const ctype& type) {
  if (type.kind() == type_kind::boolean) return 0;
  return !type.is_arithmetic() ? 3 : type.is_integral() ? 2 : 1;
}

bit_range own_bits(const slot& field) {
  return {field.bit_shift, field.bit_width, field.type->is_big_endian()};
}

bool read_alike(const slot& a, const slot& b) {
  if (a.bit_width != 0) return own_bits(a).load(a.address) == own_bits(b).load(b.address);
  if (std::memcmp(a.address, b.address, a.size) == 0) return true;
  if (!a.type->is_arithmetic()) return false;
  const datum x = load_number(*a.type, a.address);
  const datum y = load_number(*b.type, b.address);
  return order_of(x, y) == std::partial_ordering::equivalent ||
         (x.kind == value_kind::real && std::isnan(x.exact_real()) && std::isnan(y.exact_real()));
}

MORTISE_COLD error disagreement(std::span<const stored_field> fields, const stored_field& wrong) {
  const stored_field* other = &wrong;
  for (const stored_field& each : fields) {
    if (&each != &wrong && each.place.address < wrong.place.address + wrong.storage->size &&
        wrong.place.address < each.place.address + each.storage->size)
      other = &each;
  }
  return fail(errc::invalid_argument, "'", std::min(other, &wrong)->name, "' and '",
              std::max(other, &wrong)->name, "' share storage, and their values disagree");
}

}  // namespace

MORTISE_COLD result<stored_field> stored_field::make(const slot& record, std::string_view name) {
  MORTISE_TRY_LET(place, select(record, name));
  const std::size_t size =
      place.bit_width != 0 ? (place.bit_shift + place.bit_width + 7U) / 8U : place.size;
  MORTISE_TRY_LET(storage, make_data(*place.type, size));
  slot alone = place;
  alone.root = storage.get();
  alone.address = storage->address;
  return stored_field{std::string{name}, place, alone, std::move(storage)};
}

MORTISE_COLD result<void> merge_fields(std::span<const stored_field> fields) {
  result<void> done;
  for (int order = 0; order <= 3; ++order) {
    const auto write_scalar = [&](const slot& place, const slot& alone) {
      if (write_order(*place.type) != order) return true;
      if (place.bit_width == 0) return (done = copy_pinned(place, alone)).has_value();
      own_bits(place).store(place.address, own_bits(alone).load(alone.address));
      return true;
    };
    for (const stored_field& each : fields) {
      if (!all_scalars(each.place, each.alone, write_scalar)) return done;
    }
  }
  for (const stored_field& each : fields) {
    if (!all_scalars(each.place, each.alone, read_alike)) return disagreement(fields, each);
  }
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail
