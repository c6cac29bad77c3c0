// Remembers which pairs of types the conversion rules have accepted, so that each pair is compared
// once, and checked afterwards by comparing one word.
//
// A match is a 64-bit hash of the wanted type, the given type, and how the value is given. Any
// thread may use the table. Completing a struct empties it, since that can undo a match.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <mortise/base/compiler.h>
#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE::detail {

enum class given_as : std::uint8_t { pointer = 0, data = 2 };

// One word that stands for a type in caches, and that no later type repeats. A run-time variant has
// the key of the type beneath it. Run-time pointers to one type share a key, as do arrays of one.
std::uint64_t key_of(const ctype& type) noexcept;
// The same, for looking something up. Until key_of() has met a static type of the same shared
// object, it gives another word, under which nothing was kept.
MORTISE_ALWAYS_INLINE inline std::uint64_t key_to_find(const ctype& type) noexcept {
  return reinterpret_cast<std::uintptr_t>(&type) +
         __atomic_load_n(&type_access::key_offset(type), __ATOMIC_RELAXED);
}

// The wanted type's share of a match. A step computes it once, from key_of().
constexpr std::uint64_t wanted_key(std::uint64_t key) noexcept { return key * 0x9e3779b97f4a7c15; }
inline std::uint64_t wanted_key(const ctype& wanted) noexcept {
  return wanted_key(key_to_find(wanted));
}

MORTISE_ALWAYS_INLINE inline std::uint64_t match_of(std::uint64_t wanted, const ctype& given,
                                                    given_as form, bool is_read_only) noexcept {
  return wanted + key_to_find(given) + static_cast<std::uint64_t>(form) + is_read_only;
}

inline constexpr std::size_t match_buckets = 2048;
extern constinit std::atomic<std::uint64_t> known_matches[match_buckets][2];

// The shift makes the bucket's offset in bytes a mask of the match.
inline auto& bucket_for(std::uint64_t match) noexcept {
  return known_matches[(match >> 4) % match_buckets];
}

MORTISE_ALWAYS_INLINE inline bool is_known(std::uint64_t match) noexcept {
  const auto& bucket = bucket_for(match);
  return usually(bucket[0].load(std::memory_order_relaxed) == match) ||
         usually(bucket[1].load(std::memory_order_relaxed) == match);
}

// Made before two types are compared, so that it notices a struct completed in the meantime.
class match_learner {
 public:
  match_learner() noexcept;
  void accept(const ctype& wanted, const ctype& given, given_as form,
              bool is_read_only) const noexcept;

 private:
  std::uint64_t epoch_;
};

}  // namespace MORTISE_NAMESPACE::detail
