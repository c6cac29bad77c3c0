// The table of field hints, and the slow lookup that fills it.
#pragma once

#include <mortise/data/field_hints.h>

namespace MORTISE_NAMESPACE::detail {

constinit std::atomic<std::uint16_t> field_hints[1 << field_hint_bits]{};

const field_info* search_field(const ctype& record, std::string_view name) noexcept {
  const field_info* const found = record.field(name);
  if (found == nullptr) return record.macro_field(name);
  hint_for(record, name_sample{name})
      .store(static_cast<std::uint16_t>(found - record.fields().data()), std::memory_order_relaxed);
  return found;
}

}  // namespace MORTISE_NAMESPACE::detail
