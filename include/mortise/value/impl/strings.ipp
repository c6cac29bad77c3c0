// String objects, conversions between UTF-8 and wide text, and reading C strings.
#pragma once

#include <mortise/value/impl/strings.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <new>
#include <span>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/memory.h>
#include <mortise/base/impl/utf8.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/large_blocks.h>
#include <mortise/value/string_object.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr object_operations string_operations{
    "string",
    [](object& dead) noexcept {
      auto& string = static_cast<string_object&>(dead);
      count_large_block(string.size, 0);
      delete string.character_offsets.load(std::memory_order_relaxed);
      std::free(&string);
    },
    nullptr,
    [](const object& self, std::string& out) {
      print_quoted(static_cast<const string_object&>(self).view(), true, out);
    },
    nullptr,
    nullptr,
    &all_loan_lists};

// The units may be unaligned.
MORTISE_ALWAYS_INLINE inline char32_t unit_at(const void* start, std::size_t size) {
  return static_cast<char32_t>(read_word(static_cast<const unsigned char*>(start), size));
}

result<std::string> copy_of(std::string_view text) {
  return unless_out_of_memory([=] { return result<std::string>{std::string{text}}; },
                              &no_room_for_text);
}

}  // namespace

string_object::string_object() noexcept : region{string_operations} {}

string_object* string_object::allocate(std::size_t size) noexcept {
  return place_in(size < PTRDIFF_MAX / 2 ? std::malloc(sizeof(string_object) + size + 1) : nullptr,
                  size);
}

string_object* string_object::enlarge(string_object& sole, std::size_t size) noexcept {
  const std::size_t old_size = sole.size;
  const bool had_no_nul = sole.has_no_nul;
  std::vector<std::size_t>* const offsets = sole.character_offsets.load(std::memory_order_relaxed);
  string_object* const grown =
      place_in(std::realloc(static_cast<void*>(&sole), sizeof(string_object) + size + 1), size);
  if (grown == nullptr) return nullptr;
  count_large_block(old_size, 0);
  grown->has_no_nul = had_no_nul;
  grown->character_offsets.store(offsets, std::memory_order_relaxed);
  return grown;
}

string_object* string_object::place_in(void* memory, std::size_t size) noexcept {
  if (memory == nullptr) return nullptr;
  auto* const made = ::new (memory) string_object;
  made->address = reinterpret_cast<unsigned char*>(made + 1);
  made->address[size] = '\0';
  made->size = size + 1;
  count_large_block(0, made->size);
  made->is_read_only = true;
  return made;
}

result<ref<region>> copy_string(std::string_view characters) {
  string_object* const made = string_object::allocate(characters.size());
  if (made == nullptr) return no_room_for_text();
  characters.copy(reinterpret_cast<char*>(made->address), characters.size());
  made->has_no_nul = characters.find('\0') == std::string_view::npos;
  return ref<region>::adopt(made);
}

result<std::string> widen(std::string_view text, const ctype& unit) {
  const std::size_t size = unit.size();
  std::string wide;
  if (!make_room(wide, text.size() * size)) return no_room_for_text();
  wide.resize(text.size() * size);  // No character has more units than bytes.
  char* end = wide.data();
  const auto append = [&](char32_t next) {
    write_word(std::exchange(end, end + size), size, next);
  };
  for (std::size_t at = 0; at < text.size();) {
    const auto [character, length, fault] = read_utf8(text.substr(at), false);
    if (fault != nullptr)
      return fail(errc::invalid_argument, "the text is not valid UTF-8 at position ", at);
    const bool needs_pair = size == 2 && character > 0xffff;
    if (needs_pair) append(0xd800 + ((character - 0x10000) >> 10));
    append(needs_pair ? 0xdc00 + (character & 0x3ff) : character);
    at += length;
  }
  wide.resize(static_cast<std::size_t>(end - wide.data()));
  return wide;
}

