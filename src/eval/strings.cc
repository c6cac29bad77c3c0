#include "src/eval/strings.h"

#include <algorithm>

#include "src/eval/raising.h"

namespace mortise::eval {
namespace {

using mortise::detail::string_object;

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

template <class Fill>
result<value> filled(std::uintptr_t kind, std::size_t size, Fill fill) {
  string_object* const made = string_object::allocate(size);
  if (made == nullptr) return out_of_memory();
  fill(reinterpret_cast<char*>(made->address));
  return value_access::adopt({kind, reinterpret_cast<std::uintptr_t>(static_cast<object*>(made))});
}

}  // namespace

result<value> make_string(std::uintptr_t kind, std::string_view contents, std::size_t repeats) {
  std::size_t size = 0;
  if (__builtin_mul_overflow(contents.size(), repeats, &size)) return out_of_memory();
  return filled(kind, size, [&](char* to) {
    for (std::size_t at = 0; at < size; at += contents.size()) std::ranges::copy(contents, to + at);
  });
}

result<value> join_strings(std::uintptr_t kind, std::span<const value> parts) {
  std::size_t size = 0;
  for (const value& part : parts) size += bytes_of(part).size();
  return filled(kind, size, [&](char* to) {
    for (const value& part : parts) to = std::ranges::copy(bytes_of(part), to).out;
  });
}

// The first byte always starts a character, so that text from C++ that is not UTF-8 stays safe.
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

result<value> item_of_string(const value& string, std::size_t start, std::size_t end) {
  if (is_bytes(string)) return static_cast<unsigned char>(bytes_of(string)[start]);
  return make_string(tag::text, bytes_of(string).substr(start, end - start));
}

}  // namespace mortise::eval
