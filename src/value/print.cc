// Values as people read them.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <mortise/value/convert.h>

#include "src/base/failure.h"
#include "src/value/strings.h"

namespace mortise::detail {
namespace {

constexpr std::size_t longest_described_string = 40;

template <class... Arguments>
std::string to_text(Arguments... number_and_base) {
  std::array<char, 64> buffer{};
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), number_and_base...).ptr};
}

void print_integer(wide_integer number, std::string& out) {
  if (number.is_negative) out += '-';
  const auto first = static_cast<std::ptrdiff_t>(out.size());
  uint128 rest = number.magnitude();
  do {
    out += static_cast<char>('0' + static_cast<int>(rest % 10));
    rest /= 10;
  } while (rest != 0);
  std::reverse(out.begin() + first, out.end());
}

// The shortest digits that read back as the same number.
void print_real(long double number, std::string& out) {
  const auto narrowed = static_cast<double>(number);
  const std::string text = narrowed == number ? to_text(narrowed) : to_text(number);
  out += text;
  if (text.find_first_not_of("-0123456789") == std::string::npos) out += ".0";
}

}  // namespace

[[gnu::cold]] void print(const datum& shown, std::string& out) {
  switch (shown.kind) {
    case value_kind::null: out += "null"; return;
    case value_kind::boolean: out += shown.integer != 0 ? "true" : "false"; return;
    case value_kind::integer: return print_integer(shown.exact_integer(), out);
    case value_kind::real: return print_real(shown.exact_real(), out);
    case value_kind::complex:
      print_real(shown.complex.real, out);
      if (!std::signbit(shown.complex.imaginary)) out += '+';
      print_real(shown.complex.imaginary, out);
      out += 'i';
      return;
    case value_kind::text: return print_quoted(shown.string.view(), true, out);
    case value_kind::bytes: out += 'b'; return print_quoted(shown.string.view(), false, out);
    case value_kind::pointer: {
      const auto address = reinterpret_cast<std::uintptr_t>(shown.pointer.address);
      out += concat('(', shown.pointer.type->name(), ')',
                    address == 0 ? "null" : concat("0x", to_text(address, 16)));
      return;
    }
    case value_kind::data: return shown.data->operations->print(*shown.data, out);
    case value_kind::list: out += "<list>"; return;
    case value_kind::named: out += "<named list>"; return;
    case value_kind::other: out += concat('<', shown.type_name, '>'); return;
  }
}

[[gnu::cold]] std::string describe(const datum& shown) {
  std::string text;
  switch (shown.kind) {
    case value_kind::null: break;
    case value_kind::boolean: text = "the boolean "; break;
    case value_kind::integer: text = "the integer "; break;
    case value_kind::real: text = "the real number "; break;
    case value_kind::complex: text = "the complex number "; break;
    case value_kind::text:
    case value_kind::bytes: {
      const bool is_text = shown.kind == value_kind::text;
      if (shown.string.size > longest_described_string) {
        return concat(shown.string.size, is_text ? " bytes of text" : " bytes");
      }
      text = is_text ? "the text " : "the bytes ";
      break;
    }
    case value_kind::pointer: return concat("a pointer of type ", shown.pointer.type->name());
    case value_kind::data: return concat("a cdata of type ", shown.data->type->name());
    case value_kind::list: return "a list";
    case value_kind::named: return "a named list";
    case value_kind::other: return concat("a ", shown.type_name);
  }
  print(shown, text);
  return text;
}

}  // namespace mortise::detail
