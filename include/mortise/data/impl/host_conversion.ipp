// Asks a host to convert a value, and gives an owner to the memory that the result points into.
#pragma once

#include <mortise/data/host_conversion.h>

#include <algorithm>
#include <cmath>

#include <mortise/base/impl/failure.h>
#include <mortise/data/impl/roots.h>
#include <mortise/data/pointer_target.h>
#include <mortise/types/layout.h>
#include <mortise/value/convert.h>

namespace MORTISE_NAMESPACE {
namespace detail {
namespace {

// The region that owns a buffer's memory, which is null for memory that C owns.
result<ref<region>> owner_of_buffer(const host_value& given, const datum::buffer_data& buffer) {
  MORTISE_TRY_LET(shared,
                  given.operations->share != nullptr ? given.operations->share(given) : datum{});
  if (shared.kind == value_kind::pointer) return ref<region>::share(shared.pointer.owner);
  if (shared.kind == value_kind::data) return ref<region>::share(shared.data->owner());
  MORTISE_TRY_LET(pin, given.pin());
  ref<data_object> root = make_bare_root(buffer.address, buffer.size);
  root->is_read_only = buffer.type->is_const();
  root->is_foreign = true;
  root->keeper = std::move(pin);
  return root;
}

result<converted> view_of_buffer(const datum::buffer_data& buffer, region* owner) {
  const ctype& own = *buffer.type;
  const bool names_element = own.is_arithmetic() || own.kind() == type_kind::pointer;
  MORTISE_TRY_LET(type, names_element ? array_of(own, buffer.size / own.size())
                                      : with_length_for(own, buffer.size));
  const ref<data_object> root =
      owner != nullptr ? root_for_owner(*owner) : ref<data_object>::share(&unknown_root());
  MORTISE_TRY_LET(view, make_view({root.get(), &*type, static_cast<unsigned char*>(buffer.address),
                                   buffer.size, type->is_const(), 0, 0, as_guard(owner)}));
  return converted{datum::of_data(*view), std::move(view)};
}

const void* address_given(const datum& inspected) {
  return inspected.is_string()                   ? inspected.string.data
         : inspected.kind == value_kind::pointer ? inspected.pointer.address
         : inspected.kind == value_kind::buffer  ? inspected.buffer.address
                                                 : nullptr;
}

result<converted> owned_by_scratch(datum inspected, ref<data_object> scratch) {
  if (inspected.kind == value_kind::buffer) {
    MORTISE_TRY_LET(view, view_of_buffer(inspected.buffer, scratch.get()));
    return converted{view.inspected, std::move(view.kept), true};
  }
  (inspected.is_string() ? inspected.string.owner : inspected.pointer.owner) = scratch.get();
  if (inspected.is_string()) inspected.string.is_transient = false;
  return converted{inspected, std::move(scratch), true};
}

}  // namespace

MORTISE_NOINLINE MORTISE_DETAIL_ANY_TARGET result<converted> convert(const host_value& given,
                                                                     const ctype& wanted,
                                                                     scratch_room* room) {
  conversion_request request{wanted, room};
  const auto ask = given.operations->convert;
  MORTISE_TRY_LET(inspected, ask != nullptr ? ask(given, request, wanted) : given.inspect());
  if (object* const held = request.held_.heap_object())
    return converted{inspected, ref<object>::share(held), inspected.is_string()};
  if (request.memory_.data() == nullptr && room != nullptr && inspected.is_string() &&
      inspected.string.is_transient && wanted.kind() == type_kind::pointer) {
    MORTISE_TRY_LET(copy, request.scratch(inspected.string.size + 1));
    copy[inspected.string.view().copy(copy.data(), inspected.string.size)] = '\0';
    inspected.string.data = copy.data();
  }
  const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address_given(inspected)) -
                                reinterpret_cast<std::uintptr_t>(request.memory_.data());
  if (request.memory_.data() != nullptr && offset <= request.memory_.size()) {
    if (request.heap_memory_) return owned_by_scratch(inspected, std::move(request.heap_memory_));
    if (inspected.kind == value_kind::buffer) return view_of_buffer(inspected.buffer, nullptr);
    if (inspected.is_string()) inspected.string.is_transient = false;
  }
  if (inspected.kind != value_kind::buffer) return converted{inspected};
  // A buffer that is only copied needs nothing to keep it alive.
  if (wanted.kind() != type_kind::pointer && wanted.kind() != type_kind::void_type)
    return view_of_buffer(inspected.buffer, inspected.buffer.root);
  MORTISE_TRY_LET(owner, owner_of_buffer(given, inspected.buffer));
  return view_of_buffer(inspected.buffer, owner.get());
}

MORTISE_NOINLINE result<converted> examine(const host_value& given) {
  const datum inspected = given.inspect();
  if (inspected.kind != value_kind::other && inspected.kind != value_kind::buffer)
    return converted{inspected};
  return convert(given, type_of<void>());
}

MORTISE_NOINLINE result<void> store_number(const ctype& type, const host_value& from, void* to) {
  MORTISE_TRY_LET(given, convert(from, type));
  return store_number(type, given.inspected, to);
}

result<std::size_t> count_items(const host_value& list) {
  std::size_t count = 0;
  MORTISE_TRY(list.for_each([&](std::string_view /*name*/, const host_value& /*item*/) {
    ++count;
    return result<void>{};
  }));
  return count;
}

MORTISE_NOINLINE MORTISE_DETAIL_ANY_TARGET result<items_by_pointer> pass_items(
    const ctype& pointer_type, const host_value& given, const datum& inspected) {
  const ctype& pointee = pointer_type.element();
  if (!inspected.has_items() || !given.operations->passes_items_by_pointer ||
      !pointee.is_complete() || (!pointee.is_const() && given.operations->copy_back == nullptr))
    return items_by_pointer{};
  const bool is_list = inspected.kind == value_kind::list;
  MORTISE_TRY_LET(count, is_list ? count_items(given) : std::size_t{0});
  if (is_list && count == 0 && !pointee.is_const())
    return fail(errc::out_of_range, "an empty list has no room for C to write to");
  MORTISE_TRY_LET(type, is_list ? array_of(pointee, count) : type_ref{pointee});
  MORTISE_TRY_LET(data, make_data(*type));
  MORTISE_TRY(store(whole(*data), given, inspected, true));
  if (pointee.is_const()) return items_by_pointer{std::move(data)};
  MORTISE_TRY_LET(copy_back, given.operations->copy_back(given, *data));
  return items_by_pointer{std::move(data), std::move(copy_back)};
}

MORTISE_NOINLINE result<std::vector<given_part>> given_parts(const slot& whole_part,
                                                             const unsigned char* before,
                                                             const host_value& items) {
  const ctype& type = *whole_part.type;
  std::vector<given_part> parts(type.is_record() ? type.fields().size()
                                                 : element_count(whole_part));
  std::size_t position = 0;
  const auto note = [&](std::string_view name, const host_value& item) -> result<void> {
    const field_info* const field = type.is_record() ? type.field(name) : nullptr;
    const std::size_t index =
        field != nullptr ? static_cast<std::size_t>(field - type.fields().data()) : position++;
    // A callback may have changed the items since they were passed.
    if (index >= parts.size() || type.is_record() != (field != nullptr)) return {};
    const slot part =
        field != nullptr ? member_slot(whole_part, *field) : element_slot(whole_part, index);
    const unsigned char* const old = before + (part.address - whole_part.address);
    parts[index].is_current = std::equal(part.address, part.address + part.size, old);
    const value_kind kind = item.inspect().kind;
    if (parts[index].is_current || (part.type->is_record()      ? kind != value_kind::named
                                    : part.type->has_elements() ? kind != value_kind::list
                                                                : true))
      return {};
    MORTISE_TRY_LET(pin, item.pin());
    parts[index].nested = std::move(pin);
    return {};
  };
  MORTISE_TRY(items.for_each_field(items.inspect(), type, note));
  return parts;
}

}  // namespace detail

