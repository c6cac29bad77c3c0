// The counted memory that run-time types live in.
//
// An arena retains every other arena that its types refer to. References form no cycle, because
// a type can refer only to older ones; the exception, completing a struct, merges each cycle
// into one group with one count.
//
// Counting is thread-safe. Allocating and merging need the caller's own exclusion.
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

// A number that no other call gives, in this process: each copy of the library, in each of its
// loadings, counts from a random start.
std::uint64_t next_serial() noexcept;

// Spreads the bits of a number, so that sums of results do not collide.
constexpr std::uint64_t scrambled(std::uint64_t number) noexcept {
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

  // Never reused, unlike addresses, so caches can tell a new type from a dead one.
  std::uint64_t serial() const noexcept { return serial_; }

  // False if another shared object's copy of the library made it, with serials of its own.
  bool is_of_this_copy() const noexcept { return memory_.source() == bulk_memory(); }

  // Whether anything but its creator holds it.
  bool is_shared() noexcept { return leader().count_.load(std::memory_order_relaxed) > 1; }

  ctype& add(const type_data& data);
  // Not initialised.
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

  // Whether it holds a struct that may yet be completed, and so gain dependencies.
  // An open arena depends on nothing, so it is in no larger group.
  void set_open(bool is_open) noexcept { is_open_.store(is_open, std::memory_order_relaxed); }
  // To be called after an arena that others already depend on has gained dependencies.
  // `is_only_change` says that no other arena has gained any since this one was made.
  void merge_cycles(bool is_only_change);

  // For undoing the newest allocations, to which nothing may refer any more.
  bump_memory& memory() noexcept { return memory_; }

 private:
  friend void retain(arena& owner) noexcept;
  friend void release(arena& owner) noexcept;

  arena();
  arena& leader() noexcept;
  std::vector<arena*> find_cycle(bool is_only_change);
  static void free_group(arena& first) noexcept;

  std::atomic<std::size_t> count_{1};  // of the whole group, in its leader
  std::uint64_t serial_;
  arena* merged_into_ = nullptr;
  std::vector<std::unique_ptr<arena>> followers_;
  std::vector<arena*> dependencies_;  // each entry holds one count
  arena* next_to_free_ = nullptr;
  std::atomic<bool> is_sealed_{false};  // nothing that it reaches can gain a dependency any more
  std::atomic<bool> is_open_{false};
  bump_memory memory_;
};

}  // namespace MORTISE_NAMESPACE::detail
