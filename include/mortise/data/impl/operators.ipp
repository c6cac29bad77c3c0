// The slow paths of operators.h, and its functions on bytes and strings.
#pragma once

#include <mortise/data/operators.h>

#include <algorithm>
#include <cstring>

#include <mortise/base/impl/failure.h>
#include <mortise/data/impl/pins.h>
#include <mortise/data/impl/roots.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/strings.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

result<located_slot> locate_pointee(const datum::pointer_data& pointer) {
  if (pointer.address == nullptr)
    return fail(errc::invalid_argument, "this ", pointer.type->name(), " is null");
  if (pointer.owner == nullptr) return located_slot{memory_from_pointer(pointer, unknown_root())};
  MORTISE_TRY(check_not_gone(pointer.owner));
  ref<data_object> root = root_for_owner(*pointer.owner);
  return located_slot{memory_from_pointer(pointer, *root), std::move(root)};
}

result<located_slot> locate_element(const datum::pointer_data& pointer, int128 index) {
  MORTISE_TRY_LET(found, locate_pointee(pointer));
  if (move_to_element(found, index)) {
    trim_unless_flexible(found);
    return std::move(found);
  }
  if (!found.type->is_complete())
    return fail(errc::incomplete_type, "the size of what ", pointer.type->name(),
                " points to is not known; cast it first");
  return fail(errc::out_of_range, "this ", found.type->name(), " is outside the ",
              found.root->has_bounds ? counted(found.root->size, "byte") : "memory",
              " that the pointer points into");
}

result<located_slot> memory_at(const datum& start) {
  const bool is_data =
      start.kind == value_kind::data && start.data->type->kind() != type_kind::pointer;
  if (is_data && !start.data->has_address) return has_no_address(start);
  if (is_data) {
    slot all = whole(static_cast<data_object&>(*start.data));
    if (is_unbounded_array(*start.data)) all.size = SIZE_MAX;
    return located_slot{all};
  }
  if (start.kind == value_kind::buffer) return located_slot{whole(start.buffer)};
  if (start.is_string()) {
    auto* const letters = reinterpret_cast<unsigned char*>(const_cast<char*>(start.string.data));
    return located_slot{
        {&unknown_root(), &type_of<const char>(), letters, start.string.size + 1, true}};
  }
  if (const datum inspected = unwrapped(start); inspected.kind == value_kind::pointer)
    return locate_pointee(inspected.pointer);
  return fail(errc::type_mismatch, "expected a pointer, a cdata or bytes, got ", describe(start));
}

result<located_slot> memory_at(const datum& start, std::size_t size, bool writes) {
  MORTISE_TRY_LET(found, memory_at(start));
  if (writes && found.is_read_only) return fail(errc::read_only, describe(start), " is read-only");
  if (size > found.size || size > PTRDIFF_MAX)
    return fail(errc::out_of_range, describe(start), " does not reach ", counted(size, "byte"));
  found.size = size;
  return std::move(found);
}

bool is_null_pointer(const datum& inspected) {
  return inspected.kind == value_kind::pointer && inspected.pointer.address == nullptr;
}

MORTISE_NOINLINE result<located_slot> locate_slowly(const datum& of, const selector& part) {
  const bool is_data = of.kind == value_kind::data && of.data->type->kind() != type_kind::pointer;
  const datum inspected = is_data || of.kind == value_kind::pointer ? of : unwrapped(of);
  if (!is_data && inspected.kind != value_kind::pointer)
    return fail(errc::type_mismatch, describe(of), " has no fields or elements");
  MORTISE_TRY_LET(found,
                  is_data ? located_slot{whole(static_cast<data_object&>(*of.data))}
                          : locate_element(inspected.pointer, part.is_index() ? part.index() : 0));
  if (!is_data && part.is_index()) return std::move(found);
  MORTISE_TRY_LET(selected, select(found, part));
  return located_slot{selected, std::move(found.made_root)};
}

}  // namespace

