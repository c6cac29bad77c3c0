// Allocations whose size a user chose, and which can therefore fail.
#pragma once

#include <algorithm>
#include <new>
#include <string>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE::detail {

// Gives `attempt()`, or else `instead()` if one of its allocations fails. A library that is built
// without exceptions ends the process instead.
template <class Attempt, class Instead>
MORTISE_ALWAYS_INLINE inline auto unless_out_of_memory(Attempt attempt,
                                                       [[maybe_unused]] Instead instead)
    -> decltype(attempt()) {
#ifdef __cpp_exceptions
  try {
    return attempt();
  } catch (const std::bad_alloc&) {
  }
  return instead();
#else
  return attempt();
#endif
}

MORTISE_COLD inline error no_room_for_text() {
  return fail(errc::out_of_memory, "there is no memory for a copy of the text");
}

template <class Attempt>
auto unless_out_of_memory(Attempt attempt) -> decltype(attempt()) {
  return unless_out_of_memory(attempt, [] { return error{errc::out_of_memory, "out of memory"}; });
}

// Reserves room for `more` bytes, and a few pieces of punctuation after them. False if it cannot.
inline bool make_room(std::string& text, std::size_t more) {
  constexpr std::size_t slack = 1 << 12;
  constexpr std::size_t small = 1 << 16;
  const std::size_t needed = text.size() + more + slack;
  if (needed <= std::max(text.capacity(), small)) [[likely]]
    return true;
  if (needed > text.max_size()) return false;
  return unless_out_of_memory([&] { return text.reserve(std::max(needed, 2 * text.size())), true; },
                              [] { return false; });
}

}  // namespace MORTISE_NAMESPACE::detail
