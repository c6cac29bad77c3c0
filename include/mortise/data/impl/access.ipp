// Loading a slot as a datum, and storing a host's value in one.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/data/access.h>
#include <mortise/data/host_conversion.h>
#include <mortise/data/impl/overlaps.h>
#include <mortise/data/impl/pins.h>
#include <mortise/data/impl/select.h>
#include <mortise/data/initialiser.h>
#include <mortise/types/compare.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/strings.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

bit_range bits_of(const slot& field) {
  return {field.bit_shift, field.bit_width, field.type->is_big_endian()};
}

bool is_copy_source(const slot& to, const datum& from) {
  return from.kind == value_kind::data && (from.data->size == to.size || to.type->is_record()) &&
         from.data->size >= to.type->size() && compatible_unqualified(*to.type, *from.data->type);
}

// Whether the value is stored part by part, so that a failure could leave it partly written.
bool is_stored_in_parts(const slot& to, const datum& from) {
  return ((to.type->is_record() || to.type->kind() == type_kind::complex) && from.has_items()) ||
         (to.type->has_elements() && (from.has_items() || from.is_string()));
}

result<void> write(const slot& to, const host_value& source, const datum& from);

result<void> convert_and_write(const slot& to, const host_value& source) {
  MORTISE_TRY_LET(given, convert(source, *to.type));
  const datum& from = given.inspected;
  // In an initialiser, a flexible array can be given by its length alone.
  if (to.type->kind() == type_kind::array && !to.type->is_complete() &&
      from.kind == value_kind::integer && from.exact_integer().bits == element_count(to))
    return {};
  return write(to, source, from);
}

MORTISE_ALWAYS_INLINE inline result<void> write_part(const slot& to, const host_value& source,
                                                     const auto& name_or_index) {
  const datum inspected = source.inspect();
  // The slot is being initialised, so it may be const, and holds no pin.
  if (usually(to_number(format_of_slot(to), datum_view<>{inspected}, to.address))) return {};
  result<void> done = convert_and_write(slot{to}, source);
  const selector part{name_or_index};
  if (done || (!part.is_index() && part.path().empty())) return done;
  return located(std::move(done).error(), part);
}

error too_many_items(const slot& to, std::size_t capacity) {
  return fail(errc::out_of_range, to.type->name(), " takes at most ", counted(capacity, "item"));
}

result<void> fill_characters(const slot& to, const datum& from) {
  const ctype& unit = to.type->element();
  const bool is_text = from.kind == value_kind::text;
  std::string_view stored = from.string.view();
  std::string wide;
  if (is_text) MORTISE_TRY(check_no_nul(stored));
  if (is_text && is_wide_character(unit)) {
    MORTISE_TRY_LET(widened, widen(stored, unit));
    stored = wide = std::move(widened);
  } else if (!is_byte(unit)) {
    return fail(errc::type_mismatch, to.type->name(), " takes a list, not ", describe(from));
  }
  const std::size_t needed = stored.size() / unit.size() + (is_text ? 1 : 0);
  if (needed > element_count(to)) {
    return fail(errc::out_of_range, describe(from), " would take ", counted(needed, "element"),
                is_text ? " with its NUL" : "", ", and ", to.type->name(), " has ",
                element_count(to));
  }
  stored.copy(reinterpret_cast<char*>(to.address), stored.size());
  return {};
}

result<void> fill_elements(const slot& to, const host_value& source) {
  const bool is_complex = to.type->kind() == type_kind::complex;
  const std::size_t capacity = is_complex ? 2 : element_count(to);
  const bool is_swapped = is_complex && to.type->is_big_endian();
  std::size_t index = 0;
  slot part = element_slot(to, 0);
  return source.for_each([&](std::string_view /*name*/, const host_value& item) -> result<void> {
    if (index == capacity) return too_many_items(to, capacity);
    part.address = to.address + index * part.size;
    MORTISE_TRY(write_part(part, item, index++));
    if (is_swapped) std::reverse(part.address, part.address + part.size);
    return {};
  });
}