result<std::string> narrow(std::string_view wide, std::size_t size, bool takes_surrogates) {
  const std::size_t count = wide.size() / size;
  std::string text;
  if (!make_room(text, count * 4)) return no_room_for_text();
  text.resize(count * 4);
  char* end = text.data();
  for (std::size_t at = 0; at < count; ++at) {
    char32_t character = unit_at(&wide[at * size], size);
    if (size == 2 && character >> 10 == 0xd800 >> 10 && at + 1 < count) {
      if (const char32_t low = unit_at(&wide[(at + 1) * size], size); low >> 10 == 0xdc00 >> 10) {
        character = 0x10000 + ((character & 0x3ff) << 10 | (low & 0x3ff));
        ++at;
      }
    }
    if (rarely(character >= 0xd800) &&
        (character > 0x10ffff || (is_surrogate(character) && !takes_surrogates))) {
      return fail(takes_surrogates ? errc::invalid_text : errc::invalid_argument,
                  "the text is not valid UTF-", 8 * size, " at position ", at);
    }
    end = write_utf8(end, character);
  }
  text.resize(static_cast<std::size_t>(end - text.data()));
  return text;
}

std::size_t count_to_nul(const unsigned char* start, std::size_t unit_size, std::size_t max_units) {
  if (unit_size == 1)
    return strnlen(reinterpret_cast<const char*>(start),
                   std::min<std::size_t>(max_units, PTRDIFF_MAX));
  std::size_t count = 0;
  while (count < max_units && read_word(start + count * unit_size, unit_size) != 0) ++count;
  return count;
}

result<void> check_no_nul(std::string_view characters) {
  const std::size_t nul = characters.find('\0');
  if (nul == std::string_view::npos) return {};
  return fail(errc::invalid_argument, "a C string cannot hold a NUL, and this has one at byte ",
              nul);
}

result<c_string> c_string_in(const datum& inspected) {
  const bool is_array =
      inspected.kind == value_kind::data && inspected.data->type->kind() == type_kind::array;
  const ctype* const unit = is_array ? &inspected.data->type->element()
                            : inspected.kind == value_kind::pointer
                                ? &inspected.pointer.type->element()
                                : nullptr;
  if (unit == nullptr || (!is_byte(*unit) && !is_wide_character(*unit))) {
    return fail(errc::type_mismatch,
                "expected text, bytes, or a pointer to or array of characters, got ",
                describe(inspected));
  }
  const auto* const start =
      is_array ? inspected.data->address : static_cast<unsigned char*>(inspected.pointer.address);
  if (start == nullptr) return fail(errc::invalid_argument, "a null pointer holds no string");
  const region* const owner = is_array ? inspected.data : inspected.pointer.owner;
  MORTISE_TRY(check_not_gone(owner));
  const std::size_t readable =
      (is_array ? !is_unbounded_array(*inspected.data) : owner != nullptr && owner->has_bounds)
          ? static_cast<std::size_t>(owner->address + owner->size - start)
          : std::numeric_limits<std::ptrdiff_t>::max();
  const std::size_t count = count_to_nul(start, unit->size(), readable / unit->size());
  // An array may be full, with no NUL. A string behind a pointer must end within its bounds.
  if (count == readable / unit->size() && !is_array) {
    return fail(errc::out_of_range, "the string has no NUL in the ", counted(readable, "byte"),
                " that its pointer may read");
  }
  return c_string{{reinterpret_cast<const char*>(start), count * unit->size()}, unit};
}

result<std::string> to_std_string(const datum& from) {
  const datum inspected = unwrapped(from);
  if (inspected.kind == value_kind::text || inspected.kind == value_kind::bytes)
    return copy_of(inspected.string.view());
  MORTISE_TRY_LET(found, c_string_in(inspected));
  return is_byte(*found.unit) ? copy_of(found.bytes)
                              : narrow(found.bytes, found.unit->size(), false);
}

}  // namespace MORTISE_NAMESPACE::detail
