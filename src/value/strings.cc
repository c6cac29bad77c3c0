#include "src/value/strings.h"

#include <iconv.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <new>

#include <mortise/value/convert.h>
#include <mortise/value/string_object.h>

#include "src/base/failure.h"

namespace mortise::detail {
namespace {

constexpr object_operations string_operations{
    "string", [](object& dead) noexcept { std::free(static_cast<string_object*>(&dead)); }, nullptr,
    [](const object& self, std::string& out) {
      print_quoted(static_cast<const string_object&>(self).view(), true, out);
    }};

template <class To, class From>
result<std::basic_string<To>> recode(const char* to_encoding, const char* from_encoding,
                                     std::basic_string_view<From> text) {
  iconv_t converter = iconv_open(to_encoding, from_encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return fail(errc::unsupported, "iconv cannot convert ", from_encoding, " to ", to_encoding);
  }
  std::basic_string<To> recoded(text.size() * 4 / sizeof(To), To{});
  auto* input = reinterpret_cast<char*>(const_cast<From*>(text.data()));
  auto* output = reinterpret_cast<char*>(recoded.data());
  std::size_t input_left = text.size() * sizeof(From);
  std::size_t output_left = recoded.size() * sizeof(To);
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  if (input_left != 0) {
    return fail(errc::invalid_argument, "the text is not valid ", from_encoding, " at position ",
                text.size() - input_left / sizeof(From));
  }
  recoded.resize(recoded.size() - output_left / sizeof(To));
  return recoded;
}

// Reads up to a NUL. An array may be full instead; what a pointer points to may not.
template <class Unit>
result<std::basic_string<Unit>> read_units(const void* start, std::size_t bytes, bool may_be_full) {
  std::basic_string<Unit> text;
  for (std::size_t at = 0; at + sizeof(Unit) <= bytes; at += sizeof(Unit)) {
    Unit unit{};
    std::memcpy(&unit, static_cast<const char*>(start) + at, sizeof unit);
    if (unit == 0) return text;
    text += unit;
  }
  if (may_be_full) return text;
  return fail(errc::out_of_range, "the string has no NUL in the ", counted(bytes, "byte"),
              " that its pointer may read");
}

}  // namespace

string_object::string_object() noexcept : region{string_operations} {}

string_object* string_object::allocate(std::size_t size) noexcept {
  return place_in(size < PTRDIFF_MAX / 2 ? std::malloc(sizeof(string_object) + size + 1) : nullptr,
                  size);
}

string_object* string_object::enlarge(string_object& sole, std::size_t size) noexcept {
  return place_in(std::realloc(static_cast<void*>(&sole), sizeof(string_object) + size + 1), size);
}

string_object* string_object::place_in(void* memory, std::size_t size) noexcept {
  if (memory == nullptr) return nullptr;
  auto* const made = ::new (memory) string_object;
  made->address = reinterpret_cast<unsigned char*>(made + 1);
  made->address[size] = '\0';
  made->size = size + 1;
  made->is_read_only = true;
  return made;
}

ref<region> copy_string(std::string_view characters) {
  string_object* const made = string_object::allocate(characters.size());
  if (made == nullptr)
    raise(fail(errc::out_of_memory, "there is no memory for a copy of the text"));
  characters.copy(reinterpret_cast<char*>(made->address), characters.size());
  return ref<region>::adopt(made);
}

result<std::wstring> widen(std::string_view text) {
  return recode<wchar_t>("WCHAR_T", "UTF-8", text);
}

result<void> check_no_nul(std::string_view characters) {
  const std::size_t nul = characters.find('\0');
  if (nul == std::string_view::npos) return {};
  return fail(errc::invalid_argument, "a C string cannot hold a NUL, and this has one at byte ",
              nul);
}

result<std::string> to_std_string(const datum& from) {
  const datum shown = unwrapped(from);
  if (shown.kind == value_kind::text || shown.kind == value_kind::bytes) {
    return std::string{shown.string.view()};
  }
  const bool is_array =
      shown.kind == value_kind::data && shown.data->type->kind() == type_kind::array;
  const ctype* const unit = is_array                            ? &shown.data->type->element()
                            : shown.kind == value_kind::pointer ? &shown.pointer.type->element()
                                                                : nullptr;
  if (unit == nullptr || (!is_byte(*unit) && unit->scalar() != scalar::wchar)) {
    return fail(errc::type_mismatch,
                "expected text, bytes, or a pointer to or array of characters, got ",
                describe(shown));
  }
  const auto* const start =
      is_array ? shown.data->address : static_cast<unsigned char*>(shown.pointer.address);
  if (start == nullptr) return fail(errc::invalid_argument, "a null pointer holds no string");
  const region* const owner = is_array ? shown.data : shown.pointer.owner;
  const std::size_t readable = owner != nullptr && owner->has_bounds
                                   ? static_cast<std::size_t>(owner->address + owner->size - start)
                                   : std::numeric_limits<std::ptrdiff_t>::max();
  if (is_byte(*unit)) return read_units<char>(start, readable, is_array);
  MORTISE_TRY_LET(wide, read_units<wchar_t>(start, readable, is_array));
  return recode<char>("UTF-8", "WCHAR_T", std::wstring_view{wide});
}

void print_quoted(std::string_view characters, bool is_text, std::string& out) {
  constexpr std::string_view escaped = "\"\\\n\r\t";
  out += '"';
  for (const char letter : characters) {
    const auto byte = static_cast<unsigned char>(letter);
    if (const std::size_t at = escaped.find(letter); at != std::string_view::npos) {
      out.append(1, '\\').append(1, "\"\\nrt"[at]);
    } else if (byte < 0x20 || byte == 0x7f || (byte > 0x7f && !is_text)) {
      out.append("\\x")
          .append(1, "0123456789abcdef"[byte >> 4])
          .append(1, "0123456789abcdef"[byte & 15]);
    } else {
      out += letter;
    }
  }
  out += '"';
}

}  // namespace mortise::detail
