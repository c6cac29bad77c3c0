// Allocations whose size a user chose, and which can therefore fail.
#pragma once

#include <algorithm>
#include <new>
#include <string>

#include <mortise/base/impl/failure.h>

namespace MORTISE_NAMESPACE::detail {

// Returns `attempt()`, or `fallback()` if an allocation in `attempt` fails. If Mortise is built
// without exceptions, a failed allocation ends the process.
template <class Attempt, class Fallback>
MORTISE_ALWAYS_INLINE inline auto unless_out_of_memory(Attempt attempt,
                                                       [[maybe_unused]] Fallback fallback)
    -> decltype(attempt()) {
#ifdef __cpp_exceptions
  try {
    return attempt();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the exception is freed first
  }
  return fallback();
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

// Reserves room for `extra` more bytes, plus slack for some punctuation after them. Returns false
// if memory runs out.
inline bool make_room(std::string& text, std::size_t extra) {
  constexpr std::size_t slack = 1 << 12;
  constexpr std::size_t largest_unchecked = 1 << 16;
  const std::size_t needed = text.size() + extra + slack;
  if (needed <= std::max(text.capacity(), largest_unchecked)) [[likely]]
    return true;
  if (needed > text.max_size()) return false;
  return unless_out_of_memory([&] { return text.reserve(std::max(needed, 2 * text.size())), true; },
                              [] { return false; });
}

}  // namespace MORTISE_NAMESPACE::detail
