// For containers whose size a user chose. Without exceptions, their own growth would abort.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <string>

#include "src/base/failure.h"

namespace mortise::detail {

inline constexpr std::size_t always_there = 1 << 16;

// Whether so many bytes can be allocated now.
inline bool has_room(std::size_t size) {
  if (size <= always_there) return true;
  void* volatile const trial = std::malloc(size);  // Or the compiler assumes that it works.
  const bool has_worked = trial != nullptr;
  std::free(trial);
  return has_worked;
}

// Whether `more` bytes, and a few pieces of punctuation after them, can now be appended.
inline bool make_room(std::string& text, std::size_t more) {
  constexpr std::size_t slack = 1 << 12;
  const std::size_t needed = text.size() + more + slack;
  if (needed <= std::max(text.capacity(), always_there)) [[likely]]
    return true;
  const std::size_t wanted = std::max(needed, 2 * text.capacity());
  if (!has_room(wanted + 1)) return false;
  text.reserve(wanted);
  return true;
}

// For what grows by many small allocations: asks, each time that `count` has doubled, for as much
// as all that came before may have taken.
inline bool has_room_to_double(std::size_t count, std::size_t bytes_each) {
  constexpr std::size_t first_asked = 1 << 13;
  constexpr std::size_t slack = 12 << 20;  // since large blocks come in huge pages
  return (count & (count - 1)) != 0 || count < first_asked || has_room(count * bytes_each + slack);
}

[[gnu::cold]] inline error no_room_for_text() {
  return fail(errc::out_of_memory, "there is no memory for a copy of the text");
}

}  // namespace mortise::detail
