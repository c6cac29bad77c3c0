// Caches the pairs of types that the conversion rules have accepted. Each pair is compared in full
// once; later checks compare a single word.
//
// A match is a 64-bit hash of the wanted type, the given type, and whether the value is given as a
// pointer or as data. Any thread may use the table. Completing a struct clears the table, since two
// types that matched while one was incomplete may no longer match.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <mortise/base/compiler.h>
#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE::detail {

enum class given_as : std::uint8_t { pointer = 0, data = 2 };

// A word that identifies a type in caches, and is never reused for a later type. A run-time variant
// has the key of its canonical type. Run-time pointers to the same type share a key, and so do
// run-time arrays of the same element type.
std::uint64_t key_of(const ctype& type) noexcept;
// A faster key_of(), for lookups only. For a static type, it returns a different word until
// key_of() has been called for some static type of the same shared object. Nothing is cached under
// that word, so the lookup just misses.
MORTISE_ALWAYS_INLINE inline std::uint64_t lookup_key(const ctype& type) noexcept {
  return reinterpret_cast<std::uintptr_t>(&type) +
         __atomic_load_n(&type_access::key_offset(type), __ATOMIC_RELAXED);
}

// The wanted type's term in a match. A word_step computes it once, from key_of().
constexpr std::uint64_t wanted_key(std::uint64_t key) noexcept { return key * 0x9e3779b97f4a7c15; }
inline std::uint64_t wanted_key(const ctype& wanted) noexcept {
  return wanted_key(lookup_key(wanted));
}

MORTISE_ALWAYS_INLINE inline std::uint64_t match_of(std::uint64_t wanted, const ctype& given,
                                                    given_as form, bool is_read_only) noexcept {
  return wanted + lookup_key(given) + static_cast<std::uint64_t>(form) + is_read_only;
}

inline constexpr std::size_t match_buckets = 2048;
extern constinit std::atomic<std::uint64_t> known_matches[match_buckets][2];

// With the shift, the bucket's byte offset is just the match with a mask applied.
inline auto& bucket_for(std::uint64_t match) noexcept {
  return known_matches[(match >> 4) % match_buckets];
}

MORTISE_ALWAYS_INLINE inline bool is_known(std::uint64_t match) noexcept {
  const auto& bucket = bucket_for(match);
  return usually(bucket[0].load(std::memory_order_relaxed) == match) ||
         usually(bucket[1].load(std::memory_order_relaxed) == match);
}

// Records accepted pairs in the table. Construct it before comparing the types, so that accept()
// can detect a struct that was completed during the comparison.
class match_learner {
 public:
  match_learner() noexcept;
  void accept(const ctype& wanted, const ctype& given, given_as form,
              bool is_read_only) const noexcept;

 private:
  std::uint64_t epoch_;
};

}  // namespace MORTISE_NAMESPACE::detail
