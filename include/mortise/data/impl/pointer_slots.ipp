// Works out from a type the offsets at which its data can hold pointers.
#pragma once

#include <mortise/data/impl/pointer_slots.h>

#include <algorithm>

#include <mortise/types/builder.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t pointer_bytes = sizeof(void*);

// Whether a struct's listed members leave no gap large enough for an unlisted pointer.
bool lists_every_word(const ctype& record) {
  std::size_t end = 0;
  for (const field_info& member : record.members()) {
    if (member.offset() >= end + pointer_bytes) return false;
    end = std::max(end, member.bit_end() / 8);
  }
  return record.size() < end + pointer_bytes;
}

}  // namespace

MORTISE_NOINLINE pointer_slots::pointer_slots(const ctype& type, std::size_t size) {
  // A cast lets pointers be stored in an array of numbers, or in memory with no type.
  const bool is_raw = type.item().is_arithmetic() || type.size() == 0;
  std::size_t tail = 0;
  const bool has_untyped_tail = size > type.size() && flexible_part(type, tail) == nullptr;
  is_raw || has_untyped_tail ? add_words(0, size) : add(type, 0, size);
  for (const series& each : all_) count_ += each.count;
}

void pointer_slots::add(const ctype& type, std::size_t offset, std::size_t size) {
  if (size < pointer_bytes) return;
  if (is_native_pointer(type)) {
    all_.push_back({offset, 1, pointer_bytes});
  } else if (type.kind() == type_kind::array) {
    if (type.element().size() != 0)
      add_elements(type.element(), offset, size / type.element().size());
  } else if (type.kind() == type_kind::union_type ||
             (type.is_record() && type.is_partial() && !lists_every_word(type))) {
    add_words(offset, size);  // Unions of unions can have exponentially many members.
  } else {
    for (const field_info& member : type.members()) {
      const bool is_last = &member == &type.members().back();
      std::size_t ignored = 0;
      const bool is_flexible = is_last && flexible_part(*member.type, ignored) != nullptr;
      if (!member.is_bit_field)
        add(*member.type, offset + member.offset(),
            is_flexible ? size - member.offset() : member.type->size());
    }
  }
}

void pointer_slots::add_elements(const ctype& element, std::size_t offset, std::size_t count) {
  const std::size_t before = all_.size();
  add(element, offset, element.size());
  const std::span<series> of_first = std::span{all_}.subspan(before);
  if (std::ranges::all_of(of_first, [](const series& each) { return each.count == 1; })) {
    for (series& each : of_first) each = {each.first, count, element.size()};
  } else {
    all_.resize(before);
    add_words(offset, count * element.size());
  }
}

void pointer_slots::add_words(std::size_t offset, std::size_t size) {
  all_.push_back({offset, size / pointer_bytes, pointer_bytes});
}

}  // namespace MORTISE_NAMESPACE::detail
