// Finding a field by name in constant time, however many fields its struct has.
//
// A hint is the index at which a name was last found. Each hint is verified before use, so any
// thread may overwrite a hint, and freeing a type need not remove its hints.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include <mortise/base/compiler.h>
#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE::detail {

inline constexpr int field_hint_bits = 12;
extern constinit std::atomic<std::uint16_t> field_hints[1 << field_hint_bits];

// The first, middle and last characters of a non-empty name. They cover the whole of a name of up
// to `longest_whole` characters.
struct name_sample {
  MORTISE_ALWAYS_INLINE explicit name_sample(std::string_view name) noexcept {
    const std::size_t size = name.size();
    if (size < 4) {
      const auto at = [name](std::size_t index) -> std::uint32_t {
        return static_cast<unsigned char>(name[index]);
      };
      first = at(0) | at(size / 2) << 8U | at(size - 1) << 16U;
      return;
    }
    std::memcpy(&first, &name.front(), 4);
    std::memcpy(&middle, &name[size / 2 - 2], 4);
    std::memcpy(&last, &name[size - 4], 4);
  }
  bool operator==(const name_sample&) const = default;

  static constexpr std::size_t longest_whole = 12;
  std::uint32_t first = 0;
  std::uint32_t middle = 0;
  std::uint32_t last = 0;
};

MORTISE_ALWAYS_INLINE inline std::atomic<std::uint16_t>& hint_for(
    const ctype& record, const name_sample& name) noexcept {
  const std::uint64_t mixed = (std::uint64_t{name.first} << 32U | name.last) +
                              (std::uint64_t{name.middle} << 12U) +
                              reinterpret_cast<std::uintptr_t>(&record);
  return field_hints[mixed * 0x9e3779b97f4a7c15 >> (64 - field_hint_bits)];
}

// Returns the field, or null unless search_field() has stored a hint that is still correct.
MORTISE_ALWAYS_INLINE inline const field_info* hinted_field(const ctype& record,
                                                            std::string_view name) noexcept {
  if (rarely(name.empty())) return nullptr;
  const name_sample sample{name};
  const std::size_t index = hint_for(record, sample).load(std::memory_order_relaxed);
  const std::span<const field_info> fields = record.fields();
  if (rarely(index >= fields.size()) || rarely(fields[index].name.size() != name.size()))
    return nullptr;
  const field_info& field = fields[index];
  const bool is_same = usually(name.size() <= name_sample::longest_whole)
                           ? name_sample{field.name} == sample
                           : field.name == name;
  return usually(is_same) ? &field : nullptr;
}

// Finds a field, and stores a hint for hinted_field(); or else the member that a macro names.
const field_info* search_field(const ctype& record, std::string_view name) noexcept;

}  // namespace MORTISE_NAMESPACE::detail
