// The reference-counted memory that run-time types live in.
//
// An arena holds a reference to every other arena that its types refer to. A type normally refers
// only to older types, so the references form no cycle. Completing a struct is the exception: the
// arenas on each new cycle are merged into a group, whose *leader* keeps one count for them all.
//
// Reference counting is thread-safe. The caller must synchronise allocation and merging.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <mortise/types/impl/bump_memory.h>
#include <mortise/types/matches.h>
#include <mortise/types/type_ref.h>

namespace MORTISE_NAMESPACE::detail {

// Returns a number that is unique in this process. Each copy of the library counts from a new
// random start each time it is loaded.
std::uint64_t next_serial() noexcept;

// A hash function: mixes the bits of a number, so that sums of hashes do not collide.
constexpr std::uint64_t mix_bits(std::uint64_t number) noexcept {
  const uint128 product = uint128{number ^ number >> 32} * 0xd6e8feb86659fd93;
  return static_cast<std::uint64_t>(product ^ product >> 64) * 0xd6e8feb86659fd93;
}

class arena {
 public:
  struct releaser {
    void operator()(arena* held) const noexcept { release(*held); }
  };
  using handle = std::unique_ptr<arena, releaser>;

  static handle create() { return handle{new arena}; }

  // Never reused, unlike addresses, so caches can tell a new type from a freed type.
  std::uint64_t serial() const noexcept { return serial_; }

  // False if the arena was created by a copy of the library in another shared object, which numbers
  // its arenas separately.
  bool is_of_this_copy() const noexcept { return memory_.source() == bulk_memory(); }

  // Whether anything but the arena's creator holds a reference to it.
  bool is_shared() noexcept { return leader().count_.load(std::memory_order_relaxed) > 1; }

  ctype& add(const type_data& data);
  // The memory is not initialised.
  template <class T>
  T* allocate(std::size_t count) {
    return count == 0 ? nullptr : static_cast<T*>(memory_.allocate(count * sizeof(T), alignof(T)));
  }
  template <class T>
  std::span<T> copy(std::span<const T> items) {
    T* const first = allocate<T>(items.size());
    return {first, std::uninitialized_copy(items.begin(), items.end(), first)};
  }
  std::string_view copy(std::string_view text) {
    const std::span<char> letters = copy(std::span<const char>{text});
    return {letters.data(), letters.size()};
  }

  // Keeps `type` alive as long as this arena.
  void depend_on(const ctype& type);

  // An arena is *open* while it holds a struct that may yet be completed, and so gain dependencies.
  // An open arena depends on nothing, so it is never part of a larger group.
  void set_open(bool is_open) noexcept { is_open_.store(is_open, std::memory_order_relaxed); }
  // Call this after adding dependencies to an arena that other arenas already depend on.
  // `is_only_change` says that no other arena has gained dependencies since this arena was created.
  void merge_cycles(bool is_only_change);

  // For undoing the newest allocations. Nothing may still refer to them. The first type stays.
  bump_memory& memory() noexcept { return memory_; }

 private:
  friend void retain(arena& owner) noexcept;
  friend void release(arena& owner) noexcept;

  arena();
  arena& leader() noexcept;
  std::vector<arena*> find_cycle(bool is_only_change);
  static void free_group(arena& first) noexcept;

  std::atomic<std::size_t> count_{1};  // the whole group's reference count; used only in the leader
  std::uint64_t serial_;
  arena* merged_into_ = nullptr;
  std::vector<std::unique_ptr<arena>> followers_;
  std::vector<arena*> dependencies_;  // each entry owns one reference
  arena* next_to_free_ = nullptr;
  std::atomic<bool> is_sealed_{false};  // no arena reachable from here can gain a dependency
  std::atomic<bool> is_open_{false};
  bump_memory memory_;
  // Many arenas hold one type, such as a slice's, and so need no block of `memory_`.
  bool has_first_type_ = false;
  alignas(ctype) unsigned char first_type_[sizeof(ctype)];
};

}  // namespace MORTISE_NAMESPACE::detail
