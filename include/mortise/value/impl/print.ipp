// Values as people read them.
#pragma once

#include <mortise/base/impl/failure.h>
#include <mortise/types/printing.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/strings.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t longest_described_string = 40;

}  // namespace

MORTISE_COLD void print(const datum& shown, std::string& out) {
  switch (shown.kind) {
    case value_kind::null: out += "null"; return;
    case value_kind::boolean: out += shown.integer != 0 ? "true" : "false"; return;
    case value_kind::integer: return print_integer(shown.exact_integer(), out);
    case value_kind::real: return print_real(shown.exact_real(), out);
    case value_kind::complex:
      return print_complex(shown.complex.real, shown.complex.imaginary, out);
    case value_kind::text: return print_quoted(shown.string.view(), true, out);
    case value_kind::bytes: out += 'b'; return print_quoted(shown.string.view(), false, out);
    case value_kind::pointer:
      out += concat('(', shown.pointer.type->name(), ')');
      return print_address(reinterpret_cast<std::uintptr_t>(shown.pointer.address), out);
    case value_kind::data: return shown.data->operations->print(*shown.data, out);
    case value_kind::list: out += "<list>"; return;
    case value_kind::named: out += "<named list>"; return;
    case value_kind::other: out += concat('<', shown.type_name, '>'); return;
  }
}

MORTISE_COLD std::string describe(const datum& shown) {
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

}  // namespace MORTISE_NAMESPACE::detail
