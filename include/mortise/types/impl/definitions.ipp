// Completes structs, unions and enums.
#pragma once

#include <algorithm>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/types/bits.h>
#include <mortise/types/impl/factory.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

std::string_view fault_text(layout_fault fault) {
  switch (fault) {
#define MORTISE_EXPLAIN(name, message) \
  case layout_fault::name: return message;
    MORTISE_DETAIL_LAYOUT_FAULTS(MORTISE_EXPLAIN)
#undef MORTISE_EXPLAIN
    case layout_fault::none: break;
  }
  return {};
}

error layout_error(const ctype& record, std::string_view member, layout_fault fault) {
  const errc code = fault == layout_fault::too_large           ? errc::limit_exceeded
                    : fault == layout_fault::incomplete_member ? errc::incomplete_type
                                                               : errc::invalid_type;
  return fail(code, record.name(), member.empty() ? "" : concat(", member '", member, "'"), ": ",
              fault_text(fault));
}

constexpr std::size_t most_fields_without_table = 16;

// Fills a hash table, and returns the first repeated name, or an empty name if there is none. It
// uses open addressing, since allocating a node for each of a million names would not take linear
// time.
template <class Named>
std::string_view fill_table(std::span<const Named> items, std::span<const Named*> table) {
  std::ranges::fill(table, nullptr);
  for (const Named& item : items) {
    std::size_t at = hash_of_name(item.name) % table.size();
    for (; table[at] != nullptr; at = (at + 1) % table.size()) {
      if (table[at]->name == item.name) return item.name;
    }
    table[at] = &item;
  }
  return {};
}

template <class Named>
std::string_view repeated_name(std::span<const Named> items) {
  if (items.size() > most_fields_without_table) {
    std::pmr::vector<const Named*> table(2 * items.size(), bulk_memory());
    return fill_table<Named>(items, table);
  }
  for (auto item = items.begin(); item != items.end(); ++item) {
    if (std::ranges::find(items.begin(), item, item->name, &Named::name) != item) return item->name;
  }
  return {};
}

// Replaces an incomplete type's data, but keeps its names and its arena.
void complete(ctype& type, type_data data) {
  type_data& current = type_access::mutable_data(type);
  data.name = current.name;
  data.scoped_tag = current.scoped_tag;
  data.owner = current.owner;
  current = data;
  note_completion();
}

}  // namespace

result<void> define_record(ctype& record, const layout_options& options,
                           std::span<const member_spec> members, bool has_base) {
  layout_engine engine{options};
  if (engine.fault() != layout_fault::none) return layout_error(record, {}, engine.fault());
  arena& type_arena = *data_of(record).owner;
  const std::span placed{type_arena.allocate<field_info>(members.size()), members.size()};
  std::size_t deepest = 0;
  std::size_t field_count = 0;
  bool all_are_named = true;
  for (std::size_t index = 0; index < members.size(); ++index) {
    const member_spec& member = members[index];
    std::construct_at(&placed[index], engine.add(member));
    if (engine.fault() != layout_fault::none)
      return layout_error(record, member.name, engine.fault());
    field_count += placed[index].is_anonymous() ? member.type->fields().size()
                   : member.name.empty()        ? 0
                                                : 1;
    all_are_named &= !member.name.empty();
    deepest = larger(deepest, depth_of(*member.type));
  }
  const std::span fields =
      all_are_named ? placed : std::span{type_arena.allocate<field_info>(field_count), field_count};
  field_info* next = fields.data();
  for (const field_info& member : all_are_named ? placed.first(0) : placed) {
    for_each_named_field(member,
                         [&next](const field_info& field) { std::construct_at(next++, field); });
  }
  const std::size_t table_size =
      fields.size() > most_fields_without_table ? field_table_size(fields.size()) : 0;
  const std::span table{type_arena.allocate<const field_info*>(table_size), table_size};
  const std::string_view repeated =
      table.empty() ? repeated_name<field_info>(fields) : fill_table<field_info>(fields, table);
  if (!repeated.empty()) return layout_error(record, repeated, layout_fault::duplicate_name);

  type_data data = record_data(options, engine);
  MORTISE_TRY(set_depth(data, deepest));
  data.has_base = has_base;
  data.members = placed.data();
  data.fields = fields.data();
  data.field_table = table.data();
  data.member_count = static_cast<std::uint32_t>(placed.size());
  data.field_count = static_cast<std::uint32_t>(fields.size());
  for (const member_spec& member : members) type_arena.depend_on(*member.type);
  complete(record, data);
  return {};
}

void undefine(ctype& type) {
  complete(type,
           {.kind = type.kind(), .target = type.target(), .is_complete = false, .alignment = 1});
}

result<void> define_enum(ctype& enumeration, const ctype& underlying,
                         std::span<const enumerator> enumerators) {
  const bool is_integer =
      underlying.kind() == type_kind::integer || underlying.scalar() == scalar::boolean;
  if (!is_integer || underlying.size() > 8) {
    return fail(errc::invalid_type, enumeration.name(),
                ": an enum is stored as an integer of at most 64 bits, not as ", underlying.name());
  }
  for (const enumerator& constant : enumerators) {
    const std::size_t width = underlying.scalar() == scalar::boolean ? 1 : 8 * underlying.size();
    if (!wide_integer::of(constant.value).fits(width, underlying.is_signed())) {
      return fail(errc::out_of_range, enumeration.name(), ": the value of '", constant.name,
                  "' does not fit in ", underlying.name());
    }
  }
  if (const std::string_view name = repeated_name(enumerators); !name.empty()) {
    return fail(errc::invalid_type, enumeration.name(), ": '", name, "' is listed twice");
  }
  arena& type_arena = *data_of(enumeration).owner;
  const std::span<enumerator> kept = type_arena.copy(enumerators);
  for (enumerator& constant : kept) constant.name = type_arena.copy(constant.name);
  type_data data = enum_data(underlying);
  data.enumerators = kept.data();
  data.member_count = static_cast<std::uint32_t>(kept.size());
  type_arena.depend_on(underlying);
  complete(enumeration, data);
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail
