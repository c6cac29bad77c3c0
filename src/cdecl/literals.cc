#include "src/cdecl/literals.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <iterator>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/utf8.h>
#include <mortise/types/bits.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

std::string lowered(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) letter = static_cast<char>(letter | 0x20);
  return lower;
}

result<number_literal> read_real(const std::string& text, target machine) {
  std::size_t length = 0;
  auto number = parse_real<long double>(text, length);
  const std::string end = text.substr(length);
  const std::string suffix = lowered(end);
  // Read again at the right precision, since rounding twice can be off by one bit.
  scalar type = scalar::long_double;
  if (suffix == "f" || suffix == "f32") {
    type = scalar::float32;
    number = parse_real<float>(text, length);
  } else if (suffix.empty() || suffix == "f64" || suffix == "f32x" ||
             (suffix == "l" && facts_of(machine).long_double_size == 8)) {
    type = suffix == "l" ? scalar::long_double : scalar::float64;
    number = parse_real<double>(text, length);
  } else if (suffix != "l" && suffix != "f64x") {
    const bool is_known = suffix.find_first_not_of("difjlq1268x") == std::string::npos;
    return fail(is_known ? errc::unsupported : errc::syntax_error, "a number with the suffix '",
                end, is_known ? "' is not supported" : "' is not valid");
  }
  if (std::isinf(number)) return fail(errc::out_of_range, "this number overflows its type");
  return number_literal{type, true, 0, number};
}

// The first type, from the suffix's own up, that holds the number.
scalar integer_type(std::uint64_t number, std::size_t longs, bool is_unsigned, bool is_decimal,
                    target machine) {
  constexpr scalar ranks[][2] = {{scalar::signed_int, scalar::unsigned_int},
                                 {scalar::signed_long, scalar::unsigned_long},
                                 {scalar::signed_long_long, scalar::unsigned_long_long}};
  for (std::size_t rank = longs; rank < 3; ++rank) {
    const std::size_t width = 8 * scalar_type(ranks[rank][0], machine).size();
    if (!is_unsigned && wide_integer::of(number).fits(width, true)) return ranks[rank][0];
    if ((is_unsigned || !is_decimal) && wide_integer::of(number).fits(width, false))
      return ranks[rank][1];
  }
  return facts_of(machine).long_size == 8 ? scalar::signed_int128 : scalar::unsigned_long_long;
}

// Takes one escape, from after its backslash.
const char* append_escape(std::string_view& rest, string_literal& joined) {
  constexpr std::string_view letters = "abefnrtvE";
  const char kind = rest[0];
  const bool is_octal = kind >= '0' && kind <= '7';
  const bool is_universal = kind == 'u' || kind == 'U';
  if (!is_octal) rest.remove_prefix(1);
  std::uint32_t number = static_cast<unsigned char>(kind);
  if (is_octal || is_universal || kind == 'x') {
    const std::string_view digits = rest.substr(0, is_octal      ? 3
                                                   : kind == 'u' ? 4
                                                   : kind == 'U' ? 8
                                                                 : rest.size());
    const auto [end, failure] =
        std::from_chars(digits.begin(), digits.end(), number, is_octal ? 8 : 16);
    if (failure != std::errc{} || (is_universal && end - digits.begin() != (kind == 'u' ? 4 : 8)))
      return "this escape is not valid";
    rest.remove_prefix(static_cast<std::size_t>(end - digits.begin()));
  } else if (const std::size_t at = letters.find(kind); at != std::string_view::npos) {
    number = static_cast<unsigned char>("\a\b\x1b\f\n\r\t\v\x1b"[at]);
  } else if (kind == '\r' || kind == '\n') {
    if (kind == '\r' && rest.starts_with('\n')) rest.remove_prefix(1);
    return nullptr;
  }
  const bool is_byte =
      !is_universal && (joined.unit == scalar::plain_char || joined.unit == scalar::char8);
  if (number > (is_byte ? 0xff : 0x10ffff)) return "this escape is out of range";
  if (is_byte) {
    joined.bytes += static_cast<char>(number);
  } else {
    append_utf8(joined.bytes, number);
  }
  joined.characters += static_cast<char32_t>(number);
  return nullptr;
}

}  // namespace

result<number_literal> read_number(std::string_view text, target machine) {
  if (int number = 0; text[0] != '0' || text.size() == 1) {  // the usual case, quickly
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
    if (failure == std::errc{} && end == text.end())
      return number_literal{scalar::signed_int, false, static_cast<std::uint64_t>(number)};
  }
  std::string without_separators;
  if (text.find('\'') != std::string_view::npos) {
    std::ranges::remove_copy(text, std::back_inserter(without_separators), '\'');
    text = without_separators;
  }
  const char prefix = text.size() > 1 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  const int base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : text[0] == '0' ? 8 : 10;
  if (text.find_first_of(base == 16 ? ".pP" : ".eE") != std::string_view::npos)
    return read_real(std::string{text}, machine);

  std::uint64_t number = 0;
  const auto [end, failure] =
      std::from_chars(text.begin() + (base == 16 || base == 2 ? 2 : 0), text.end(), number, base);
  if (failure == std::errc::result_out_of_range)
    return fail(errc::out_of_range, "this number needs more than 64 bits");
  std::string suffix = lowered({end, text.end()});
  const bool is_unsigned = suffix.starts_with('u') || suffix.ends_with('u');
  if (is_unsigned) suffix.erase(suffix.starts_with('u') ? 0 : suffix.size() - 1, 1);
  if (suffix == "i64") suffix = "ll";
  if (failure != std::errc{} || !std::string_view{"ll"}.starts_with(suffix)) {
    return fail(errc::syntax_error, "'", text, "' is not a valid number");
  }
  return number_literal{integer_type(number, suffix.size(), is_unsigned, base == 10, machine),
                        false, number};
}

const char* append_literal(std::string_view quoted, string_literal& joined) {
  const std::size_t quote = quoted.find_first_of("\"'");
  const std::string_view prefix = quoted.substr(0, quote);
  if (!prefix.empty()) {
    joined.unit = prefix == "L"   ? scalar::wchar
                  : prefix == "u" ? scalar::char16
                  : prefix == "U" ? scalar::char32
                                  : scalar::char8;
  }
  for (std::string_view rest = quoted.substr(quote + 1, quoted.size() - quote - 2);
       !rest.empty();) {
    const auto byte = static_cast<unsigned char>(rest[0]);
    rest.remove_prefix(1);
    if (byte == '\\') {
      if (const char* const complaint = append_escape(rest, joined)) return complaint;
      continue;
    }
    joined.bytes += static_cast<char>(byte);
    if ((byte & 0xc0) == 0x80 && !joined.characters.empty()) {
      joined.characters.back() = joined.characters.back() << 6 | (byte & 0x3fU);
    } else {
      joined.characters += static_cast<char32_t>(byte & 0xffU >> std::countl_one(byte));
    }
  }
  return nullptr;
}

}  // namespace MORTISE_NAMESPACE::detail
