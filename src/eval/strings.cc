#include "src/eval/strings.h"

#include <algorithm>

#include <mortise/value/loans.h>

#include "src/base/utf8.h"
#include "src/eval/printable.h"
#include "src/eval/raising.h"

namespace mortise::eval {
namespace {

using mortise::detail::string_object;

using mortise::detail::is_continuation;

template <class Fill>
result<value> filled(std::uintptr_t kind, std::size_t size, Fill fill) {
  string_object* const made = string_object::allocate(size);
  if (made == nullptr) return out_of_memory();
  fill(reinterpret_cast<char*>(made->address));
  made->finish();
  return value_access::adopt({kind, reinterpret_cast<std::uintptr_t>(static_cast<object*>(made))});
}

struct place {
  std::size_t index;
  std::size_t offset;
};

// From where the last search ended, if that is nearer, so that a loop over the text stays linear.
place seek(const value& text, std::size_t place::* by, std::size_t wanted) {
  const std::string_view contents = bytes_of(text);
  const std::uint64_t last = string_of(text).last_place.load(std::memory_order_relaxed);
  place now{last >> 32, last & UINT32_MAX};
  if (wanted < now.*by / 2) now = {};
  for (; now.*by > wanted; --now.index) {
    do --now.offset;
    while (now.offset != 0 && is_continuation(contents[now.offset]));
  }
  while (now.*by < wanted && now.offset < contents.size())
    now = {now.index + 1, advance(text, now.offset, 1)};
  if (now.offset <= UINT32_MAX)
    string_of(text).last_place.store(now.index << 32 | now.offset, std::memory_order_relaxed);
  return now;
}

}  // namespace

result<value> make_string(std::uintptr_t kind, std::string_view contents, std::size_t repeats) {
  std::size_t size = 0;
  if (__builtin_mul_overflow(contents.size(), repeats, &size)) return out_of_memory();
  return filled(kind, size, [&](char* to) {
    for (std::size_t at = 0; at < size; at += contents.size())
      contents.copy(to + at, contents.size());
  });
}

result<value> join_strings(std::uintptr_t kind, std::span<const value> parts) {
  std::size_t size = 0;
  for (const value& part : parts) size += bytes_of(part).size();
  return filled(kind, size, [&](char* to) {
    for (const value& part : parts) to += bytes_of(part).copy(to, bytes_of(part).size());
  });
}

bool append_in_place(value& string, const value& more) noexcept {
  if (!is_string(string) || words_of(string).tag != words_of(more).tag || &string == &more ||
      string.heap_object()->count.load(std::memory_order_acquire) != 1 ||
      mortise::detail::is_borrowed(*string.heap_object()))
    return false;
  const std::size_t size = bytes_of(string).size();
  string_object* const grown = string_object::enlarge(
      static_cast<string_object&>(*string.heap_object()), size + bytes_of(more).size());
  if (grown == nullptr) return false;
  bytes_of(more).copy(reinterpret_cast<char*>(grown->address) + size, bytes_of(more).size());
  grown->finish(size);
  value_access::words_to_change(string).payload =
      reinterpret_cast<std::uintptr_t>(static_cast<object*>(grown));
  return true;
}

// The first byte always starts a character, so that text from C++ that is not UTF-8 stays safe.
bool is_printable(char32_t character) noexcept {
  return (std::ranges::upper_bound(printable_changes, character) - printable_changes) % 2 != 0;
}

std::size_t length_of_string(const value& string) noexcept {
  const std::string_view contents = bytes_of(string);
  if (is_bytes(string) || contents.empty()) return contents.size();
  std::atomic<std::size_t>& known = string_of(string).character_count;
  if (known.load(std::memory_order_relaxed) == 0) {
    const auto inner =
        static_cast<std::size_t>(std::ranges::count_if(contents.substr(1), &is_continuation));
    known.store(contents.size() - inner, std::memory_order_relaxed);
  }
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
  return seek(string, &place::index, index).offset;
}

std::size_t index_at(const value& string, std::size_t offset) noexcept {
  return length_of_string(string) == bytes_of(string).size()
             ? offset
             : seek(string, &place::offset, offset).index;
}

result<value> item_of_string(const value& string, std::size_t start, std::size_t end) {
  if (is_bytes(string)) return static_cast<unsigned char>(bytes_of(string)[start]);
  return make_string(tag::text, bytes_of(string).substr(start, end - start));
}

}  // namespace mortise::eval
