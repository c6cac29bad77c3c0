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

void append_unit(std::string& wide, char32_t unit, std::size_t size) {
  wide.append(reinterpret_cast<const char*>(&unit), size);
}

// Removes the first code unit from `wide`, and returns it.
char32_t take_unit(std::string_view& wide, std::size_t size) {
  char32_t unit = 0;
  wide.remove_prefix(wide.copy(reinterpret_cast<char*>(&unit), size));
  return unit;
}

// From UTF-16 or UTF-32 to UTF-8.
result<std::string> narrow(std::string_view wide, const ctype& unit) {
  const std::size_t size = unit.size();
  std::string text;
  if (!make_room(text, wide.size() / size * 4)) return no_room_for_text();
  for (std::string_view rest = wide; !rest.empty();) {
    const std::size_t position = (wide.size() - rest.size()) / size;
    char32_t character = take_unit(rest, size);
    if (size == 2 && character >> 10 == 0xd800 >> 10) {
      const char32_t low = take_unit(rest, size);
      if (low >> 10 == 0xdc00 >> 10)
        character = 0x10000 + ((character & 0x3ff) << 10 | (low & 0x3ff));
    }
    if (is_surrogate(character) || character > 0x10ffff)
      return fail(errc::invalid_argument, "the text is not valid UTF-", 8 * size, " at position ",
                  position);
    append_utf8(text, character);
  }
  return text;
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
  for (std::size_t at = 0; at < text.size();) {
    const auto [character, length, fault] = read_utf8(text.substr(at), false);
    if (fault != nullptr)
      return fail(errc::invalid_argument, "the text is not valid UTF-8 at position ", at);
    const bool needs_pair = size == 2 && character > 0xffff;
    if (needs_pair) append_unit(wide, 0xd800 + ((character - 0x10000) >> 10), size);
    append_unit(wide, needs_pair ? 0xdc00 + (character & 0x3ff) : character, size);
    at += length;
  }
  return wide;
}

std::size_t count_to_nul(const unsigned char* start, std::size_t unit_size, std::size_t max_units) {
  if (unit_size == 1)
    return strnlen(reinterpret_cast<const char*>(start),
                   std::min<std::size_t>(max_units, PTRDIFF_MAX));
  const auto is_zero = [](unsigned char byte) { return byte == 0; };
  std::size_t count = 0;
  while (count < max_units &&
         !std::ranges::all_of(std::span{start + count * unit_size, unit_size}, is_zero))
    ++count;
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
  return is_byte(*found.unit) ? copy_of(found.bytes) : narrow(found.bytes, *found.unit);
}

}  // namespace MORTISE_NAMESPACE::detail