// Fills members in C's initialiser order. Of members that share storage, only the first is filled.
result<void> fill_members(const slot& to, const host_value& source) {
  const std::span<const field_info> members = to.type->members();
  if (members.empty() && to.type->is_partial() && to.size > 1) {
    return fail(errc::incomplete_type, "the members of ", to.type->name(),
                " are not known; its MORTISE_STRUCT must be visible wherever it is used");
  }
  const bool is_union = to.type->kind() == type_kind::union_type;
  std::size_t filled = 0;
  std::size_t filled_end = 0;  // in bits
  std::vector<const field_info*> skipped;
  const auto takes_item = [&](const field_info& member) {
    if (member.is_bit_field && member.name.empty()) return false;
    if (is_union) return filled == 0;
    if (!to.type->is_partial() || member.bit_offset >= filled_end) return true;
    const bool shares_storage =
        std::any_of(members.data(), &member, [&](const field_info& earlier) {
          return earlier.overlaps(member) && std::ranges::count(skipped, &earlier) == 0;
        });
    if (shares_storage) skipped.push_back(&member);
    return !shares_storage;
  };
  auto next = members.begin();
  return source.for_each([&](std::string_view /*name*/, const host_value& item) -> result<void> {
    while (next != members.end() && !takes_item(*next)) ++next;
    if (next == members.end()) return too_many_items(to, filled);
    const field_info& member = *next++;
    ++filled;
    filled_end = std::max(filled_end, member.bit_end());
    return write_part(member_slot(to, member), item, member.name);
  });
}

// Stores the named items again, each into data of its own, and merges those that overlap.
result<void> fill_overlapping_fields(const slot& to, const host_value& source, const datum& from) {
  std::vector<stored_field> all;
  MORTISE_TRY(source.for_each_field(
      from, *to.type, [&](std::string_view name, const host_value& item) -> result<void> {
        MORTISE_TRY_LET(field, stored_field::make(to, name));
        return write_part(all.emplace_back(std::move(field)).alone, item, name);
      }));
  return merge_fields(all);
}

result<void> fill_fields(const slot& to, const host_value& source, const datum& from) {
  std::vector<std::pair<std::size_t, std::size_t>> stored_bits;
  MORTISE_TRY(source.for_each_field(
      from, *to.type, [&](std::string_view name, const host_value& item) -> result<void> {
        slot part = to;
        if (!move_to_part(part, name)) {
          MORTISE_TRY_LET(selected, select(to, name));
          part = selected;
        }
        const std::size_t first =
            8 * static_cast<std::size_t>(part.address - to.address) + part.bit_shift;
        const std::size_t width = part.bit_width != 0 ? part.bit_width : 8 * part.size;
        if (width != 0) stored_bits.emplace_back(first, first + width);
        return write_part(part, item, name);
      }));
  std::ranges::sort(stored_bits);
  const auto overlap = [](const auto& a, const auto& b) { return b.first < a.second; };
  if (std::ranges::adjacent_find(stored_bits, overlap) == stored_bits.end()) return {};
  return fill_overlapping_fields(to, source, from);
}

result<ref<region>> store_converted_pointer(const ctype& type, const host_value& source,
                                            const datum& from, void* to) {
  MORTISE_TRY_LET(pointer, to_pointer(type, from));
  MORTISE_TRY_LET(pin, keep_target(pointer, from, source));
  std::memcpy(to, static_cast<const void*>(&pointer.address), sizeof pointer.address);
  return std::move(pin);
}

