// Building, searching and indexing text and bytes.
#include "src/eval/strings.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <mortise/base/impl/memory.h>
#include <mortise/base/impl/system.h>
#include <mortise/base/impl/utf8.h>
#include <mortise/value/loans.h>

#include "src/eval/printable.h"
#include "src/eval/raising.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

using mortise::detail::count_characters;
using mortise::detail::is_continuation;
using mortise::detail::string_object;

value adopt_string(std::uintptr_t kind, object& made) {
  return value_access::adopt({kind, reinterpret_cast<std::uintptr_t>(&made)});
}

// Text with more characters than this gets a table with the byte offset of every 32nd character.
constexpr std::size_t offset_spacing = 32;
using offset_table = std::vector<std::size_t>;

void extend(offset_table& offsets, const value& text) {
  while (offsets.size() * offset_spacing < length_of_string(text))
    offsets.push_back(advance(text, offsets.back(), offset_spacing));
}

// Returns null for short text, or if there is no memory for the table.
const offset_table* offsets_of(const value& text) noexcept {
  std::atomic<offset_table*>& shared = string_of(text).character_offsets;
  offset_table* known = shared.load(std::memory_order_acquire);
  if (known != nullptr || length_of_string(text) <= offset_spacing) return known;
  return mortise::detail::unless_out_of_memory(
      [&] {
        auto made = std::make_unique<offset_table>(1);
        extend(*made, text);
        return shared.compare_exchange_strong(known, made.get()) ? made.release() : known;
      },
      [] { return nullptr; });
}

}  // namespace

result<value> make_string(std::uintptr_t kind, std::string_view contents, std::size_t repeats) {
  std::size_t size = 0;
  if (__builtin_mul_overflow(contents.size(), repeats, &size)) return out_of_memory();
  string_object* const made = string_object::allocate(size);
  if (made == nullptr) return out_of_memory();
  fill_with(reinterpret_cast<char*>(made->address), size, contents);
  // Searches `contents` and not the copy, because reading bytes that were just written stalls the
  // processor.
  made->has_no_nul = size == 0 || contents.find('\0') == std::string_view::npos;
  return adopt_string(kind, *made);
}

result<value> join_strings(std::uintptr_t kind, std::span<const value> parts) {
  std::size_t size = 0;
  for (const value& part : parts) size += bytes_of(part).size();
  string_object* const made = string_object::allocate(size);
  if (made == nullptr) return out_of_memory();
  made->has_no_nul = true;
  for (char* to = reinterpret_cast<char*>(made->address); const value& part : parts) {
    to += bytes_of(part).copy(to, bytes_of(part).size());
    made->has_no_nul &= string_of(part).has_no_nul;
  }
  return adopt_string(kind, *made);
}

bool append_in_place(value& string, const value& more) noexcept {
  if (!is_string(string) || words_of(string).tag != words_of(more).tag || &string == &more ||
      string.heap_object()->count.load(std::memory_order_acquire) != 1 ||
      mortise::detail::is_borrowed(*string.heap_object()))
    return false;
  const std::size_t size = bytes_of(string).size();
  const std::size_t length = string_of(string).character_count.load(std::memory_order_relaxed);
  string_object* const grown = string_object::enlarge(
      static_cast<string_object&>(*string.heap_object()), size + bytes_of(more).size());
  if (grown == nullptr) return false;
  bytes_of(more).copy(reinterpret_cast<char*>(grown->address) + size, bytes_of(more).size());
  grown->has_no_nul &= string_of(more).has_no_nul;
  value_access::words_to_change(string).payload =
      reinterpret_cast<std::uintptr_t>(static_cast<object*>(grown));
  // Updates the cached length and offsets. Recomputing them would make a loop that appends and
  // indexes quadratic.
  if (length != 0)
    grown->character_count.store(length + count_characters(bytes_of(more)),
                                 std::memory_order_relaxed);
  if (offset_table* const offsets = grown->character_offsets.load(std::memory_order_relaxed))
    mortise::detail::unless_out_of_memory([&] { extend(*offsets, string); }, [] {});
  return true;
}

void fill_with(char* to, std::size_t size, std::string_view part) noexcept {
  for (std::size_t done = part.copy(to, size); done < size; done *= 2)
    std::memcpy(to + done, to, std::min(done, size - done));
}

