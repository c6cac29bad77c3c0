// The descriptors of C's basic types, for each target, and the C++ types that stand for them.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <mortise/types/ctype.h>

namespace MORTISE_NAMESPACE {

// Windows' two-byte boolean, whose true is 0xFFFF.
enum class variant_bool : std::int16_t { no = 0, yes = -1 };

// A member of this type holds any value of the host, as ctypes' `py_object` does. To C it is an
// opaque pointer.
struct host_object {
  const void* handle;
};

__extension__ using complex_float = _Complex float;
__extension__ using complex_double = _Complex double;
__extension__ using complex_long_double = _Complex long double;

namespace detail {

inline constexpr std::size_t scalar_count = static_cast<std::size_t>(scalar::host_object) + 1;

constexpr bool is_complex(scalar id) noexcept {
  return id >= scalar::complex_float16 && id <= scalar::complex_float128;
}

// These conversions rely on the order of the enumerators in `scalar`.
inline constexpr int real_to_complex =
    static_cast<int>(scalar::complex_float16) - static_cast<int>(scalar::float16);
constexpr scalar part_of_complex(scalar id) noexcept {
  return static_cast<scalar>(static_cast<int>(id) - real_to_complex);
}
constexpr scalar complex_of(scalar real) noexcept {
  return static_cast<scalar>(static_cast<int>(real) + real_to_complex);
}
constexpr scalar unsigned_form(scalar signed_integer) noexcept {
  return static_cast<scalar>(static_cast<int>(signed_integer) + 1);
}

constexpr type_data scalar_data(scalar id, target machine) noexcept {
  const target_facts facts = facts_of(machine);
  const auto make = [&](type_kind kind, std::string_view name, std::uint32_t size, bool is_signed) {
    return type_data{.kind = kind,
                     .scalar = id,
                     .target = machine,
                     .is_complete = size != 0,
                     .is_signed = is_signed,
                     .alignment = size == 0                   ? 1U
                                  : id == scalar::long_double ? facts.long_double_alignment
                                  : size == 8                 ? facts.eight_byte_alignment
                                                              : size,
                     .size = size,
                     .name = name};
  };
  using enum type_kind;
  switch (id) {
    case scalar::boolean: return make(boolean, "bool", 1, false);
    case scalar::variant_bool: return make(boolean, "VARIANT_BOOL", 2, true);
    case scalar::plain_char: return make(integer, "char", 1, facts.char_is_signed);
    case scalar::signed_char: return make(integer, "signed char", 1, true);
    case scalar::unsigned_char: return make(integer, "unsigned char", 1, false);
    case scalar::signed_short: return make(integer, "short", 2, true);
    case scalar::unsigned_short: return make(integer, "unsigned short", 2, false);
    case scalar::signed_int: return make(integer, "int", 4, true);
    case scalar::unsigned_int: return make(integer, "unsigned int", 4, false);
    case scalar::signed_long: return make(integer, "long", facts.long_size, true);
    case scalar::unsigned_long: return make(integer, "unsigned long", facts.long_size, false);
    case scalar::signed_long_long: return make(integer, "long long", 8, true);
    case scalar::unsigned_long_long: return make(integer, "unsigned long long", 8, false);
    case scalar::signed_int128: return make(integer, "__int128", 16, true);
    case scalar::unsigned_int128: return make(integer, "unsigned __int128", 16, false);
    case scalar::wchar: return make(integer, "wchar_t", facts.wchar_size, facts.wchar_is_signed);
    case scalar::char8: return make(integer, "char8_t", 1, false);
    case scalar::char16: return make(integer, "char16_t", 2, false);
    case scalar::char32: return make(integer, "char32_t", 4, false);
    case scalar::float16: return make(real, "_Float16", 2, true);
    case scalar::float32: return make(real, "float", 4, true);
    case scalar::float64: return make(real, "double", 8, true);
    case scalar::long_double: return make(real, "long double", facts.long_double_size, true);
    case scalar::float128: return make(real, "_Float128", 16, true);
    case scalar::host_object: return make(host_object, "host_object", facts.pointer_size, false);
    default: return make(void_type, "void", 0, false);
  }
}

constexpr type_data complex_data(scalar id, const ctype& part) noexcept {
  constexpr const char* names[] = {"_Float16 _Complex", "float _Complex", "double _Complex",
                                   "long double _Complex", "_Float128 _Complex"};
  type_data data = data_of(part);
  data.kind = type_kind::complex;
  data.scalar = id;
  data.size *= 2;
  data.name = names[static_cast<int>(id) - static_cast<int>(scalar::complex_float16)];
  data.element = &part;
  return data;
}

template <scalar Id, target Machine>
inline constexpr ctype scalar_descriptor{scalar_data(Id, Machine)};

template <scalar Id, target Machine>
  requires(is_complex(Id))
inline constexpr ctype scalar_descriptor<Id, Machine>{
    complex_data(Id, scalar_descriptor<part_of_complex(Id), Machine>)};

// The C basic type that corresponds to a C++ type, or scalar::none.
template <class T>
inline constexpr scalar scalar_of = scalar::none;

#define MORTISE_DETAIL_SCALAR(type, id) \
  template <>                           \
  inline constexpr scalar scalar_of<type> = scalar::id
MORTISE_DETAIL_SCALAR(bool, boolean);
MORTISE_DETAIL_SCALAR(variant_bool, variant_bool);
MORTISE_DETAIL_SCALAR(char, plain_char);
MORTISE_DETAIL_SCALAR(signed char, signed_char);
MORTISE_DETAIL_SCALAR(unsigned char, unsigned_char);
MORTISE_DETAIL_SCALAR(short, signed_short);
MORTISE_DETAIL_SCALAR(unsigned short, unsigned_short);
MORTISE_DETAIL_SCALAR(int, signed_int);
MORTISE_DETAIL_SCALAR(unsigned, unsigned_int);
MORTISE_DETAIL_SCALAR(long, signed_long);
MORTISE_DETAIL_SCALAR(unsigned long, unsigned_long);
MORTISE_DETAIL_SCALAR(long long, signed_long_long);
MORTISE_DETAIL_SCALAR(unsigned long long, unsigned_long_long);
MORTISE_DETAIL_SCALAR(int128, signed_int128);
MORTISE_DETAIL_SCALAR(uint128, unsigned_int128);
MORTISE_DETAIL_SCALAR(wchar_t, wchar);
MORTISE_DETAIL_SCALAR(char8_t, char8);
MORTISE_DETAIL_SCALAR(char16_t, char16);
MORTISE_DETAIL_SCALAR(char32_t, char32);
MORTISE_DETAIL_SCALAR(float, float32);
MORTISE_DETAIL_SCALAR(double, float64);
MORTISE_DETAIL_SCALAR(long double, long_double);
MORTISE_DETAIL_SCALAR(complex_float, complex_float32);
MORTISE_DETAIL_SCALAR(complex_double, complex_float64);
MORTISE_DETAIL_SCALAR(complex_long_double, complex_long_double);
MORTISE_DETAIL_SCALAR(host_object, host_object);
#ifdef __x86_64__
MORTISE_DETAIL_SCALAR(_Float16, float16);
#endif
#if defined(__x86_64__) && defined(__SIZEOF_FLOAT128__)
MORTISE_DETAIL_SCALAR(__float128, float128);
#endif
#undef MORTISE_DETAIL_SCALAR

}  // namespace detail

// A basic type as `Machine` lays it out; scalar::none gives void.
template <scalar Id, target Machine = target::native>
constexpr const ctype& scalar_type() noexcept {
  return detail::scalar_descriptor<Id, Machine>;
}

// The same, chosen at run time.
const ctype& scalar_type(scalar id, target machine = target::native) noexcept;

namespace detail {

// C's default argument promotions, for an argument with no declared parameter: narrow integers
// become `int`, and `float` becomes `double`.
inline const ctype& promoted(const ctype& type) noexcept {
  if (type.scalar() == scalar::float32) return scalar_type(scalar::float64, type.target());
  return type.is_integral() && type.size() < 4 ? scalar_type(scalar::signed_int, type.target())
                                               : type;
}

}  // namespace detail

}  // namespace MORTISE_NAMESPACE
