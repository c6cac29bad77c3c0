// Data whose length is chosen at run time, and data in memory that came from elsewhere.
#pragma once

#include <cstring>

#include <mortise/base/impl/failure.h>
#include <mortise/data/host_conversion.h>
#include <mortise/data/impl/pins.h>
#include <mortise/data/impl/roots.h>
#include <mortise/data/impl/select.h>
#include <mortise/data/pointer_target.h>
#include <mortise/types/builder.h>
#include <mortise/types/compare.h>
#include <mortise/value/builtin_host.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/strings.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// How many of the `available` bytes a `type` occupies: all of them, if it is flexible.
result<std::size_t> size_within(const ctype& type, std::size_t available) {
  std::size_t offset = 0;
  const bool is_flexible = flexible_part(type, offset) != nullptr;
  MORTISE_TRY(check_can_exist(type.kind() == type_kind::array ? type.element() : type));
  if (type.size() > available) {
    return fail(errc::out_of_range, type.name(), " needs ", counted(type.size(), "byte"),
                ", and the buffer has ", available);
  }
  return is_flexible ? available : type.size();
}

result<void> check_can_share(const ctype& type, const void* address, bool is_writable) {
  if (!is_writable && !type.is_const()) {
    return fail(errc::read_only, "the buffer is read-only; ask for a const type, or for a copy");
  }
  if (reinterpret_cast<std::uintptr_t>(address) % type.alignment() != 0) {
    return fail(errc::invalid_argument, type.name(), " must be aligned to ", type.alignment(),
                " bytes; ask for a copy");
  }
  return {};
}

result<void> check_elements(const slot& array, std::size_t first, std::size_t count,
                            std::ptrdiff_t step) {
  if (!array.type->has_elements())
    return fail(errc::type_mismatch, array.type->name(), " is not an array");
  const std::size_t length = element_count(array);
  const int128 last = int128{first} + (int128{count} - 1) * step;
  const bool fits = count == 0 ? first <= length
                               : first < length && count <= length && last >= 0 && last < length;
  if (fits && step != 0) return {};
  return fail(errc::out_of_range, counted(count, "element"), " from ", first,
              step != 1 ? concat(" in steps of ", step) : "", " do not fit in the ", length, " of ",
              array.type->name());
}

}  // namespace

result<ref<data_object>> make_flexible(const ctype& type, std::size_t count) {
  std::size_t offset = 0;
  const ctype* const flexible = flexible_part(type, offset);
  if (flexible == nullptr) return fail(errc::type_mismatch, type.name(), " has no flexible array");
  MORTISE_TRY_LET(elements, array_of(flexible->element(), count));
  return make_data(type, larger(type.size(), offset + elements->size()));
}

result<ref<data_object>> make_string(const ctype& unit, std::string_view text,
                                     std::size_t capacity) {
  MORTISE_TRY_LET(wide, is_byte(unit) ? std::string{} : widen(text, unit));
  const std::size_t needed = (is_byte(unit) ? text.size() : wide.size() / unit.size()) + 1;
  MORTISE_TRY_LET(type, array_of(unit, capacity != 0 ? capacity : needed));
  MORTISE_TRY_LET(made, make_data(*type));
  MORTISE_TRY_LET(copy, copy_string(text));
  const value initial =
      value_access::adopt({tag::text, reinterpret_cast<std::uintptr_t>(copy.leak())});
  constexpr builtin_host::context none;
  MORTISE_TRY(store(whole(*made), host_adapter<builtin_host>::erase(none, &initial), true));
  return made;
}

result<ref<data_object>> from_memory(const ctype& type, std::span<const std::byte> memory,
                                     bool is_writable, ref<object> keeper) {
  MORTISE_TRY_LET(size, size_within(type, memory.size()));
  MORTISE_TRY(check_can_share(type, memory.data(), true));
  const ref<data_object> root =
      make_bare_root(const_cast<std::byte*>(memory.data()), memory.size());
  root->is_read_only = !is_writable;
  root->is_foreign = true;
  root->needs_no_pin = !keeper;
  root->keeper = std::move(keeper);
  return make_view({root.get(), &type, root->address, size, type.is_const() || !is_writable});
}

result<ref<data_object>> from_host_memory(const ctype& type, std::span<std::byte> memory,
                                          ref<object> keeper) {
  MORTISE_TRY_LET(size, size_within(type, memory.size()));
  MORTISE_TRY(check_can_share(type, memory.data(), true));
  MORTISE_TRY_LET(sized, with_length_for(type, size));
  ref<data_object> root = make_bare_root(memory.data(), size);
  root->type = sized;
  root->is_read_only = type.is_const();
  root->keeper = std::move(keeper);
  return root;
}

