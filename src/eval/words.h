// The loop's access to registers: values are moved word by word, and reference counts are changed
// inline.
#pragma once

#include <mortise/eval/objects.h>

namespace MORTISE_NAMESPACE::eval {

namespace tag = mortise::detail::tag;
using mortise::detail::value_access;
using mortise::detail::value_words;

// What an unbound variable holds. Code that does not test for it sees None, so it is safe anywhere.
inline constexpr value_words unbound_words{tag::null, 1};
inline value unbound() noexcept { return value_access::adopt(unbound_words); }
inline bool is_unbound(const value& given) noexcept {
  return words_of(given).tag == tag::null && words_of(given).payload != 0;
}

MORTISE_ALWAYS_INLINE inline void release_words(value_words old) noexcept {
  if (old.tag >= tag::first_pointer) [[unlikely]]
    return mortise::detail::release(old);
  mortise::detail::release(*reinterpret_cast<object*>(old.payload));
}

// Stores `given`, taking over its reference. The old value is released last, because its destructor
// may run any code.
MORTISE_ALWAYS_INLINE inline void put(value& to, value_words given) noexcept {
  value_words& held = value_access::words_to_change(to);
  std::uintptr_t old_tag = held.tag;
  std::uint64_t old_payload = held.payload;
  // Stops GCC from moving both words as one vector. A vector load stalls if the words were just
  // stored separately.
  asm("" : "+r"(old_tag));
  held.tag = given.tag;
  asm("" : "+r"(given.payload));
  held.payload = given.payload;
  if ((old_tag & tag::counted) != 0) [[unlikely]]
    release_words({old_tag, old_payload});
}

// Returns the value's words, with a new reference that the caller owns.
MORTISE_ALWAYS_INLINE inline value_words copy_words(const value& from) noexcept {
  std::uintptr_t kind = words_of(from).tag;
  asm("" : "+r"(kind));
  const value_words words{kind, words_of(from).payload};
  if ((words.tag & tag::counted) == 0) [[likely]]
    return words;
  if (words.tag >= tag::first_pointer) [[unlikely]] {
    mortise::detail::retain(words);
  } else {
    mortise::detail::retain(*reinterpret_cast<object*>(words.payload));
  }
  return words;
}

// Moves the value out: the caller takes over its reference, and `from` is left with None's tag.
MORTISE_ALWAYS_INLINE inline value_words take_words(value& from) noexcept {
  value_words& held = value_access::words_to_change(from);
  value_words taken{};
  taken.tag = std::exchange(held.tag, tag::null);
  asm("" : "+r"(taken.tag));
  taken.payload = held.payload;
  return taken;
}
// Moves the value or the error out of `outcome`. An error has tag::failure.
MORTISE_ALWAYS_INLINE inline value_words words_from(result<value>&& outcome) noexcept {
  return take_words(*outcome);
}

MORTISE_ALWAYS_INLINE inline void release_all(value* first, value* end) noexcept {
  for (; first != end; ++first) {
    if ((words_of(*first).tag & tag::counted) != 0) [[unlikely]]
      put(*first, {});
  }
}

}  // namespace MORTISE_NAMESPACE::eval