// If the value is stored part by part, the slot must be zero beforehand.
result<void> write(const slot& to, const host_value& source, const datum& from) {
  const ctype& type = *to.type;
  if (is_stored_in_parts(to, from)) {
    if (from.kind == value_kind::named) return fill_fields(to, source, from);
    if (from.kind != value_kind::list) return fill_characters(to, from);
    return type.is_record() ? fill_members(to, source) : fill_elements(to, source);
  }
  if (to.bit_width != 0) {
    MORTISE_TRY_LET(bits, to_bits(type, to.bit_width, from));
    bits_of(to).store(to.address, bits);
    return {};
  }
  if (is_stored_as_number(type)) {
    MORTISE_TRY(store_number(type, from, to.address));
    release_pins(to);
    return {};
  }
  if (type.kind() == type_kind::pointer || type.kind() == type_kind::host_object) {
    void* address = nullptr;
    void* const staged = static_cast<void*>(&address);
    MORTISE_TRY_LET(pin, type.kind() == type_kind::pointer
                             ? store_converted_pointer(type, source, from, staged)
                             : store_host_object(source, staged));
    return write_pinned(to, address, std::move(pin));
  }
  if (const deferred_initialiser* const deferred = as_initialiser(from)) {
    MORTISE_TRY_LET(made, deferred->make(*deferred, type));
    return write(to, source, datum::of_data(*made));
  }
  if (is_copy_source(to, from)) {
    slot covered = to;
    if (from.data->size != to.size)
      covered.size = type.size();  // As in C, the flexible array is not copied.
    return copy_pinned(covered, whole(static_cast<data_object&>(*from.data)));
  }
  return fail(errc::type_mismatch, type.name(), " takes a cdata of that type",
              type.is_record() ? ", a list or a named list" : " or a list", ", not ",
              describe(from));
}

}  // namespace

MORTISE_NOINLINE result<ref<region>> store_pointer(const ctype& type, const host_value& from,
                                                   void* to) {
  MORTISE_TRY_LET(given, convert(from, type));
  return store_converted_pointer(type, from, given.inspected, to);
}

MORTISE_NOINLINE result<ref<region>> store_host_object(const host_value& from, void* to) {
  MORTISE_TRY_LET(pin, from.pin());
  const host_object stored{pin.get()};
  std::memcpy(to, &stored, sizeof stored);
  return std::move(pin);
}

MORTISE_NOINLINE result<void> store(const slot& to, const host_value& from, bool initialises) {
  if (to.is_read_only && !initialises)
    return fail(errc::read_only, "this ", to.type->name(), " is read-only");
  MORTISE_TRY_LET(given, convert(from, *to.type));
  return store(to, from, given.inspected, initialises);
}

result<void> store(const slot& to, const host_value& from, const datum& inspected,
                   bool initialises) {
  if (initialises || !is_stored_in_parts(to, inspected)) return write(to, from, inspected);

  // Build the value in a temporary, so that a failure changes nothing, and so that the items may be
  // views of `to`.
  MORTISE_TRY_LET(draft, make_data(*to.type, to.size));
  MORTISE_TRY(write(whole(*draft), from, inspected));
  return copy_pinned(to, whole(*draft));
}

MORTISE_NOINLINE result<loaded> load(const slot& from) {
  const ctype& type = *from.type;
  if (from.bit_width != 0)
    return loaded{from_bits(type, from.bit_width, bits_of(from).load(from.address))};
  if (is_stored_as_number(type)) {
    const datum number = load_number(type, from.address);
    if (number.kind == value_kind::other)
      return fail(errc::unsupported, "this is ", describe(number));
    return loaded{number};
  }
  if (type.kind() == type_kind::pointer) return loaded{load_pointer(from)};
  if (type.kind() == type_kind::host_object) {
    host_object stored{};
    std::memcpy(&stored, from.address, sizeof stored);
    region* const pin =
        from.root->pins != nullptr ? from.root->pins->find(offset_in_root(from)) : nullptr;
    if (pin == nullptr || pin != stored.handle) {
      return fail(errc::not_found,
                  "this host_object holds no value that was stored through Mortise");
    }
    return loaded{.inspected = {}, .host_object = pin};
  }
  MORTISE_TRY_LET(view, make_view(from));
  return loaded{datum::of_data(*view), std::move(view)};
}

}  // namespace MORTISE_NAMESPACE::detail