std::size_t find_first(std::string_view whole, std::string_view part, std::size_t from) noexcept {
  if (part.size() == 1) return whole.find(part[0], from);
  if (part.empty() || from > whole.size()) return whole.find(part, from);
  const std::size_t found = mortise::detail::os::find_bytes(whole.substr(from), part);
  return found != whole.npos ? from + found : found;
}

std::size_t find_last(std::string_view whole, std::string_view part) {
  constexpr std::size_t long_part = 32;
  if (part.size() == 1) return whole.rfind(part[0]);
  if (part.size() < long_part || part.size() > whole.size()) return whole.rfind(part);
  // Searches reversed copies of the end of `whole`, doubling their size each time, so that a match
  // near the end is found quickly.
  const std::string wanted{part.rbegin(), part.rend()};
  for (std::size_t size = 2 * part.size();; size *= 2) {
    const std::string_view end = whole.substr(whole.size() - std::min(size, whole.size()));
    const std::size_t at = find_first(std::string{end.rbegin(), end.rend()}, wanted);
    if (at != whole.npos) return whole.size() - at - part.size();
    if (size >= whole.size()) return whole.npos;
  }
}

bool has_surrogate(const value& text) noexcept {
  std::atomic<bool>& has_none = string_of(text).has_no_surrogate;
  if (has_none.load(std::memory_order_relaxed)) return false;
  if (mortise::detail::contains_surrogate(bytes_of(text))) return true;
  has_none.store(true, std::memory_order_relaxed);
  return false;
}

bool is_printable(char32_t character) noexcept {
  return (std::ranges::upper_bound(printable_changes, character) - printable_changes) % 2 != 0;
}

// The first byte always counts as the start of a character, so that invalid UTF-8 from C++ is still
// safe to index.
std::size_t length_of_string(const value& string) noexcept {
  const std::string_view contents = bytes_of(string);
  if (is_bytes(string) || contents.empty()) return contents.size();
  std::atomic<std::size_t>& known = string_of(string).character_count;
  if (known.load(std::memory_order_relaxed) == 0)
    known.store(1 + count_characters(contents.substr(1)), std::memory_order_relaxed);
  return known.load(std::memory_order_relaxed);
}

std::size_t advance(const value& string, std::size_t from, std::size_t count) noexcept {
  const std::string_view contents = bytes_of(string);
  if (length_of_string(string) == contents.size())
    return from + std::min(count, contents.size() - from);
  for (; count != 0 && from < contents.size(); --count) {
    do ++from;
    while (from < contents.size() && is_continuation(contents[from]));
  }
  return from;
}

std::size_t offset_of(const value& string, std::size_t index) noexcept {
  if (length_of_string(string) == bytes_of(string).size())
    return std::min(index, bytes_of(string).size());
  const offset_table* const offsets = offsets_of(string);
  if (offsets == nullptr) return advance(string, 0, index);
  const std::size_t entry = std::min(index / offset_spacing, offsets->size() - 1);
  const std::size_t start = (*offsets)[entry];
  const bool is_ascii =
      entry + 1 < offsets->size() && (*offsets)[entry + 1] - start == offset_spacing;
  return is_ascii ? start + index % offset_spacing
                  : advance(string, start, index - entry * offset_spacing);
}

std::size_t index_at(const value& string, std::size_t offset) noexcept {
  const std::string_view contents = bytes_of(string);
  if (length_of_string(string) == contents.size() || offset == 0) return offset;
  const offset_table* const offsets = offsets_of(string);
  const auto entry = static_cast<std::size_t>(
      offsets != nullptr ? std::ranges::lower_bound(*offsets, offset) - offsets->begin() - 1 : 0);
  const std::size_t start = offsets != nullptr ? (*offsets)[entry] : 0;
  return entry * offset_spacing + 1 +
         count_characters(contents.substr(start + 1, offset - start - 1));
}

result<value> item_of_string(const value& string, std::size_t start, std::size_t end) {
  if (is_bytes(string)) return static_cast<unsigned char>(bytes_of(string)[start]);
  return make_string(tag::text, bytes_of(string).substr(start, end - start));
}

}  // namespace MORTISE_NAMESPACE::eval
