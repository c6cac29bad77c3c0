// *The rule*: the inline fast path that converts a host's value to a C word. Calls, callbacks,
// fields, elements and as<T>() all use this one rule, instantiated for the host's own values.
//
// The rule writes no messages, and has no side effects but its keeper's. When the rule returns
// false, the compiled conversions of convert.h either convert the value or report why they cannot.
// Start at to_integer_word() and to_vector_word().
//
// The rule reads a value through a *view*: datum_view for any host, or value_view for the built-in
// host.
//
// A *keeper* has `bool keep(region&)`, which the rule calls with the memory that a word points
// into. The keeper returns false if it cannot keep that memory alive. A call's keeper is the
// borrower of loans.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include <mortise/value/datum.h>
#include <mortise/value/word_format.h>

namespace MORTISE_NAMESPACE::detail {

// Each function with reference parameters fills them in when it returns true.
template <class Datum = const datum&>
struct datum_view {
  bool is_null() const noexcept { return inspected.kind == value_kind::null; }
  bool is_integer(std::int64_t& number) const noexcept {
    if (inspected.kind != value_kind::integer || inspected.is_wide) return false;
    number = inspected.integer;
    return true;
  }
  // From 2^63 to 2^64 - 1.
  bool is_large_integer(std::uint64_t& number) const noexcept {
    if (inspected.kind != value_kind::integer || !inspected.is_wide) return false;
    number = static_cast<std::uint64_t>(inspected.wide_integer.bits);
    return inspected.wide_integer.fits(64, false);
  }
  bool is_boolean(std::int64_t& number) const noexcept {
    if (inspected.kind != value_kind::boolean) return false;
    number = inspected.integer;
    return true;
  }
  bool is_real(double& number) const noexcept {
    if (inspected.kind != value_kind::real || inspected.is_wide) return false;
    number = inspected.real;
    return true;
  }
  bool is_pointer(datum::pointer_data& pointer) const noexcept {
    if (inspected.kind != value_kind::pointer) return false;
    pointer = inspected.pointer;
    return true;
  }
  bool is_data(typed_region*& data) const noexcept {
    if (inspected.kind != value_kind::data) return false;
    data = inspected.data;
    return true;
  }
  bool is_buffer(datum::buffer_data& buffer) const noexcept {
    if (inspected.kind != value_kind::buffer) return false;
    buffer = inspected.buffer;
    return true;
  }
  bool is_string(const char*& characters, region*& owner) const noexcept {
    if (!inspected.is_string()) return false;
    characters = inspected.string.data;
    owner = inspected.string.owner;
    return true;
  }
  bool is_text() const noexcept { return inspected.kind == value_kind::text; }
  // The value must be a string.
  bool is_text_with_nul() const noexcept {
    return is_text() && std::memchr(inspected.string.data, 0, inspected.string.size) != nullptr;
  }
  // The value must be a string. Returns whether C cannot be given the string's own characters.
  bool needs_copy() const noexcept { return inspected.string.is_transient; }
  bool is_unowned_string() const noexcept {
    return inspected.is_string() && inspected.string.owner == nullptr && !needs_copy();
  }
  // Whether the value is a cdata, a buffer or a checked struct.
  bool has_bytes() const noexcept {
    return inspected.kind == value_kind::data || inspected.kind == value_kind::buffer;
  }
  // A checked struct is a C++ struct that a call `f(...)` has already checked against the
  // parameter's type.
  static bool is_checked_struct(const unsigned char*& /*bytes*/) noexcept { return false; }

