// The machines whose C layouts Mortise can compute, and the facts in which they differ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8 || __SIZEOF_LONG__ != 8
#error "mortise: only little-endian LP64 machines can run this library"
#endif

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE {

enum class target : std::uint8_t {
  x86_64_linux_gnu,
  aarch64_linux_gnu,
  i686_linux_gnu,
  x86_64_windows_msvc,
  other,  // the machine being compiled for, if it is none of the above
#if defined(__linux__) && defined(__x86_64__)
  native = x86_64_linux_gnu,
#elif defined(__linux__) && defined(__aarch64__)
  native = aarch64_linux_gnu,
#else
  native = other,
#endif
};

// Whose rules place bit-fields and apply packing.
enum class layout_rules : std::uint8_t { of_target, gcc, microsoft };

struct target_facts {
  std::string_view triple;
  layout_rules rules = layout_rules::gcc;
  std::uint8_t pointer_size = 8;
  std::uint8_t long_size = 8;
  std::uint8_t long_double_size = 16;
  std::uint8_t long_double_alignment = 16;
  std::uint8_t eight_byte_alignment = 8;  // of `double` and `long long` as members
  std::uint8_t wchar_size = 4;
  bool wchar_is_signed = true;
  bool char_is_signed = true;
  bool unnamed_bit_fields_align = false;  // whether they raise the alignment of their struct
  std::size_t max_object_size = std::size_t{1} << 60;  // so that offsets in bits fit 64 bits
};

namespace detail {
struct unnamed_bit_field_sample {
  char named;
  int : 1;
};
}  // namespace detail

constexpr target_facts facts_of(target machine) noexcept {
  switch (machine) {
    case target::x86_64_linux_gnu: return {.triple = "x86_64-linux-gnu"};
    case target::aarch64_linux_gnu:
      return {.triple = "aarch64-linux-gnu",
              .wchar_is_signed = false,
              .char_is_signed = false,
              .unnamed_bit_fields_align = true};
    case target::i686_linux_gnu:
      return {.triple = "i686-linux-gnu",
              .pointer_size = 4,
              .long_size = 4,
              .long_double_size = 12,
              .long_double_alignment = 4,
              .eight_byte_alignment = 4,
              .max_object_size = 0x7fffffff};
    case target::x86_64_windows_msvc:
      return {.triple = "x86_64-windows-msvc",
              .rules = layout_rules::microsoft,
              .long_size = 4,
              .long_double_size = 8,
              .long_double_alignment = 8,
              .wchar_size = 2,
              .wchar_is_signed = false};
    case target::other: break;
  }
  return {.triple = "this machine",
          .long_double_size = sizeof(long double),
          .long_double_alignment = alignof(long double),
          .wchar_size = sizeof(wchar_t),
          .wchar_is_signed = std::is_signed_v<wchar_t>,
          .char_is_signed = std::is_signed_v<char>,
          .unnamed_bit_fields_align = alignof(detail::unnamed_bit_field_sample) > 1};
}

}  // namespace MORTISE_NAMESPACE
