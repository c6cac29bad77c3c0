// Prints and describes values, for output and for error messages.
#pragma once

#include <mortise/base/impl/failure.h>
#include <mortise/types/printing.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/strings.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

constexpr std::size_t longest_described_string = 40;

std::string describe_memory(const ctype& type, std::size_t size) {
  return type.kind() == type_kind::void_type ? concat("a buffer of ", counted(size, "byte"))
                                             : concat("a cdata of type ", type.name());
}

}  // namespace

MORTISE_COLD void print(const datum& inspected, std::string& out) {
  switch (inspected.kind) {
    case value_kind::null: out += "null"; return;
    case value_kind::boolean: out += inspected.integer != 0 ? "true" : "false"; return;
    case value_kind::integer: return print_integer(inspected.exact_integer(), out);
    case value_kind::real: return print_real(inspected.exact_real(), out);
    case value_kind::complex:
      return print_complex(inspected.complex.real, inspected.complex.imaginary, out);
    case value_kind::text: return print_quoted(inspected.string.view(), true, out);
    case value_kind::bytes: out += 'b'; return print_quoted(inspected.string.view(), false, out);
    case value_kind::pointer:
      out += concat('(', inspected.pointer.type->name(), ')');
      return print_address(reinterpret_cast<std::uintptr_t>(inspected.pointer.address), out);
    case value_kind::data: return inspected.data->operations->print(*inspected.data, out);
    case value_kind::buffer: out += concat('<', describe(inspected), '>'); return;
    case value_kind::list: out += "<list>"; return;
    case value_kind::named: out += "<named list>"; return;
    case value_kind::other: out += concat('<', inspected.type_name, '>'); return;
  }
}

MORTISE_SLOW_PATH std::string describe(const datum& inspected) {
  if (is_placeless(inspected)) return "a type, a library or a macro";
  std::string text;
  switch (inspected.kind) {
    case value_kind::null: break;
    case value_kind::boolean: text = "the boolean "; break;
    case value_kind::integer: text = "the integer "; break;
    case value_kind::real: text = "the real number "; break;
    case value_kind::complex: text = "the complex number "; break;
    case value_kind::text:
    case value_kind::bytes: {
      const bool is_text = inspected.kind == value_kind::text;
      if (inspected.string.size > longest_described_string) {
        return concat(inspected.string.size, is_text ? " bytes of text" : " bytes");
      }
      text = is_text ? "the text " : "the bytes ";
      break;
    }
    case value_kind::pointer: return concat("a pointer of type ", inspected.pointer.type->name());
    case value_kind::data: return describe_memory(*inspected.data->type, inspected.data->size);
    case value_kind::buffer: return describe_memory(*inspected.buffer.type, inspected.buffer.size);
    case value_kind::list: return "a list";
    case value_kind::named: return "a named list";
    case value_kind::other: return concat("a ", inspected.type_name);
  }
  print(inspected, text);
  return text;
}

}  // namespace MORTISE_NAMESPACE::detail
