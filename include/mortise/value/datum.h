// A datum is a borrowed view of one value, in a form that is independent of the host.
//
// Hosts translate their values to and from datums, so the conversions of convert.h are compiled
// only once. A datum owns nothing, and is valid only as long as the value that it views.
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
  data,    // a cdata
  list,    // items in order, to initialise an aggregate
  named,   // items by name, to initialise an aggregate
  other,   // anything that has no meaning in C
  buffer,  // memory inside one of the host's own objects
};

struct datum;

// The part of a cdata that conversions need: C data of a known type, in memory.
struct typed_region : region {
  struct operations_table : object_operations {
    datum (*load_scalar)(const typed_region& number_or_pointer);
    bool (*has_pins)(const typed_region& root);
    // Like detail::destroy(), but faster for data that holds no references.
    void (*discard)(typed_region& dead) noexcept;
  };
  typed_region(const operations_table& table, const ctype& held) noexcept
      : region{table}, type{held} {}

  // The region that a pointer into this data must keep alive. Null if nothing is known about the
  // memory's lifetime or bounds.
  region* owner() const noexcept {
    return guard ? guard.get() : root->needs_no_pin && !root->has_bounds ? nullptr : root;
  }

  type_ref type;
  typed_region* root = this;  // owns the storage; a view holds a reference to its root
  ref<region> guard;  // if this view was reached through a guarded pointer, that pointer's guard
};

struct datum {
  struct complex_number {
    long double real;
    long double imaginary;
  };
  struct string_data {
    const char* data;  // a NUL must follow the last byte
    std::size_t size;
    region* owner;  // null if the characters are the host's own
    // The characters may move, even if they are pinned. So C gets a copy.
    bool is_transient;
    std::string_view view() const noexcept { return {data, size}; }
  };
  struct pointer_data {
    const ctype* type;  // the pointer's type, not the pointee's
    void* address;
    region* owner;  // the owner of the memory pointed into, if known
  };
  struct buffer_data {
    const ctype* type;  // void for plain bytes, and const if the memory is read-only
    void* address;
    std::size_t size;
    typed_region* root;  // null unless the memory is part of a cdata; see Host::share
  };

  value_kind kind = value_kind::null;
  bool is_wide = false;  // an integer is in `wide_integer`, or a real in `long_real`
  union {
    std::int64_t integer = 0;  // also holds a boolean, as 0 or 1
    detail::wide_integer wide_integer;
    double real;
    long double long_real;
    complex_number complex;
    string_data string;
    pointer_data pointer;
    typed_region* data;
    buffer_data buffer;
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
    // Each branch constructs the datum in place. A copy would load the whole union just after a
    // store to part of it, which stalls the processor.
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
    return {kind, false, {.string = characters}};
  }
  static datum of_pointer(const ctype& type, void* address, region* owner = nullptr) noexcept {
    return {value_kind::pointer, false, {.pointer = {&type, address, owner}}};
  }
  static datum of_data(typed_region& held) noexcept {
    datum made{value_kind::data, false, {}};
    made.data = &held;
    return made;
  }
  // The memory must stay in place for as long as the host's value is alive.
  static datum of_buffer(const ctype& type, void* address, std::size_t size,
                         typed_region* root = nullptr) noexcept {
    return {value_kind::buffer, false, {.buffer = {&type, address, size, root}}};
  }
  static datum of_other(const char* name) noexcept {
    datum made{value_kind::other, false, {}};
    made.type_name = name;
    return made;
  }
  static datum of_items(bool are_named) noexcept {
    return {are_named ? value_kind::named : value_kind::list, false, {}};
  }
  // Named items that are not listed. Host::get_field is asked for each field of the struct.
  static datum of_object() noexcept { return {value_kind::named, false, {1}}; }

  bool is_object() const noexcept { return kind == value_kind::named && integer != 0; }
  bool has_items() const noexcept { return kind == value_kind::list || kind == value_kind::named; }
  bool is_string() const noexcept { return kind == value_kind::text || kind == value_kind::bytes; }
  long double exact_real() const noexcept { return is_wide ? long_real : real; }
  // The datum must be an integer or a boolean.
  detail::wide_integer exact_integer() const noexcept {
    return is_wide ? wide_integer : detail::wide_integer::of(integer);
  }
};

}  // namespace MORTISE_NAMESPACE