  Datum inspected;
};

// The keeper for a word that is used only while the source value is alive and unchanged.
struct accepts_any_owner {
  static bool keep(region& /*owner*/) noexcept { return true; }
};

// The keeper for a word that must not point into owned memory, since nothing would keep that memory
// alive.
struct refuses_owners {
  static bool keep(region& /*owner*/) noexcept { return false; }
};

// Replaces the keeper when the C type is known to be a number, so that the rule's code for pointers
// and structs is not compiled.
struct numbers_only {
  explicit numbers_only(const auto&... /*unused*/) noexcept {}
};

MORTISE_ALWAYS_INLINE inline std::uint64_t read_bytewise(const unsigned char* bytes,
                                                         std::size_t size) noexcept {
  std::uint64_t word = 0;
  while (size != 0) word = word << 8 | bytes[--size];
  return word;
}

// Reads 1 to 8 bytes and zero-extends them. Never reads past `size`.
MORTISE_ALWAYS_INLINE inline std::uint64_t read_word(const void* from, std::size_t size) noexcept {
  const auto* const bytes = static_cast<const unsigned char*>(from);
  if (usually(size == 8)) return load_word<std::uint64_t, 8, false>(bytes);
  if (usually(size == 4)) return load_word<std::uint64_t, 4, false>(bytes);
  if (size == 1) return *bytes;
  if (size == 2) return load_word<std::uint64_t, 2, false>(bytes);
  return read_bytewise(bytes, size);
}

MORTISE_ALWAYS_INLINE inline void write_word(void* to, std::size_t size,
                                             std::uint64_t word) noexcept {
  auto* bytes = static_cast<unsigned char*>(to);
  if (size == 4) [[likely]]
    return store_word<std::uint32_t, 4, false>(bytes, static_cast<std::uint32_t>(word));
  if (size == 8) [[likely]]
    return store_word<std::uint64_t, 8, false>(bytes, word);
  for (; size != 0; --size, word >>= 8) *bytes++ = static_cast<unsigned char>(word);
}

// Accepts a cdata only if accepts_data() in convert.h has already recorded this pair of types.
template <class Keeper>
MORTISE_ALWAYS_INLINE inline bool takes_data(const word_step& step, typed_region& data,
                                             Keeper& keeper) {
  return is_known(match_of(step.key, *data.type, given_as::data, data.is_read_only)) &&
         usually(keeper.keep(data));
}

// A buffer needs no keeper: the host keeps its arguments alive during a call.
MORTISE_ALWAYS_INLINE inline bool takes_buffer(const word_step& step,
                                               const datum::buffer_data& buffer) noexcept {
  return usually(step.format.takes_buffers) &&
         usually(buffer.size >= step.end || step.format.kind == word_kind::pointer) &&
         is_known(match_of(step.key, *buffer.type, given_as::data, buffer.type->is_const()));
}

// Finds the bytes of a cdata, buffer or C++ struct that is passed by value.
template <class View, class Keeper>
MORTISE_ALWAYS_INLINE inline bool to_bytes(const word_step& step, const View& given, Keeper& keeper,
                                           const unsigned char*& bytes) {
  if (datum::buffer_data buffer{}; given.is_buffer(buffer)) {
    bytes = static_cast<const unsigned char*>(buffer.address);
    return takes_buffer(step, buffer);
  }
  typed_region* data = nullptr;
  if (rarely(!given.is_data(data))) return given.is_checked_struct(bytes);
  if (rarely(data->size < step.end) || (usually(step.is_first) && !takes_data(step, *data, keeper)))
    return false;
  bytes = data->address;
  return true;
}

// Makes a pointer, or one word of a struct, from any value that is not a number.
template <class View, class Keeper>
MORTISE_ALWAYS_INLINE inline bool to_address_word(const word_step& step, const View& given,
                                                  Keeper& keeper, std::uint64_t& word) {
  const word_format& format = step.format;
  if (datum::pointer_data pointer{}; given.is_pointer(pointer)) {
    word = reinterpret_cast<std::uintptr_t>(pointer.address);
    region* const owner = pointer.owner;
    if (owner == nullptr)
      return is_known(match_of(step.key, *pointer.type, given_as::pointer, false)) &&
             format.takes_address(word);
    return is_known(match_of(step.key, *pointer.type, given_as::pointer, owner->is_read_only)) &&
           keeper.keep(*owner);
  }
  if (const unsigned char* bytes = nullptr; given.has_bytes()) {
    if (typed_region* data = nullptr;
        usually(format.kind == word_kind::pointer) && usually(given.is_data(data))) {
      const bool is_accepted = usually(data->has_address) && takes_data(step, *data, keeper);
      word = reinterpret_cast<std::uintptr_t>(data->address);
      return is_accepted;
    }
    if (rarely(!to_bytes(step, given, keeper, bytes))) return false;
    word = format.kind == word_kind::pointer ? reinterpret_cast<std::uintptr_t>(bytes)
                                             : read_word(bytes + step.offset, step.size);
    return true;
  }
  region* owner = nullptr;
  if (const char* characters = nullptr; given.is_string(characters, owner)) {
    word = reinterpret_cast<std::uintptr_t>(characters);
    if (rarely(format.strings == string_rule::refused) || rarely(given.needs_copy()) ||
        (format.strings == string_rule::c_string && rarely(given.is_text_with_nul())))
      return false;
    return owner != nullptr ? keeper.keep(*owner) : usually(!format.needs_string_owner);
  }
  word = 0;
  return given.is_null() && usually(format.kind == word_kind::pointer) && format.takes_address(0);
}

// Makes the word for an integer register: an integer, a boolean, a pointer, or part of a struct.
template <class View, class Keeper>
MORTISE_ALWAYS_INLINE inline bool to_integer_word(const word_step& step, const View& given,
                                                  Keeper& keeper, std::uint64_t& word) {
  const word_format& format = step.format;
  std::int64_t number = 0;
  if (usually(given.is_integer(number))) {
    word = static_cast<std::uint64_t>(number);
    return format.takes(number);
  }
  if constexpr (!std::is_same_v<Keeper, numbers_only>) {
    if (usually(to_address_word(step, given, keeper, word))) return true;
  }
  if (given.is_boolean(number)) {
    word = static_cast<std::uint64_t>(number);
    return usually(format.highest > 0);
  }
  return given.is_large_integer(word) && format.lowest == 0 &&
         format.highest == std::numeric_limits<std::int64_t>::max();
}

// Makes the word for a vector register: a real, or part of a struct. A float fills the low half of
// the word.
template <class View, class Keeper>
MORTISE_ALWAYS_INLINE inline bool to_vector_word(const word_step& step, const View& given,
                                                 Keeper& keeper, double& word) {
  const word_format& format = step.format;
  if (rarely(!given.is_real(word))) {
    if (std::int64_t number = 0; given.is_integer(number)) {
      if (!format.takes(number)) return false;
      word = static_cast<double>(number);
    } else if constexpr (std::is_same_v<Keeper, numbers_only>) {
      return false;
    } else {
      const unsigned char* bytes = nullptr;
      if (!to_bytes(step, given, keeper, bytes)) return false;
      word = __builtin_bit_cast(double, read_word(bytes + step.offset, step.size));
      return true;
    }
  }
  if (usually(format.kind == word_kind::float64)) return true;
  // Infinities and NaNs fail this test too, and are left to the compiled conversion.
  if (rarely(!format.is_real()) ||
      rarely(!(__builtin_fabs(word) <= std::numeric_limits<float>::max())))
    return false;
  using floats = float __attribute__((vector_size(8)));
  const auto narrow = static_cast<float>(word);
  word = usually(format.kind == word_kind::float32)
             ? __builtin_bit_cast(double, (floats{narrow, 0}))
             : double{narrow};
  return true;
}

template <class View, class Keeper>
MORTISE_ALWAYS_INLINE inline bool to_word(const word_step& step, const View& given, Keeper& keeper,
                                          std::uint64_t& word) {
  if (!step.format.is_real()) return to_integer_word(step, given, keeper, word);
  double real = 0;
  const bool is_accepted = to_vector_word(step, given, keeper, real);
  word = __builtin_bit_cast(std::uint64_t, real);
  return is_accepted;
}

// Applies the rule and stores the number at `to`, which need not be aligned. Writes nothing on
// failure.
template <class View>
MORTISE_ALWAYS_INLINE inline bool to_number(const word_format& format, const View& given,
                                            void* to) {
  numbers_only keeper;
  std::uint64_t word = 0;
  if (rarely(!to_word({format}, given, keeper, word))) return false;
  write_word(to, format.size, word);
  return true;
}

// The rule in reverse, from C's word to a number or void. Returns `make(number)`, or
// `make(nullptr)` for void.
template <class Make>
MORTISE_ALWAYS_INLINE inline auto from_word(const word_format& format, std::uint64_t word,
                                            Make make) {
  if (usually(format.kind == word_kind::int32)) return make(static_cast<std::int32_t>(word));
  if (format.kind == word_kind::float64) return make(__builtin_bit_cast(double, word));
  if (format.kind == word_kind::integer) {
    const auto number = static_cast<std::int64_t>(format.extend(word));
    return usually(number >= format.lowest) ? make(number) : make(word);
  }
  if (format.kind == word_kind::nothing) return make(nullptr);
  if (format.kind == word_kind::boolean) return make((word & format.mask) != 0);
  return make(__builtin_bit_cast(float, static_cast<std::uint32_t>(word)));
}

// Like from_word(), but reads the number from memory, which need not be aligned.
template <class Make>
MORTISE_ALWAYS_INLINE inline auto from_number(const word_format& format, const void* from,
                                              Make make) {
  if (usually(format.kind == word_kind::int32))
    return from_word(format_for<std::int32_t>, read_word(from, 4), make);
  return from_word(format, read_word(from, format.size), make);
}

// These overloads turn the output of from_word(), or a call's result, into a datum.
inline datum datum_of(std::nullptr_t) noexcept { return {}; }
inline datum datum_of(const datum::pointer_data& pointer) noexcept {
  return datum::of_pointer(*pointer.type, pointer.address, pointer.owner);
}
inline const datum& datum_of(const datum& inspected) noexcept { return inspected; }
template <class Number>
  requires std::is_arithmetic_v<Number>
MORTISE_ALWAYS_INLINE inline datum datum_of(Number number) noexcept {
  return datum::of(number);
}

// The keeper for a C type T that is known at compile time: numbers_only if T is a number, and
// otherwise `Keeper`.
template <class T, class Keeper>
using keeper_for = std::conditional_t<format_for<T>.is_number(), numbers_only, Keeper>;

}  // namespace MORTISE_NAMESPACE::detail
