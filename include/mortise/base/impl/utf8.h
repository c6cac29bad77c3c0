// Reads and writes UTF-8, one character at a time. The C library's iconv is not used because it
// cannot report the length of an invalid sequence or accept a lone surrogate, and is slow to open.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

struct utf8_step {
  char32_t character;
  std::size_t size;             // in bytes: of the character, or of the invalid sequence to skip
  const char* fault = nullptr;  // null, or why the bytes are not a character
};

inline bool is_surrogate(char32_t character) { return character >= 0xd800 && character <= 0xdfff; }

inline bool contains_surrogate(std::string_view text) noexcept {
  for (std::size_t at = 0; (at = text.find('\xed', at)) < text.size() - 1 && !text.empty();) {
    if (static_cast<unsigned char>(text[++at]) >= 0xa0) return true;
  }
  return false;
}

inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

inline std::size_t count_characters(std::string_view text) {
  std::size_t count = text.size();
  // Count in blocks of a fixed size, so that the compiler vectorises the loop.
  for (constexpr std::size_t block = 64; text.size() >= block; text.remove_prefix(block)) {
    unsigned char in_block = 0;
    for (std::size_t at = 0; at < block; ++at) in_block += is_continuation(text[at]);
    count -= in_block;
  }
  for (const char byte : text) count -= is_continuation(byte);
  return count;
}

// The longest prefix of `text` that has at most `max_bytes` bytes and splits no character.
inline std::string_view start_of(std::string_view text, std::size_t max_bytes) {
  while (max_bytes != 0 && max_bytes < text.size() && is_continuation(text[max_bytes])) --max_bytes;
  return text.substr(0, max_bytes);
}

// Decodes the first character of `text`, which must not be empty.
inline utf8_step read_utf8(std::string_view text, bool takes_surrogates) {
  const auto byte = [text](std::size_t at) {
    return char32_t{static_cast<unsigned char>(text[at])};
  };
  const char32_t first = byte(0);
  if (first < 0x80) return {first, 1};
  if (first < 0xc2 || first > 0xf4) return {0, 1, "invalid start byte"};
  const std::size_t size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
  // The second byte's range rules out overlong forms, surrogates and code points above U+10FFFF.
  char32_t lowest = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
  char32_t highest = first == 0xed && !takes_surrogates ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
  char32_t character = first & 0x7fU >> size;
  for (std::size_t at = 1; at < size; ++at, lowest = 0x80, highest = 0xbf) {
    if (at == text.size()) return {0, at, "unexpected end of data"};
    if (byte(at) < lowest || byte(at) > highest) return {0, at, "invalid continuation byte"};
    character = character << 6 | (byte(at) & 0x3f);
  }
  return {character, size};
}

// Writes at most four bytes, and returns their end.
inline char* write_utf8(char* to, char32_t character) {
  if (character < 0x80) [[likely]]
    return *to = static_cast<char>(character), to + 1;
  const unsigned trailing = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  *to++ = static_cast<char>(0xff80U >> trailing | character >> 6 * trailing);
  for (unsigned remaining = trailing; remaining-- != 0;)
    *to++ = static_cast<char>(0x80 | (character >> 6 * remaining & 0x3f));
  return to;
}

inline void append_utf8(std::string& text, char32_t character) {
  char bytes[4];
  for (const char byte : std::string_view{bytes, write_utf8(bytes, character)}) text += byte;
}

// The escape sequence for a character, as Python writes it: \xe9, \u20ac.
inline std::string escape(char32_t unit) {
  char text[16];
  std::snprintf(text, sizeof text,
                unit < 0x100     ? "\\x%02x"
                : unit < 0x10000 ? "\\u%04x"
                                 : "\\U%08x",
                unsigned{unit});
  return text;
}

}  // namespace MORTISE_NAMESPACE::detail
