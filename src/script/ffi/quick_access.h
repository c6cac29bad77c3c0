// Reads and writes the commonest numbers in C data without the general rules.
#pragma once

#include "src/script/ffi/ffi.h"

namespace mortise::script {

// Of no kind unless all is in order.
struct quick_place {
  c::quick_kind kind = c::quick_kind::none;
  unsigned char* address = nullptr;
  bool is_plainly_writable = false;
};

// `index` counts only if there is no `field`.
[[gnu::always_inline]] inline quick_place find_quickly(const value& of, std::int64_t index,
                                                       std::string_view field = {}) {
  const ctype* type = nullptr;
  std::uintptr_t start = words_of(of).payload;
  const region* bounds = nullptr;
  const c::data_object* root = nullptr;
  if (words_of(of).tag >= tag::first_pointer) {
    type = &reinterpret_cast<const ctype*>(words_of(of).tag & ~tag::counted)->element();
  } else if (const datum shown = of.inspect();
             shown.kind == value_kind::pointer && shown.pointer.owner->is_cdata) {
    type = &shown.pointer.type->element();
    start = reinterpret_cast<std::uintptr_t>(shown.pointer.address);
    bounds = root = c::whole(static_cast<c::data_object&>(*shown.pointer.owner)).root;
  } else if (shown.kind == value_kind::data &&
             (field.empty() ? shown.data->type->has_elements() : shown.data->type->is_record())) {
    type = field.empty() ? &shown.data->type->element() : &*shown.data->type;
    start = reinterpret_cast<std::uintptr_t>(shown.data->address);
    bounds = shown.data;
    root = c::whole(static_cast<c::data_object&>(*shown.data)).root;
  }
  const field_info* const member = type != nullptr && !field.empty() ? type->field(field) : nullptr;
  if (type == nullptr || start == 0 || index != static_cast<std::int32_t>(index) ||
      (!field.empty() && (member == nullptr || member->is_bit_field)))
    return {};
  const ctype& number = member != nullptr ? *member->type : *type;
  auto* const address = reinterpret_cast<unsigned char*>(
      start +
      (member != nullptr ? member->offset() : static_cast<std::uintptr_t>(index) * number.size()));
  if (bounds != nullptr && !(bounds->holds(address) && bounds->holds(address + number.size())))
    return {};
  return {c::quick_kind_of(number), address,
          !type->is_const() && !number.is_const() &&
              (root == nullptr || (root->pins == nullptr && !bounds->is_read_only))};
}

template <class Otherwise>
[[gnu::always_inline]] inline result<value> load_at(quick_place place, Otherwise otherwise) {
  return c::load_quickly(
      place.kind, place.address, [](auto number) { return result<value>{number}; }, otherwise);
}

inline bool store_at(quick_place place, const value& item) {
  if (!place.is_plainly_writable || !c::needs_no_conversion(place.kind, words_of(item)))
    return false;
  const std::uint64_t word = words_of(item).payload;
  if (const auto narrow = static_cast<std::uint32_t>(word); place.kind == c::quick_kind::int32) {
    std::memcpy(place.address, &narrow, sizeof narrow);
  } else {
    std::memcpy(place.address, &word, sizeof word);
  }
  return true;
}

[[gnu::always_inline]] inline quick_place find_element(const value& of, const value& key) {
  return words_of(key).tag == tag::integer
             ? find_quickly(of, static_cast<std::int64_t>(words_of(key).payload))
             : quick_place{};
}

}  // namespace mortise::script
