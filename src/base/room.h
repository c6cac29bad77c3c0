// For a std::string whose size a user chose. Without exceptions, its own growth would abort.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <string>

namespace mortise::detail {

// Whether `more` bytes, and a few pieces of punctuation after them, can now be appended.
inline bool make_room(std::string& text, std::size_t more) {
  constexpr std::size_t always_there = 1 << 16;
  constexpr std::size_t slack = 1 << 12;
  const std::size_t needed = text.size() + more + slack;
  if (needed <= std::max(text.capacity(), always_there)) [[likely]]
    return true;
  const std::size_t wanted = std::max(needed, 2 * text.capacity());
  void* volatile const trial = std::malloc(wanted + 1);  // Or the compiler assumes that it works.
  if (trial == nullptr) return false;
  std::free(trial);
  text.reserve(wanted);
  return true;
}

}  // namespace mortise::detail
