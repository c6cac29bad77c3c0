// The categories of C types, and the parts that descriptors are made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE {

class ctype;

__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

enum class type_kind : std::uint8_t {
  void_type,
  boolean,
  integer,
  enumeration,
  real,
  complex,
  pointer,
  host_object,  // a pointer-sized slot that holds any value of the host
  array,
  vector,
  struct_type,
  union_type,
  function,
};

// C's basic types. A typedef or an enum has the scalar of its underlying type.
enum class scalar : std::uint8_t {
  none,  // void, and every type that is derived from others
  boolean,
  variant_bool,
  plain_char,
  signed_char,
  unsigned_char,
  signed_short,
  unsigned_short,
  signed_int,
  unsigned_int,
  signed_long,
  unsigned_long,
  signed_long_long,
  unsigned_long_long,
  signed_int128,
  unsigned_int128,
  wchar,
  char8,
  char16,
  char32,
  float16,
  float32,
  float64,
  long_double,
  float128,
  complex_float16,
  complex_float32,
  complex_float64,
  complex_long_double,
  complex_float128,
  host_object,
};

// One member of a struct or union.
struct field_info {
  std::string_view name;  // empty for an anonymous member, a base or an unnamed bit-field
  const ctype* type = nullptr;
  // Bit 0 is the low bit of byte 0. For a big-endian bit-field, it is the high bit of byte 0.
  std::size_t bit_offset = 0;
  std::size_t bit_width = 0;  // of the whole type, unless this is a bit-field
  bool is_bit_field = false;
  bool is_packed = false;  // has the packed attribute, as far as the description says
  // The field was named through a macro (`st_mtime`) or a path, so it may lie inside another
  // member.
  bool is_alias = false;

  constexpr std::size_t offset() const noexcept { return bit_offset / 8; }
  constexpr std::size_t bit_end() const noexcept { return bit_offset + bit_width; }
  constexpr bool is_anonymous() const noexcept { return name.empty() && !is_bit_field; }
  constexpr bool overlaps(const field_info& other) const noexcept {
    return bit_offset < other.bit_end() && other.bit_offset < bit_end();
  }
};

struct enumerator {
  std::string_view name;
  int128 value = 0;
};

}  // namespace MORTISE_NAMESPACE
