// Registers as the loop handles them: word by word, with counts changed inline.
#pragma once

#include <mortise/eval/objects.h>

namespace MORTISE_NAMESPACE::eval {

namespace tag = mortise::detail::tag;
using mortise::detail::value_access;
using mortise::detail::value_words;

// What a variable holds while it has no value. To all else it is None, so it is safe anywhere.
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

// Takes over the count. What was there goes last, since its destructor may run anything.
MORTISE_ALWAYS_INLINE inline void put(value& to, value_words given) noexcept {
  value_words& held = value_access::words_to_change(to);
  std::uintptr_t old_tag = held.tag;
  std::uint64_t old_payload = held.payload;
  // Or GCC moves both words as one vector, which stalls after they were stored apart.
  asm("" : "+r"(old_tag));
  held.tag = given.tag;
  asm("" : "+r"(given.payload));
  held.payload = given.payload;
  if ((old_tag & tag::counted) != 0) [[unlikely]]
    release_words({old_tag, old_payload});
}

// With a count of its own.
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

// With its count, and leaves None.
MORTISE_ALWAYS_INLINE inline value_words take_words(value& from) noexcept {
  value_words& held = value_access::words_to_change(from);
  value_words taken{};
  taken.tag = std::exchange(held.tag, tag::null);
  asm("" : "+r"(taken.tag));
  taken.payload = held.payload;
  return taken;
}
// A failure has a tag of its own.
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
