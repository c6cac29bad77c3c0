// The steps of a checked call that needs no conversion, shared by the thunks and the general path.
#pragma once

#include <bit>
#include <cfloat>
#include <cstdint>

#include "src/call/bound.h"

namespace mortise::detail {

inline bool travels_as_integer(const ctype& type) {
  return (type.is_integral() && type.size() <= 8 && type.scalar() != scalar::variant_bool) ||
         type.kind() == type_kind::pointer;
}

inline bool travels_as_real(const ctype& type) {
  return type.scalar() == scalar::float32 || type.scalar() == scalar::float64;
}

// For void, or a type that travels as one of those.
[[gnu::always_inline]] inline quick_result result_rule(const ctype& type) {
  constexpr std::uint64_t always = 1;
  const auto mask = low_bits<std::uint64_t>(8 * type.size());
  const std::uint64_t top_bit = mask ^ mask >> 1;
  if (type.kind() == type_kind::void_type) return {};
  if (travels_as_real(type)) return {tag::real, 0, mask, 0, type.size() == 4 ? always : 0};
  if (type.scalar() == scalar::boolean) return {tag::boolean, 1};
  if (type.kind() == type_kind::pointer) {
    return {reinterpret_cast<std::uintptr_t>(&type), mask, 0, 0,
            data_of(type).owner != nullptr ? always : 0};
  }
  if (type.is_signed()) return {tag::integer, mask, 0, top_bit};
  return {tag::integer, mask, 0, 0, type.size() == 8 ? top_bit : 0};
}

[[gnu::always_inline]] inline const value_words& words_at(const value* arguments,
                                                          const quick_check& check) noexcept {
  return *reinterpret_cast<const value_words*>(reinterpret_cast<const char*>(arguments) +
                                               check.value_offset);
}

// Each of these gives the word for the argument's register, unless the full rules are needed.

[[gnu::always_inline]] inline bool take_integer(const quick_check& check, const value_words& given,
                                                std::uint64_t& word) noexcept {
  word = given.payload;
  if (given.tag != check.tag.load(std::memory_order_relaxed)) [[unlikely]]
    return false;
  if (word - check.low > check.span) [[unlikely]]
    return false;
  return true;
}

[[gnu::always_inline]] inline bool take_real(const quick_check& check, const value_words& given,
                                             double& word) noexcept {
  if (given.tag != tag::real) [[unlikely]]
    return false;
  word = std::bit_cast<double>(given.payload);
  if (check.is_float) [[unlikely]] {
    // Without its sign, a larger double has larger bits. So infinities and NaNs go the long way.
    if (given.payload << 1 > std::bit_cast<std::uint64_t>(double{FLT_MAX}) << 1) return false;
    using floats = float __attribute__((vector_size(8)));
    word = std::bit_cast<double>(floats{static_cast<float>(word), 0});
  }
  return true;
}

// For an argument of any kind, where call_raw() will read the word.
[[gnu::always_inline]] inline bool take_word(const quick_check& check, const value_words& given,
                                             std::uint64_t& word) noexcept {
  if (!take_integer(check, given, word)) return false;
  if (double narrowed = 0; check.is_float) {
    if (!take_real(check, given, narrowed)) return false;
    word = std::bit_cast<std::uint64_t>(narrowed);
  }
  return true;
}

[[gnu::always_inline]] inline std::uint64_t payload_of(const quick_result& rule,
                                                       result_registers returned) noexcept {
  const std::uint64_t bits = (returned.integer & rule.integer_mask) |
                             (std::bit_cast<std::uint64_t>(returned.real) & rule.real_mask);
  return (bits ^ rule.sign_bit) - rule.sign_bit;
}

[[gnu::always_inline]] inline bool needs_attention(const quick_result& rule,
                                                   std::uint64_t payload) noexcept {
  return ((payload | 1) & rule.attention) != 0;
}

}  // namespace mortise::detail
