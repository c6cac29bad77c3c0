// Text and bytes. Text is UTF-8, and is indexed by character.
#pragma once

#include <span>
#include <string_view>

#include "src/eval/words.h"

namespace MORTISE_NAMESPACE::eval {

// `kind` is tag::text or tag::bytes. These give a MemoryError where a value's constructor aborts.
result<value> make_string(std::uintptr_t kind, std::string_view contents, std::size_t repeats = 1);
result<value> join_strings(std::uintptr_t kind, std::span<const value> parts);

// `string += more` with no copy. False, with nothing done, unless nothing else refers to `string`.
bool append_in_place(value& string, const value& more) noexcept;

// Writes `part` again and again over the `size` bytes at `to`, which is a multiple of its own.
void fill_with(char* to, std::size_t size, std::string_view part) noexcept;

// As std::string_view's find() and rfind(), which near misses can make quadratic.
std::size_t find_first(std::string_view whole, std::string_view part,
                       std::size_t from = 0) noexcept;
std::size_t find_last(std::string_view whole, std::string_view part);

// Whether text has a lone surrogate, which UTF-8 cannot encode. The answer is remembered.
bool has_surrogate(const value& text) noexcept;

// As Python's str.isprintable().
bool is_printable(char32_t character) noexcept;

// In characters, or for bytes in bytes.
std::size_t length_of_string(const value& string) noexcept;
// The offset `count` characters on from the offset `from`, or else the end.
std::size_t advance(const value& string, std::size_t from, std::size_t count) noexcept;
// From a character's index to its offset, or else the end; and back.
std::size_t offset_of(const value& string, std::size_t index) noexcept;
std::size_t index_at(const value& string, std::size_t offset) noexcept;
// A character, or a byte's number, between two offsets.
result<value> item_of_string(const value& string, std::size_t start, std::size_t end);

}  // namespace MORTISE_NAMESPACE::eval
