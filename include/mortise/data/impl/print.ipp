// Prints a slot, by adapting it to print_contents() in types/printing.h.
#pragma once

#include <mortise/data/impl/print.h>

#include <string_view>

#include <mortise/base/impl/failure.h>
#include <mortise/data/impl/select.h>
#include <mortise/value/convert.h>
#include <mortise/value/impl/strings.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// The `Place` argument of print_contents().
struct printed_slot {
  const ctype& type() const noexcept { return *place.type; }
  std::string_view bytes() const noexcept {
    return {reinterpret_cast<const char*>(place.address), place.size};
  }
  std::size_t length() const noexcept { return element_count(place); }
  printed_slot member(const field_info& field) const noexcept {
    return {member_slot(place, field)};
  }
  printed_slot element(std::size_t index) const noexcept { return {element_slot(place, index)}; }

  void print_scalar(std::string& out) const {
    const result<loaded> read = load(place);
    if (!read || read->host_object != nullptr) {
      out += read ? "<host object>" : "<none>";
    } else if (read->inspected.kind == value_kind::pointer) {
      print_pointer(read->inspected, out);
    } else {
      print_number(read->inspected, out);
    }
  }

  // A string is printed only if its memory has a known owner.
  static void print_pointer(const datum& pointer, std::string& out) {
    const bool is_string = pointer.pointer.type->element().scalar() == scalar::plain_char;
    if (is_string && pointer.pointer.owner != nullptr) {
      if (const result<c_string> text = c_string_in(pointer))
        return print_characters(text->bytes, out);
    }
    print_address(reinterpret_cast<std::uintptr_t>(pointer.pointer.address), out);
  }

  void print_number(const datum& number, std::string& out) const {
    // Printed as a double, 0.1f would show spurious digits.
    if (type().scalar() == scalar::float32) return print_real(static_cast<float>(number.real), out);
    const std::string_view name =
        type().kind() == type_kind::enumeration
            ? name_of_value(type(), static_cast<int128>(number.exact_integer().bits))
            : "";
    name.empty() ? print(number, out) : (void)(out += name);
  }

  slot place;
};

}  // namespace

MORTISE_COLD void print(const slot& printed, std::string& out) {
  out += concat(printed.type->name(), ' ');
  if (printed.type->kind() == type_kind::void_type) {
    out += concat('<', describe(datum::of_data(*printed.root)), '>');
  } else {
    print_contents(printed_slot{printed}, out);
  }
}

}  // namespace MORTISE_NAMESPACE::detail
