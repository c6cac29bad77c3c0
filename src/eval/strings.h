// Text and bytes. Text is UTF-8, and is indexed by character.
#pragma once

#include <span>
#include <string_view>

#include "src/eval/words.h"

namespace MORTISE_NAMESPACE::eval {

// `kind` is tag::text or tag::bytes. If allocation fails these return a MemoryError, whereas the
// constructors of `value` abort.
result<value> make_string(std::uintptr_t kind, std::string_view contents, std::size_t repeats = 1);
result<value> join_strings(std::uintptr_t kind, std::span<const value> parts);

// Does `string += more` without copying `string`. Does nothing and returns false if it cannot, as
// when anything else refers to the string.
bool append_in_place(value& string, const value& more) noexcept;

// Fills the `size` bytes at `to` with copies of `part`. `size` must be a multiple of `part.size()`.
void fill_with(char* to, std::size_t size, std::string_view part) noexcept;

// Like std::string_view's find() and rfind(), but without their quadratic time on near misses.
std::size_t find_first(std::string_view whole, std::string_view part,
                       std::size_t from = 0) noexcept;
std::size_t find_last(std::string_view whole, std::string_view part);

// Whether the text has a lone surrogate, which UTF-8 cannot encode. A negative answer is cached.
bool has_surrogate(const value& text) noexcept;

// As Python's str.isprintable().
bool is_printable(char32_t character) noexcept;

// The number of characters in text, or of bytes in a bytes value.
std::size_t length_of_string(const value& string) noexcept;
// The byte offset `count` characters after the byte offset `from`, clamped to the end.
std::size_t advance(const value& string, std::size_t from, std::size_t count) noexcept;
// offset_of() converts a character index to a byte offset, clamped to the end. index_at() is its
// inverse.
std::size_t offset_of(const value& string, std::size_t index) noexcept;
std::size_t index_at(const value& string, std::size_t offset) noexcept;
// The item between two byte offsets: a one-character string for text, or an integer for bytes.
result<value> item_of_string(const value& string, std::size_t start, std::size_t end);

}  // namespace MORTISE_NAMESPACE::eval
