// to_string(item): any described C++ object as text, without the compiled library.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <mortise/types/field_access.h>
#include <mortise/types/printing.h>

namespace MORTISE_NAMESPACE {
namespace detail {

// A part of a C++ object, for print_contents(). Pointers are not followed, since they may be
// invalid. The class is a template only so that a file that never prints does not compile it.
template <class Byte = unsigned char>
class object_part {
 public:
  object_part(const Byte* object, const field_info& where) noexcept
      : object_{object}, where_{where} {}

  const ctype& type() const noexcept { return *where_.type; }
  std::string_view bytes() const noexcept {
    return {reinterpret_cast<const char*>(object_ + where_.offset()), where_.bit_width / 8};
  }
  std::size_t length() const noexcept { return type().length(); }
  object_part member(field_info field) const noexcept {
    field.bit_offset += where_.bit_offset;
    return {object_, field};
  }
  object_part element(std::size_t index) const noexcept {
    const std::size_t width = 8 * type().element().size();
    return member({{}, &type().element(), index * width, width});
  }

  void print_scalar(std::string& out) const {
    const ctype& part = type().kind() == type_kind::complex ? type().element() : type();
    if (type().is_integral()) return print_integral(out);
    if (type().kind() == type_kind::pointer)
      return print_address(static_cast<std::uint64_t>(bits()), out);
    if (part.scalar() == scalar::float32) return print_reals<float>(out);
    if (part.scalar() == scalar::float64) return print_reals<double>(out);
    if (part.scalar() == scalar::long_double) return print_reals<long double>(out);
    out.append("<").append(type().name()).append(">");
  }

 private:
  uint128 bits() const noexcept {
    return bit_range{where_.bit_offset, where_.bit_width, type().is_big_endian()}.load(object_);
  }

  void print_integral(std::string& out) const {
    const auto number = wide_integer::extend(bits(), where_.bit_width, type().is_signed());
    const std::string_view name = type().kind() == type_kind::boolean
                                      ? (number.bits != 0 ? "true" : "false")
                                      : name_of_value(type(), static_cast<int128>(number.bits));
    name.empty() ? print_integer(number, out) : (void)(out += name);
  }

  template <class Real>
  void print_reals(std::string& out) const {
    const auto part = [this](std::size_t index) {
      const Byte* const start = object_ + where_.offset() + index * sizeof(Real);
      return type().is_big_endian() ? Real{load_bytes<big_endian<Real>>(start)}
                                    : load_bytes<Real>(start);
    };
    type().kind() == type_kind::complex ? print_complex(part(0), part(1), out)
                                        : print_real(part(0), out);
  }

  const Byte* object_;
  field_info where_;
};

}  // namespace detail

// Returns text such as `point {x = 1, y = 2}`, in the same format as a cdata of the same type.
template <detail::has_fields T>
std::string to_string(const T& item) {
  const ctype& type = type_of<T>();
  std::string text = type.name() + ' ';
  detail::print_contents(detail::object_part<>{reinterpret_cast<const unsigned char*>(&item),
                                               {{}, &type, 0, 8 * type.size()}},
                         text);
  return text;
}

}  // namespace MORTISE_NAMESPACE
