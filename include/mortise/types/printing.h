// Writes C data as readable text: `{x = 1, name = "ab"}`. Used by to_string(item) and by cdata.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <mortise/types/bits.h>
#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE::detail {

// Past these limits, the rest is printed as "...".
inline constexpr std::size_t most_printed_elements = 64;
inline constexpr std::size_t most_printed_characters = 1024;
inline constexpr std::size_t longest_printed_output = 1 << 16;

inline void print_integer(wide_integer number, std::string& out) {
  if (number.is_negative) out += '-';
  const std::size_t first = out.size();
  uint128 rest = number.magnitude();
  do {
    out.insert(first, 1, static_cast<char>('0' + static_cast<int>(rest % 10)));
    rest /= 10;
  } while (rest != 0);
}

// Prints the fewest digits that parse back to the same number. A long double that equals a double
// is printed as that double.
template <class Real>
void print_real(Real number, std::string& out) {
  if constexpr (sizeof number > sizeof(double)) {
    if (static_cast<double>(number) == number) return print_real(static_cast<double>(number), out);
  }
  char digits[64];
  const std::string_view text{digits, std::to_chars(digits, digits + sizeof digits, number).ptr};
  out += text;
  if (text.find_first_not_of("-0123456789") == std::string_view::npos) out += ".0";
}

template <class Real>
void print_complex(Real real, Real imaginary, std::string& out) {
  print_real(real, out);
  if (!__builtin_signbit(imaginary)) out += '+';
  print_real(imaginary, out);
  out += 'i';
}

inline void print_address(std::uint64_t address, std::string& out) {
  if (address == 0) return (void)(out += "null");
  char digits[16];
  out.append("0x").append(digits, std::to_chars(digits, digits + sizeof digits, address, 16).ptr);
}

// Appends `characters` in double quotes, with C's escapes for bytes that are not printable ASCII.
// With `is_text`, bytes above 0x7f are taken as UTF-8 and are not escaped.
MORTISE_COLD inline void print_quoted(std::string_view characters, bool is_text, std::string& out) {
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

inline void print_characters(std::string_view characters, std::string& out) {
  print_quoted(characters.substr(0, most_printed_characters), false, out);
  if (characters.size() > most_printed_characters) out += "...";
}

// The first of an enum's names that has the value. Empty if there is none.
constexpr std::string_view name_of_value(const ctype& type, int128 value) noexcept {
  for (const enumerator& each : type.enumerators()) {
    if (each.value == value) return each.name;
  }
  return {};
}

template <class PrintPart>
void print_braced(std::size_t count, std::size_t limit, std::string& out, PrintPart print_part) {
  out += '{';
  for (std::size_t index = 0; index < count; ++index) {
    if (index != 0) out += ", ";
    if (index == limit || out.size() > longest_printed_output) {
      out += "...";
      break;
    }
    print_part(index);
  }
  out += '}';
}

// `Place` refers to the data to print. It has type(), bytes(), length(), member(field),
// element(index), and print_scalar(out) for anything but a struct, union or array.
template <class Place>
MORTISE_COLD void print_contents(const Place& place, std::string& out) {
  const ctype& type = place.type();
  const std::string_view bytes = place.bytes();
  if (type.is_record() && type.fields().empty() && bytes.size() > 1) {
    out.append("{").append(std::to_string(bytes.size())).append(" bytes}");
  } else if (type.is_record()) {
    const std::span<const field_info> fields = type.fields();
    print_braced(fields.size(), fields.size(), out, [&](std::size_t index) {
      out.append(fields[index].name).append(" = ");
      print_contents(place.member(fields[index]), out);
    });
  } else if (type.kind() == type_kind::array && type.element().scalar() == scalar::plain_char) {
    print_characters(bytes.substr(0, bytes.find_last_not_of('\0') + 1), out);
  } else if (type.has_elements()) {
    print_braced(place.length(), most_printed_elements, out,
                 [&](std::size_t index) { print_contents(place.element(index), out); });
  } else {
    place.print_scalar(out);
  }
}

}  // namespace MORTISE_NAMESPACE::detail
