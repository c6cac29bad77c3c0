// Reading and writing bit-fields in memory, and the ranges of integers.
//
// Only the bytes that a field touches are accessed. With constant positions, as record<> has,
// these fold to the shifts and masks that a compiler would use.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include <mortise/types/kind.h>

namespace MORTISE_NAMESPACE::detail {

// The narrowest unsigned type of at least `Size` bytes, up to 8.
template <std::size_t Size>
using unsigned_of =
    std::conditional_t<Size <= 2, std::conditional_t<Size <= 1, std::uint8_t, std::uint16_t>,
                       std::conditional_t<Size <= 4, std::uint32_t, std::uint64_t>>;

template <class Word>
constexpr Word low_bits(std::size_t count) noexcept {
  return count >= 8 * sizeof(Word) ? static_cast<Word>(~Word{})
                                   : static_cast<Word>((Word{1} << count) - 1);
}

// memcpy(), but also in constant expressions. `Size` may be less than the size of a T.
template <class T, std::size_t Size = sizeof(T)>
MORTISE_ALWAYS_INLINE constexpr T load_bytes(const unsigned char* from) noexcept {
  struct {
    alignas(T) unsigned char bytes[sizeof(T)];
  } copy{};
  if (std::is_constant_evaluated()) {
    for (std::size_t at = 0; at < Size; ++at) copy.bytes[at] = from[at];
  } else {
    std::memcpy(copy.bytes, from, Size);
  }
  if constexpr (std::is_trivially_copyable_v<T>) {
    return __builtin_bit_cast(T, copy);
  } else {  // Clang says that a struct with a const struct member is not trivially copyable.
    return *reinterpret_cast<const T*>(copy.bytes);
  }
}

template <std::size_t Size, class T>
MORTISE_ALWAYS_INLINE constexpr void store_bytes(unsigned char* to, const T& from) noexcept {
  if (!std::is_constant_evaluated()) return (void)std::memcpy(to, &from, Size);
  if constexpr (std::is_trivially_copyable_v<T>) {
    struct bytes_of_t {
      unsigned char bytes[sizeof(T)];
    };
    const auto copy = __builtin_bit_cast(bytes_of_t, from);
    for (std::size_t at = 0; at < Size; ++at) to[at] = copy.bytes[at];
  }
}

// Any C integer: from -2^127 to 2^128 - 1.
struct wide_integer {
  uint128 bits;  // two's complement
  bool is_negative;

  template <class Integer>
  static constexpr wide_integer of(Integer number) noexcept {
    if constexpr (Integer(-1) < Integer(0)) {
      return {static_cast<uint128>(static_cast<int128>(number)), number < 0};
    } else {
      return {static_cast<uint128>(number), false};
    }
  }
  // The low `width` bits of `raw`, as a signed or an unsigned number.
  static constexpr wide_integer extend(uint128 raw, std::size_t width, bool is_signed) noexcept {
    const uint128 mask = low_bits<uint128>(width);
    const bool is_negative = is_signed && (raw >> (width - 1) & 1) != 0;
    return {is_negative ? raw | ~mask : raw & mask, is_negative};
  }

  constexpr bool fits(std::size_t width, bool is_signed) const noexcept {
    if (is_negative) return is_signed && ~bits <= low_bits<uint128>(width - 1);
    return bits <= low_bits<uint128>(is_signed ? width - 1 : width);
  }
  constexpr uint128 magnitude() const noexcept { return is_negative ? 0 - bits : bits; }
};

// Whether a real with `digits` binary digits holds `magnitude` exactly.
constexpr bool has_at_most_digits(uint128 magnitude, int digits) noexcept {
  const uint128 lowest_bit = magnitude & (0 - magnitude);
  return magnitude == 0 || (magnitude >> (digits - 1) >> 1) < lowest_bit;
}

// Reads `Size` bytes at `at` as one number. In big-endian order the first byte is most significant.
template <class Word, std::size_t Size, bool IsBigEndian>
MORTISE_ALWAYS_INLINE constexpr Word load_word(const unsigned char* at) noexcept {
  if constexpr (!IsBigEndian) {
    return load_bytes<Word, Size>(at);
  } else {
    return [at]<std::size_t... Index>(std::index_sequence<Index...>) {
      return static_cast<Word>(
          (static_cast<Word>(Word{at[Index]} << 8 * (Size - 1 - Index)) | ...));
    }(std::make_index_sequence<Size>{});
  }
}

template <class Word, std::size_t Size, bool IsBigEndian>
MORTISE_ALWAYS_INLINE constexpr void store_word(unsigned char* at, Word word) noexcept {
  if constexpr (!IsBigEndian) {
    store_bytes<Size>(at, word);
  } else {
    [at, word]<std::size_t... Index>(std::index_sequence<Index...>) {
      ((at[Index] = static_cast<unsigned char>(word >> 8 * (Size - 1 - Index))), ...);
    }(std::make_index_sequence<Size>{});
  }
}

// A bit-field whose position is known only at run time, or that spans more than 16 bytes.
struct bit_range {
  std::size_t offset;
  std::size_t width;
  bool is_big_endian;