result<type_ref> with_length_for(const ctype& type, std::size_t size) {
  if (type.kind() != type_kind::array || type.is_complete() || type.element().size() == 0)
    return type_ref{type};
  return array_of(type.element(), size / type.element().size());
}

result<ref<data_object>> copy_memory(const ctype& type, std::span<const std::byte> memory) {
  MORTISE_TRY_LET(size, memory.size() == type.size() && type.is_record()
                            ? memory.size()
                            : size_within(type, memory.size()));
  MORTISE_TRY_LET(made, make_data(type, size));
  if (size != 0) std::memcpy(made->address, memory.data(), size);
  return made;
}

result<std::size_t> size_of_buffer(const datum& inspected) {
  if (inspected.kind == value_kind::data) return inspected.data->size;
  if (inspected.is_string()) return inspected.string.size;
  return fail(errc::type_mismatch, "a buffer is a cdata, bytes or text, not ", describe(inspected));
}

result<ref<data_object>> from_buffer(const ctype& type, const host_value& buffer,
                                     std::size_t offset, bool copies) {
  MORTISE_TRY_LET(given, convert(buffer, type_of<const void*>()));
  return from_buffer(type, buffer, given.inspected, offset, copies);
}

result<ref<data_object>> from_buffer(const ctype& type, const host_value& buffer,
                                     const datum& inspected, std::size_t offset, bool copies) {
  MORTISE_TRY_LET(total, size_of_buffer(inspected));
  if (offset > total)
    return fail(errc::out_of_range, "the offset ", offset, " is past the buffer's ",
                counted(total, "byte"));
  if (inspected.is_string()) {
    if (copies)
      return copy_memory(type, std::as_bytes(std::span{inspected.string.view()}).subspan(offset));
    MORTISE_TRY_LET(start, to_pointer(type_of<const void*>(), inspected));
    MORTISE_TRY_LET(owner, keep_target(start, inspected, buffer));
    MORTISE_TRY(check_can_share(type, nullptr, false));
    return from_memory(
        type, std::span{static_cast<const std::byte*>(start.address), total}.subspan(offset), false,
        std::move(owner));
  }
  MORTISE_TRY_LET(size, size_within(type, total - offset));
  const slot source = whole(static_cast<data_object&>(*inspected.data));
  const slot part{source.root, &type,       source.address + offset, size, type.is_const(), 0,
                  0,           source.guard};
  if (!copies) {
    MORTISE_TRY(check_can_share(type, part.address, !source.is_read_only));
    return make_view(part);
  }
  MORTISE_TRY_LET(made, make_data(type, size));
  MORTISE_TRY(copy_pinned(whole(*made), part));
  return made;
}

result<ref<data_object>> slice(data_object& array, std::size_t first, std::size_t count) {
  MORTISE_TRY(check_elements(whole(array), first, count, 1));
  MORTISE_TRY_LET(type, array_of(array.type->element(), count));
  slot part = element_slot(whole(array), first);
  part.type = &*type;
  part.size = type->size();
  return make_view(part);
}

result<ref<data_object>> slice_copy(data_object& array, std::size_t first, std::size_t count,
                                    std::ptrdiff_t step) {
  MORTISE_TRY(check_elements(whole(array), first, count, step));
  MORTISE_TRY_LET(type, array_of(array.type->element(), count));
  MORTISE_TRY_LET(made, make_data(*type));
  for (std::size_t index = 0; index < count; ++index) {
    MORTISE_TRY(
        copy_pinned(element_slot(whole(*made), index),
                    element_slot(whole(array), first + index * static_cast<std::size_t>(step))));
  }
  return made;
}

result<void> check_span(const data_object& data, const ctype& item) {
  const ctype* held = &*data.type;
  while (!compatible_unqualified(*held, item) && held->has_elements()) held = &held->element();
  if (!compatible_unqualified(*held, item) || held->size() != item.size() || item.size() == 0) {
    return fail(errc::type_mismatch, data.type->name(), " does not consist of ", item.name());
  }
  return check_can_share(item, data.address, !data.is_read_only);
}

buffer_description describe_buffer(data_object& data) {
  const ctype& item = data.type->item();
  buffer_description made{data.address, item.size(), {}, {}, {}, data.is_read_only};
  write_format(item, {.has_plain_pointers = true}, made.format);
  for (const ctype* level = &*data.type; level->has_elements(); level = &level->element()) {
    made.shape.push_back(made.shape.empty() ? element_count(whole(data)) : level->length());
    made.strides.push_back(level->element().size());
  }
  return made;
}

}  // namespace MORTISE_NAMESPACE::detail
