// The object behind a text or bytes value. Immutable, so any thread may read it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE::detail {

// The characters and a NUL follow it, in the same allocation.
struct string_object : region {
  // With `size` bytes for the caller to fill before anyone else sees it. Null if memory runs out.
  static string_object* allocate(std::size_t size) noexcept;
  // The same, in place of one that only the caller has a count on. That stays if this fails.
  static string_object* enlarge(string_object& sole, std::size_t size) noexcept;

  std::string_view view() const noexcept {
    return {reinterpret_cast<const char*>(address), size - 1};
  }

  bool has_no_nul = false;  // set by whoever fills it
  // For whoever computes them to keep; 0 until then.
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
