// A datum is a borrowed view of one value, in terms that belong to no host.
//
// Hosts translate their values to and from it, so every conversion to and from C is compiled
// once. It owns nothing, and is good only while the value that it shows is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <mortise/types/bits.h>
#include <mortise/value/object.h>

namespace MORTISE_NAMESPACE {

enum class value_kind : std::uint8_t {
  null,
  boolean,
  integer,
  real,
  complex,
  text,  // UTF-8
  bytes,
  pointer,
  data,   // a cdata
  list,   // items in order, to initialise an aggregate
  named,  // items by name, likewise
  other,  // anything that has no meaning in C
};

struct datum;

// The part of a cdata that conversions need: C data of a known type, in memory.
struct typed_region : region {
  struct operations_table : object_operations {
    datum (*load_scalar)(const typed_region& number_or_pointer);
    bool (*has_pins)(const typed_region& root);
    // As detail::destroy(), but quicker for data that holds nothing.
    void (*discard)(typed_region& dead) noexcept;
  };
  typed_region(const operations_table& table, const ctype& held) noexcept
      : region{table}, type{held} {}

  // What a pointer into this data must keep alive. Null for memory of which nothing is known.
  region* owner() const noexcept {
    return guard ? guard.get() : root->is_lasting && !root->has_bounds ? nullptr : root;
  }

  type_ref type;
  typed_region* root = this;  // owns the storage; a view has a count on it
  ref<region> guard;          // of the guarded pointer that a view was reached through, if any
};

struct datum {
  struct complex_number {
    long double real;
    long double imaginary;
  };
  struct string_data {
    const char* data;  // a NUL must follow the last byte
    std::size_t size;
    region* owner;      // null if the characters are the host's own
    bool is_transient;  // a pin would not keep them in place, so they are copied if C keeps them
    std::string_view view() const noexcept { return {data, size}; }
  };
  struct pointer_data {
    const ctype* type;  // of the pointer
    void* address;
    region* owner;  // of what it points into, if known
  };

  value_kind kind = value_kind::null;
  bool is_wide = false;  // an integer is in `wide_integer`, or a real in `long_real`
  union {
    std::int64_t integer = 0;  // and a boolean, as 0 or 1
    detail::wide_integer wide_integer;
    double real;
    long double long_real;
    complex_number complex;
    string_data string;
    pointer_data pointer;
    typed_region* data;
    const char* type_name;  // of an `other`, for messages
  };

  // An integer is wide exactly when int64_t cannot hold it.
  static datum of(detail::wide_integer number) noexcept {
    datum made{
        value_kind::integer, !number.fits(64, true), {static_cast<std::int64_t>(number.bits)}};
    if (made.is_wide) made.wide_integer = number;
    return made;
  }
  template <class Number>
    requires(detail::scalar_of<Number> != scalar::none)
  static datum of(Number number) noexcept {
    constexpr type_kind kind = scalar_type<detail::scalar_of<Number>>().kind();
    // Each is made in place. A copy would read the union whole just after a part was stored, and
    // stall.
    if constexpr (kind == type_kind::boolean) {
      return {value_kind::boolean, false, {number != Number{}}};
    } else if constexpr (kind == type_kind::integer) {
      if constexpr (sizeof(Number) < 8 || (sizeof(Number) == 8 && std::is_signed_v<Number>))
        return {value_kind::integer, false, {static_cast<std::int64_t>(number)}};
      return of(detail::wide_integer::of(number));
    } else if constexpr (kind == type_kind::complex) {
      return of_complex(__real__ number, __imag__ number);
    } else if constexpr (sizeof(Number) <= sizeof(double)) {
      return {value_kind::real, false, {.real = static_cast<double>(number)}};
    } else {
      return {value_kind::real, true, {.long_real = static_cast<long double>(number)}};
    }
  }
  static datum of_complex(long double real_part, long double imaginary_part) noexcept {
    datum made{value_kind::complex, false, {}};
    made.complex = {real_part, imaginary_part};
    return made;
  }
  // `kind` is text or bytes.
  static datum of_string(value_kind kind, string_data characters) noexcept {
    datum made{kind, false, {}};
    made.string = characters;
    return made;
  }
  static datum of_pointer(const ctype& type, void* address, region* owner = nullptr) noexcept {
    datum made{value_kind::pointer, false, {}};
    made.pointer = {&type, address, owner};
    return made;
  }
  static datum of_data(typed_region& held) noexcept {
    datum made{value_kind::data, false, {}};
    made.data = &held;
    return made;
  }
  static datum of_other(const char* name) noexcept {
    datum made{value_kind::other, false, {}};
    made.type_name = name;
    return made;
  }
  static datum of_items(bool are_named) noexcept {
    return {are_named ? value_kind::named : value_kind::list, false, {}};
  }

  long double exact_real() const noexcept { return is_wide ? long_real : real; }
  // Of an integer or a boolean.
  detail::wide_integer exact_integer() const noexcept {
    return is_wide ? wide_integer : detail::wide_integer::of(integer);
  }
};

}  // namespace MORTISE_NAMESPACE
