// Numbers stored in a stated byte order, whatever the machine's.
#pragma once

#include <cstddef>
#include <cstdint>

#include <mortise/types/bits.h>
#include <mortise/types/scalars.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// Reverses each group of `Part` bytes in place. A complex number has two such parts.
template <std::size_t Size, std::size_t Part>
constexpr void swap_bytes(unsigned char* bytes) noexcept {
  for (unsigned char* part = bytes; Part > 1 && part != bytes + Size; part += Part) {
    if constexpr (Part <= 8) {
      auto number = load_bytes<unsigned_of<Part>>(part);
      if constexpr (Part == 2) number = __builtin_bswap16(number);
      if constexpr (Part == 4) number = __builtin_bswap32(number);
      if constexpr (Part == 8) number = __builtin_bswap64(number);
      store_bytes<Part>(part, number);
    } else {
      for (std::size_t at = 0; at < Part / 2; ++at) std::swap(part[at], part[Part - 1 - at]);
    }
  }
}

}  // namespace detail

// A T stored with its most significant byte first. It has T's size and alignment, and converts to
// and from T. A bit-field of this type fills each byte starting at the most significant bit.
template <class T>
class big_endian {
 public:
  using value_type = T;

  big_endian() = default;
  constexpr big_endian(T number) noexcept : stored_{swapped(number)} {}
  constexpr operator T() const noexcept { return swapped(stored_); }

 private:
  static constexpr std::size_t part_size =
      detail::is_complex(detail::scalar_of<T>) ? sizeof(T) / 2 : sizeof(T);

  static constexpr T swapped(const T& number) noexcept {
    unsigned char bytes[sizeof(T)]{};
    detail::store_bytes<sizeof(T)>(bytes, number);
    detail::swap_bytes<sizeof(T), part_size>(bytes);
    return detail::load_bytes<T>(bytes);
  }

  T stored_;
};

// Mortise runs only on little-endian machines, so a plain T already has this byte order.
template <class T>
using little_endian = T;

namespace detail {

template <class T>
inline constexpr bool is_big_endian = false;
template <class T>
inline constexpr bool is_big_endian<big_endian<T>> = true;

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