  // Calls `visit(byte index, shift in the byte, shift in the number, count)` for each byte.
  template <class Visit>
  constexpr void for_each_byte(Visit&& visit) const noexcept {
    for (std::size_t done = 0; done < width;) {
      const std::size_t skipped = (offset + done) % 8;
      const std::size_t count = width - done < 8 - skipped ? width - done : 8 - skipped;
      visit((offset + done) / 8, is_big_endian ? 8 - skipped - count : skipped,
            is_big_endian ? width - done - count : done, count);
      done += count;
    }
  }
  constexpr uint128 load(const unsigned char* bytes) const noexcept {
    uint128 number = 0;
    for_each_byte(
        [&](std::size_t at, std::size_t in_byte, std::size_t in_number, std::size_t count) {
          number |= (uint128{bytes[at]} >> in_byte & low_bits<uint128>(count)) << in_number;
        });
    return number;
  }
  constexpr void store(unsigned char* bytes, uint128 number) const noexcept {
    for_each_byte(
        [&](std::size_t at, std::size_t in_byte, std::size_t in_number, std::size_t count) {
          const unsigned mask = low_bits<unsigned>(count) << in_byte;
          const unsigned part = static_cast<unsigned>(number >> in_number) << in_byte & mask;
          bytes[at] = static_cast<unsigned char>((bytes[at] & ~mask) | part);
        });
  }
};

// A bit-field at a constant position in an object of `Total` bytes. It is accessed through the
// smallest whole word that covers it and stays inside the object.
template <std::size_t Offset, std::size_t Width, bool IsBigEndian, std::size_t Total>
class fixed_bit_range {
  static constexpr std::size_t touched_bytes = (Offset % 8 + Width + 7) / 8;
  static constexpr std::size_t word_bytes = touched_bytes <= 2   ? touched_bytes
                                            : touched_bytes <= 4 ? 4
                                                                 : 8;
  static constexpr std::size_t size = word_bytes <= Total ? word_bytes : touched_bytes;
  static constexpr std::size_t aligned_start = Offset / 8 / size * size;
  static constexpr std::size_t preferred_start =
      aligned_start + size >= Offset / 8 + touched_bytes ? aligned_start : Offset / 8;
  static constexpr std::size_t start =
      preferred_start + size <= Total ? preferred_start : Total - size;
  static constexpr std::size_t shift =
      IsBigEndian ? 8 * (start + size) - Offset - Width : Offset - 8 * start;
  using word = unsigned_of<size>;

 public:
  template <class Integer, bool IsSigned>
  MORTISE_ALWAYS_INLINE static constexpr Integer load(const unsigned char* bytes) noexcept {
    if constexpr (touched_bytes > 8) {
      const uint128 raw = bit_range{Offset, Width, IsBigEndian}.load(bytes);
      return static_cast<Integer>(wide_integer::extend(raw, Width, IsSigned).bits);
    } else {
      const word raw = load_word<word, size, IsBigEndian>(bytes + start);
      constexpr std::size_t spare_bits = 8 * sizeof(word) - Width;
      if constexpr (IsSigned) {
        return static_cast<Integer>(
            static_cast<std::make_signed_t<word>>(static_cast<word>(raw << (spare_bits - shift))) >>
            spare_bits);
      } else {
        return static_cast<Integer>(raw >> shift & low_bits<word>(Width));
      }
    }
  }
  template <class Integer>
  MORTISE_ALWAYS_INLINE static constexpr void store(unsigned char* bytes, Integer number) noexcept {
    if constexpr (touched_bytes > 8) {
      bit_range{Offset, Width, IsBigEndian}.store(bytes, static_cast<uint128>(number));
    } else {
      constexpr auto mask = static_cast<word>(low_bits<word>(Width) << shift);
      const auto other_bits =
          static_cast<word>(load_word<word, size, IsBigEndian>(bytes + start) & ~mask);
      store_word<word, size, IsBigEndian>(
          bytes + start,
          static_cast<word>(other_bits | (static_cast<word>(number) << shift & mask)));
    }
  }
};

}  // namespace MORTISE_NAMESPACE::detail
