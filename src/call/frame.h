// Moves arguments into the images of registers and stack, as a plan says.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "src/call/plan.h"

namespace mortise::detail {

// `size` bytes, at most 8, extended to a word. Reads no byte beyond them.
[[gnu::always_inline]] inline std::uint64_t load_word(const void* from, std::size_t size,
                                                      bool is_signed) noexcept {
  const auto load = [from]<class Integer>(Integer number) {
    std::memcpy(&number, from, sizeof number);
    return static_cast<std::uint64_t>(number);
  };
  if (size == 8) [[likely]]
    return load(std::uint64_t{});
  if (size == 4) [[likely]]
    return is_signed ? load(std::int32_t{}) : load(std::uint32_t{});
  const auto* const bytes = static_cast<const unsigned char*>(from);
  std::uint64_t word = is_signed && bytes[size - 1] >= 0x80 ? ~std::uint64_t{} : 0;
  while (size != 0) word = word << 8 | bytes[--size];
  return word;
}

struct register_image {
  std::uint64_t integers[8];
  alignas(16) unsigned char vectors[8][16];
};

inline unsigned char* place_of(const piece& part, register_image& registers, unsigned char* stack) {
  if (part.where == place::stack) return stack + part.index;
  return part.where == place::integer_register
             ? reinterpret_cast<unsigned char*>(&registers.integers[part.index])
             : registers.vectors[part.index];
}

// Fills the registers and `stack`. A piece that is a reference takes `arguments`' own pointer, so
// the caller must have made the copy.
void fill_frame(const call_plan& plan, void* const* arguments, void* result,
                register_image& registers, unsigned char* stack) noexcept;

}  // namespace mortise::detail
