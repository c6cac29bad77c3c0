#include "src/data/select.h"

#include <mortise/types/compare.h>
#include <mortise/value/convert.h>

#include "src/base/failure.h"
#include "src/data/roots.h"

namespace mortise {
namespace detail {
namespace {

constexpr std::size_t most_fields_listed = 16;

struct found_field {
  field_info field;
  bool is_const;
};

error no_such_field(const ctype& record, std::string_view name) {
  if (!record.is_record()) {
    return fail(errc::type_mismatch, record.name(),
                " is not a struct or union, so it has no field '", name, "'");
  }
  if (!record.is_complete() || (record.is_partial() && record.fields().empty())) {
    return fail(
        errc::incomplete_type, "the fields of ", record.name(), " are not known",
        record.is_partial() ? "; its MORTISE_STRUCT must be visible wherever it is used" : "");
  }
  std::string known;
  for (const field_info& field :
       record.fields().first(std::min(record.fields().size(), most_fields_listed))) {
    known += concat(known.empty() ? "; it has " : ", ", field.name);
  }
  return fail(errc::not_found, record.name(), " has no ", record.is_partial() ? "described " : "",
              "field '", name, "'", known,
              record.fields().size() > most_fields_listed ? ", ..." : "");
}

result<found_field> find_path(const ctype& record, std::string_view path) {
  const ctype* within = &record;
  std::size_t bit_offset = 0;
  bool is_const = false;
  // A described member's own name may have dots, so the whole of what is left is tried first.
  const field_info* field = search_field(record, path);
  for (; field == nullptr; field = within->field(path)) {
    const std::size_t dot = path.find('.');
    const field_info* const outer = within->field(path.substr(0, dot));
    if (outer == nullptr) return no_such_field(*within, path.substr(0, dot));
    within = outer->type;
    bit_offset += outer->bit_offset;
    is_const |= within->is_const();
    path.remove_prefix(dot + 1);
  }
  found_field found{*field, is_const || field->type->is_const()};
  found.field.bit_offset += bit_offset;
  return found;
}

slot field_slot(const slot& record, const field_info& field, bool is_const) {
  slot found = member_slot(record, field);
  found.is_read_only |= is_const;
  return found;
}

std::string index_text(const selector& part) {
  std::string text;
  print(datum::of(part.index()), text);
  return text;
}

}  // namespace

bool is_open_ended(const slot& record, const field_info& member) noexcept {
  const std::span<const field_info> fields = record.type->fields();
  if (member.type->kind() != type_kind::array || fields.empty() ||
      member.bit_offset < fields.back().bit_offset)
    return false;
  // A struct in an array of numbers, or in memory of no type, got there by a cast.
  const ctype& of_root = record.root->type->item();
  return !record.root->has_bounds ||
         (member.type->is_complete() &&
          (of_root.is_arithmetic() || of_root.kind() == type_kind::void_type));
}

result<slot> select(const slot& within, const selector& part) {
  const ctype& type = *within.type;
  if (const field_handle* const handle = part.handle()) {
    for (const ctype* start = &type; start != nullptr; start = start->base()) {
      // An opaque struct matches by its tag alone, which says nothing of its size.
      if (start == &handle->record() ||
          (start->is_complete() && compatible_unqualified(*start, handle->record()))) {
        return field_slot(within, handle->field(), handle->is_const());
      }
    }
    return fail(errc::type_mismatch, "the handle to '", handle->path(), "' is for ",
                handle->record().name(), ", not for this ", type.name());
  }
  if (!part.is_index()) {
    MORTISE_TRY_LET(found, find_path(type, part.path()));
    return field_slot(within, found.field, found.is_const);
  }
  if (!type.has_elements()) return fail(errc::type_mismatch, type.name(), " is not an array");
  if (slot found = within; move_to_part(found, part)) return found;
  return fail(errc::out_of_range, "index ", index_text(part), " is outside ", type.name(),
              ", which has ", counted(element_count(within), "element"));
}

error located_in(error failure, std::string_view place) {
  const bool has_place =
      failure.message().starts_with("field '") || failure.message().starts_with("element ");
  return std::move(failure).prefixed(concat(place, has_place ? ", " : ": "));
}

error located(error failure, const selector& part) {
  return located_in(std::move(failure), part.is_index() ? concat("element ", index_text(part))
                                                        : concat("field '", part.path(), "'"));
}

}  // namespace detail

result<field_handle> field_handle::resolve(const ctype& record, std::string_view path) {
  MORTISE_TRY_LET(found, detail::find_path(record, path));
  return field_handle{record, path, found.field, found.is_const};
}

}  // namespace mortise
