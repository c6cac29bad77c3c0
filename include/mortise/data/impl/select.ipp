// Resolves a selector (a path, an index or a field handle) to a slot, and reports why if it cannot.
#pragma once

#include <mortise/data/impl/select.h>

#include <charconv>

#include <mortise/base/impl/failure.h>
#include <mortise/data/impl/roots.h>
#include <mortise/types/compare.h>
#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

constexpr std::size_t most_fields_listed = 16;

struct found_field {
  field_info field;
  bool is_const;
  bool is_in_flexible_array = false;  // if so, the field exists only if the data is long enough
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

// Applies the "[index]" at the start of `path` to `found`, and removes it from `path`.
result<void> step_to_element(found_field& found, std::string_view& path) {
  const ctype& array = *found.field.type;
  std::uint64_t index = 0;
  const auto [end, failure] = std::from_chars(path.data() + 1, path.data() + path.size(), index);
  const std::string_view rest = path.substr(static_cast<std::size_t>(end - path.data()));
  // C would read "010" as octal.
  if (failure != std::errc{} || !rest.starts_with(']') || (path[1] == '0' && path[2] != ']'))
    return fail(errc::invalid_argument, "an index in a path is a decimal number, as in [4], not '",
                path, "'");
  if (!array.has_elements()) return fail(errc::type_mismatch, array.name(), " is not an array");
  const std::size_t size = array.element().size();
  if (index >= (array.is_complete() ? array.length() : PTRDIFF_MAX / 16 / larger(size, 1))) {
    return fail(
        errc::out_of_range, "index ", index, " is outside ", array.name(),
        array.is_complete() ? concat(", which has ", counted(array.length(), "element")) : "");
  }
  found.is_in_flexible_array |= !array.is_complete();
  found.field = {{}, &array.element(), found.field.bit_offset + 8 * index * size, 8 * size};
  path = rest.substr(1);
  return {};
}

// The same for the member's name at the start of `path`.
result<void> step_to_member(found_field& found, std::string_view& path) {
  const ctype& record = *found.field.type;
  // A described member's own name may have dots or brackets, so the whole path is tried first.
  const field_info* field = search_field(record, path);
  const std::string_view name = field != nullptr ? path : path.substr(0, path.find_first_of(".["));
  if (field == nullptr) field = search_field(record, name);
  if (field == nullptr) return no_such_field(record, name);
  const std::size_t start = found.field.bit_offset;
  found.field = *field;
  found.field.bit_offset += start;
  path.remove_prefix(name.size());
  return {};
}

// path: (name | "[" index "]") ("." name | "[" index "]")*
result<found_field> find_path(const ctype& outermost, std::string_view path) {
  found_field found{{.name = {}, .type = &outermost}, false};
  for (bool is_first = true; is_first || !path.empty(); is_first = false) {
    if (path.starts_with('[')) {
      MORTISE_TRY(step_to_element(found, path));
    } else if (is_first || path.starts_with('.')) {
      path.remove_prefix(is_first ? 0 : 1);
      MORTISE_TRY(step_to_member(found, path));
    } else {
      return fail(errc::invalid_argument, "a path needs a dot before '", path, "'");
    }
    found.is_const |= found.field.type->is_const();
  }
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

MORTISE_NOINLINE bool is_open_ended(const data_object& root, const ctype& record,
                                    const field_info& member) noexcept {
  const std::span<const field_info> fields = record.fields();
  if (member.type->kind() != type_kind::array || fields.empty() || member.name.empty() ||
      member.bit_offset < fields.back().bit_offset)
    return false;
  // A struct in an array of numbers, or in memory with no type, must have come from a cast.
  const ctype& root_item = root.type->item();
  return !root.has_bounds ||
         (member.type->is_complete() &&
          (root_item.is_arithmetic() || root_item.kind() == type_kind::void_type));
}

MORTISE_NOINLINE void fill_cache(field_cache& cache, const ctype& record,
                                 std::string_view name) noexcept {
  // A struct that is only declared may get its fields later.
  cache = {record.is_complete() ? key_of(record) : 0, search_field(record, name)};
}

MORTISE_NOINLINE result<slot> select(const slot& within, const selector& part) {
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
    if (found.is_in_flexible_array && within.root->has_bounds &&
        found.field.bit_end() > 8 * within.size) {
      return fail(errc::out_of_range, "'", part.path(), "' lies past the end of this ", type.name(),
                  ", which has ", counted(within.size, "byte"));
    }
    return field_slot(within, found.field, found.is_const);
  }
  if (!type.has_elements()) return fail(errc::type_mismatch, type.name(), " is not an array");
  if (slot found = within; move_to_part(found, part)) return found;
  return fail(errc::out_of_range, "index ", index_text(part), " is outside ", type.name(),
              ", which has ", counted(element_count(within), "element"));
}

error with_place_prefix(error failure, std::string_view place) {
  const bool has_place =
      failure.message().starts_with("field '") || failure.message().starts_with("element ");
  return std::move(failure).prefixed(concat(place, has_place ? ", " : ": "));
}

MORTISE_NOINLINE error located(error failure, const selector& part) {
  return with_place_prefix(std::move(failure), part.is_index()
                                                   ? concat("element ", index_text(part))
                                                   : concat("field '", part.path(), "'"));
}

}  // namespace detail

result<field_handle> field_handle::resolve(const ctype& record, std::string_view path) {
  MORTISE_TRY_LET(found, detail::find_path(record, path));
  if (found.is_in_flexible_array) {
    return detail::fail(
        errc::incomplete_type, "'", path,
        "' is in a flexible array, so no handle can know that it exists; use the path");
  }
  return field_handle{record, path, found.field, found.is_const};
}

}  // namespace MORTISE_NAMESPACE