MORTISE_FLATTEN result<located_slot> locate(const datum& of, const selector& part) {
  result<located_slot> found = located_slot{};
  if (of.kind == value_kind::buffer || !find_part(datum_view<>{of}, part, *found))
    found = locate_slowly(of, part);
  return found;
}

result<loaded> load_part(const slot& from) {
  const bool is_unbounded_array =
      from.is_open_ended || (from.type->kind() == type_kind::array && from.size == 0 &&
                             (!from.root->has_bounds || from.type->is_complete()));
  if (!is_unbounded_array) return load(from);
  MORTISE_TRY_LET(view, make_view(from));
  MORTISE_TRY_LET(first, address_of(*view, 0));
  view->type = first.type;  // The view now only keeps the pointer's type and owner alive.
  return loaded{datum::of_pointer(*first.type, first.address, first.owner.get()), std::move(view)};
}

bool may_receive_pointer(const ctype& parameter) noexcept {
  // Nested unions can have any number of paths, so the search gives up, on the safe side.
  int budget = 1000;
  const auto holds_pointer = [&budget](const auto& self, const ctype& type) -> bool {
    if (type.item().kind() == type_kind::pointer || --budget < 0) return true;
    return std::ranges::any_of(type.item().members(),
                               [&](const field_info& each) { return self(self, *each.type); });
  };
  return parameter.kind() == type_kind::pointer && !parameter.element().is_const() &&
         holds_pointer(holds_pointer, parameter.element());
}

ref<data_object> receiver_of_pointer(const ctype& parameter, const datum& argument) {
  if (argument.is_string() || !may_receive_pointer(parameter)) return {};
  const result<converted_pointer> pointer = to_pointer(parameter, argument);
  if (!pointer || pointer->owner == nullptr || !pointer->owner->is_cdata) return {};
  const result<located_slot> found =
      locate(datum::of_pointer(parameter, pointer->address, pointer->owner), 0);
  return found && !found->root->is_foreign ? make_view(*found).value_or({}) : ref<data_object>{};
}

result<pointer_target> decayed(const datum& inspected) {
  if (inspected.kind != value_kind::data || inspected.data->type->kind() != type_kind::array)
    return pointer_in(inspected);
  return address_of(static_cast<data_object&>(*inspected.data), 0);
}

}  // namespace detail

result<std::span<const std::byte>> bytes_at(const datum& start, std::size_t size) {
  if (size == 0 && detail::is_null_pointer(start)) return std::span<const std::byte>{};
  MORTISE_TRY_LET(found, detail::memory_at(start, size, false));
  return std::as_bytes(std::span{found.address, size});
}

result<std::span<const std::byte>> string_at(const datum& start, std::size_t unit_size,
                                             std::size_t most) {
  if (const auto& [type, address, owner] = start.pointer;
      start.kind == value_kind::pointer && owner == nullptr && address != nullptr) {  // no bounds
    const auto* const first = static_cast<const unsigned char*>(address);
    return std::as_bytes(
        std::span{first, detail::count_to_nul(first, unit_size, most) * unit_size});
  }
  MORTISE_TRY_LET(found, detail::memory_at(start));
  const std::size_t room = std::min(found.size / unit_size, most);
  const std::size_t count = detail::count_to_nul(found.address, unit_size, room);
  if (count == room && room != most && start.kind == value_kind::pointer)
    return detail::fail(errc::out_of_range, "the string has no NUL before its memory ends");
  return std::as_bytes(std::span{found.address, count * unit_size});
}

result<void> copy_bytes(const datum& to, const datum& from, std::size_t size) {
  if (size == 0 && (detail::is_null_pointer(to) || detail::is_null_pointer(from))) return {};
  MORTISE_TRY_LET(target, detail::memory_at(to, size, true));
  MORTISE_TRY_LET(source, detail::memory_at(from, size, false));
  return detail::copy_pinned(target, source);
}

result<void> fill_bytes(const datum& to, std::size_t size, unsigned char byte) {
  MORTISE_TRY_LET(target, detail::memory_at(to, size, true));
  std::memset(target.address, byte, size);
  detail::release_pins(target);
  return {};
}

}  // namespace MORTISE_NAMESPACE