result<std::span<char>> conversion_request::scratch(std::size_t size) {
  if (memory_.data() != nullptr)
    return detail::fail(errc::invalid_argument,
                        "a conversion can ask for scratch memory only once");
  if (room_ != nullptr && size < sizeof room_->bytes - room_->used) {
    memory_ = {room_->bytes + room_->used, size};
    room_->used += detail::round_up(size, alignof(detail::scratch_room));
    return memory_;
  }
  MORTISE_TRY_LET(made, detail::make_data(type_of<char[]>(), size));
  heap_memory_ = std::move(made);
  return memory_ = {reinterpret_cast<char*>(heap_memory_->address), size};
}

result<datum> conversion_request::loosely(const datum& given) const {
  if (given.is_string() && wanted_.kind() == type_kind::enumeration)
    return enumerator(given.string.view());
  // A cast to a pointer takes an integer too.
  const bool takes_integer = wanted_.is_integral() || wanted_.kind() == type_kind::pointer;
  if (!takes_integer || given.kind != value_kind::real) return given;
  const long double number = given.exact_real();
  const bool is_integer = std::fabs(number) <= 0x1p64L && std::trunc(number) == number;
  return is_integer ? datum::of(static_cast<int128>(number)) : given;
}

result<datum> conversion_request::enumerator(std::string_view name) const {
  const auto all = wanted_.enumerators();
  const auto found = std::ranges::find(all, name, &mortise::enumerator::name);
  if (found != all.end()) return datum::of(found->value);
  return detail::fail(errc::not_found, wanted_.name(), " has no enumerator '", name, '\'');
}

}  // namespace MORTISE_NAMESPACE
