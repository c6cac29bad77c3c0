// The object behind a text or bytes value. Immutable, so any thread may read it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE::detail {

// The characters and a NUL follow the object, in the same allocation.
struct string_object : region {
  // Allocates a string of `size` bytes, which the caller must fill before sharing the string.
  // Returns null if memory runs out.
  static string_object* allocate(std::size_t size) noexcept;
  // Like allocate(), but reallocates `sole`, to which the caller must own the only reference. On
  // failure, `sole` is unchanged.
  static string_object* enlarge(string_object& sole, std::size_t size) noexcept;

  std::string_view view() const noexcept {
    return {reinterpret_cast<const char*>(address), size - 1};
  }

  bool has_no_nul = false;  // set by the code that fills in the characters
  // Caches, which are false or 0 until some user of the string computes them.
  mutable std::atomic<bool> has_no_surrogate{false};
  mutable std::atomic<std::uint64_t> hash{0};
  mutable std::atomic<std::size_t> character_count{0};
  // Owned. The offsets of evenly spaced characters, for indexing text that is not ASCII.
  mutable std::atomic<std::vector<std::size_t>*> character_offsets{nullptr};

 private:
  static string_object* place_in(void* memory, std::size_t size) noexcept;
  string_object() noexcept;
};

}  // namespace MORTISE_NAMESPACE::detail
