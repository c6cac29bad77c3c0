#include "src/data/print.h"

#include <array>
#include <charconv>
#include <string_view>

#include <mortise/value/convert.h>

#include "src/base/failure.h"
#include "src/data/select.h"
#include "src/value/strings.h"

namespace mortise::detail {
namespace {

// Past these, the rest is printed as "...".
constexpr std::size_t most_elements = 64;
constexpr std::size_t most_characters = 1024;
constexpr std::size_t longest_output = 1 << 16;

void print_contents(const slot& printed, std::string& out);

template <class PrintPart>
void print_braced(std::size_t count, std::size_t most, std::string& out, PrintPart print_part) {
  out += '{';
  for (std::size_t index = 0; index < count; ++index) {
    if (index != 0) out += ", ";
    if (index == most || out.size() > longest_output) {
      out += "...";
      break;
    }
    print_part(index);
  }
  out += '}';
}

void print_characters(std::string_view characters, std::string& out) {
  print_quoted(characters.substr(0, most_characters), false, out);
  if (characters.size() > most_characters) out += "...";
}

void print_pointer(const datum& pointer, std::string& out) {
  const bool is_string = pointer.pointer.type->element().scalar() == scalar::plain_char;
  if (is_string && pointer.pointer.owner != nullptr) {
    if (const result<c_string> text = c_string_in(pointer))
      return print_characters(text->bytes, out);
  }
  std::string with_type;
  print(pointer, with_type);
  out += with_type.substr(with_type.rfind(')') + 1);
}

void print_number(const ctype& type, const datum& number, std::string& out) {
  for (const enumerator& constant : type.enumerators()) {
    if (static_cast<uint128>(constant.value) == number.exact_integer().bits) {
      out += constant.name;
      return;
    }
  }
  if (type.scalar() != scalar::float32) return print(number, out);

  // As a double, 0.1f would show digits that nobody wrote.
  std::array<char, 32> digits{};
  const char* const end =
      std::to_chars(digits.begin(), digits.end(), static_cast<float>(number.real)).ptr;
  double shortest = 0;
  std::from_chars(digits.data(), end, shortest);
  print(datum::of(shortest), out);
}

[[gnu::cold]] void print_contents(const slot& printed, std::string& out) {
  const ctype& type = *printed.type;
  if (type.is_record()) {
    const std::span<const field_info> fields = type.fields();
    if (fields.empty() && printed.size > 1) {
      out += concat('{', counted(printed.size, "byte"), '}');
      return;
    }
    return print_braced(fields.size(), fields.size(), out, [&](std::size_t index) {
      out += concat(fields[index].name, " = ");
      print_contents(member_slot(printed, fields[index]), out);
    });
  }
  if (type.kind() == type_kind::array && type.element().scalar() == scalar::plain_char) {
    const std::string_view all{reinterpret_cast<const char*>(printed.address), printed.size};
    return print_characters(all.substr(0, all.find_last_not_of('\0') + 1), out);
  }
  if (type.has_elements()) {
    return print_braced(element_count(printed), most_elements, out, [&](std::size_t index) {
      print_contents(element_slot(printed, index), out);
    });
  }
  const result<loaded> read = load(printed);
  if (!read || read->host_object != nullptr) {
    out += read ? "<host object>" : "<none>";
  } else if (type.kind() == type_kind::pointer) {
    print_pointer(read->shown, out);
  } else {
    print_number(type, read->shown, out);
  }
}

}  // namespace

void print(const slot& printed, std::string& out) {
  out += concat(printed.type->name(), ' ');
  print_contents(printed, out);
}

}  // namespace mortise::detail
