// The big-endian form of a type. A struct keeps its layout, and only its numbers change byte order.
#pragma once

#include <memory>
#include <unordered_map>

#include <mortise/base/impl/failure.h>
#include <mortise/types/impl/factory.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

class big_endian_maker {
 public:
  explicit big_endian_maker(arena& owner) noexcept : owner_{owner} {}

  result<const ctype&> convert(const ctype& type) {
    if (type.kind() == type_kind::array) {
      MORTISE_TRY_LET(element, convert(type.element()));
      return make_array(owner_, element, type.length(), type.is_complete());
    }
    if (!type.is_record() && !has_byte_order(type)) {
      return fail(errc::invalid_type, type.name(),
                  " has no big-endian form; integers, enums, bool, float, double and complex do");
    }
    owner_.depend_on(type);
    MORTISE_TRY_LET(swapped,
                    type.is_record() ? convert_record(type) : owner_.add(big_endian_data(type)));
    return type.is_const() ? make_const(owner_, swapped) : swapped;
  }

 private:
  result<const ctype&> convert_record(const ctype& record) {
    // Each struct is converted once, or deep nesting would take exponential time.
    if (const auto known = records_.find(&record); known != records_.end()) return *known->second;
    if (!record.is_complete() || (record.is_partial() && record.fields().empty()))
      return fail(errc::incomplete_type, "the members of ", record.name(), " are not known");
    type_data data = data_of(record.canonical());
    MORTISE_TRY_LET(members, convert_all(record.members()));
    MORTISE_TRY_LET(fields, convert_all(record.fields()));
    data.members = members;
    data.fields = fields;
    data.has_lazy_members = false;
    data.field_table = nullptr;
    data.alignment = static_cast<std::uint32_t>(record.alignment());
    // The new struct gets its own tag, so that a pointer to it never matches a pointer to the
    // original.
    data.name = owner_.copy(concat("big_endian<", record.canonical().name(), '>'));
    data.scoped_tag = owner_.copy(concat("big_endian<", record.tag(), '>'));
    return *(records_[&record] = &owner_.add(data));
  }

  result<const field_info*> convert_all(std::span<const field_info> originals) {
    const std::span<field_info> fields = owner_.copy(originals);
    for (field_info& field : fields) {
      // One-byte types have no byte order. Leaving them unchanged keeps them usable as text.
      if (!field.is_bit_field && field.type->item().size() == 1 && !field.type->item().is_record())
        continue;
      result<const ctype&> type = convert(*field.type);
      if (!type) return std::move(type).error().prefixed(concat("member '", field.name, "': "));
      field.type = &*type;
    }
    return fields.data();
  }

  arena& owner_;
  std::unordered_map<const ctype*, const ctype*> records_;
};

}  // namespace

result<const ctype&> make_big_endian(arena& type_arena, const ctype& type) {
  return big_endian_maker{type_arena}.convert(type);
}

}  // namespace MORTISE_NAMESPACE::detail
