// The machines whose C layouts Mortise can compute, and the facts in which they differ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <mortise/base/platform.h>

namespace MORTISE_NAMESPACE {

enum class processor_kind : std::uint8_t { x86_64, aarch64, i686, other };

namespace detail {
inline constexpr processor_kind this_processor =
#if defined(__x86_64__)
    processor_kind::x86_64;
#elif defined(__aarch64__)
    processor_kind::aarch64;
#else
    processor_kind::other;
#endif
inline constexpr bool is_x86_64 = this_processor == processor_kind::x86_64;
}  // namespace detail

enum class target : std::uint8_t {
  x86_64_linux_gnu,
  aarch64_linux_gnu,
  i686_linux_gnu,
  x86_64_windows_msvc,
  x86_64_windows_gnu,  // MinGW-w64
  x86_64_linux_musl,
  aarch64_linux_musl,
  x86_64_macos,
  aarch64_macos,
  other,  // the machine being compiled for, if it is none of the above
  native = detail::this_processor == processor_kind::other ? other
           : detail::this_system == system_kind::windows   ? x86_64_windows_gnu
           : detail::this_system == system_kind::macos
               ? (detail::is_x86_64 ? x86_64_macos : aarch64_macos)
           : detail::this_system == system_kind::linux_musl
               ? (detail::is_x86_64 ? x86_64_linux_musl : aarch64_linux_musl)
               : (detail::is_x86_64 ? x86_64_linux_gnu : aarch64_linux_gnu),
};

// Whose rules place bit-fields and apply packing. `mingw` is GCC's version of Microsoft's rules,
// which differs in unions, in empty structs, and where an attribute packs or aligns.
enum class layout_rules : std::uint8_t { of_target, gcc, microsoft, mingw };

// How a function takes its arguments. `microsoft` is for a function that is declared ms_abi on
// x86-64. On Windows that is the target's own convention, and a type says `of_target`.
enum class calling_convention : std::uint8_t { of_target, microsoft };

struct target_facts {
  std::string_view triple;
  processor_kind processor = processor_kind::x86_64;
  system_kind system = system_kind::linux_gnu;
  layout_rules rules = layout_rules::gcc;
  std::uint8_t pointer_size = 8;
  std::uint8_t long_size = 8;
  std::uint8_t long_double_size = 16;
  std::uint8_t long_double_alignment = 16;
  std::uint8_t eight_byte_alignment = 8;  // of `double` and `long long` as members
  std::uint8_t wchar_size = 4;
  bool wchar_is_signed = true;
  bool char_is_signed = true;
  bool long_double_is_quad = false;       // It has the format of _Float128.
  bool unnamed_bit_fields_align = false;  // whether they raise the alignment of their struct
  std::size_t max_vector_alignment = std::size_t{1} << 28;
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
    case target::x86_64_linux_musl:
      return {.triple = "x86_64-linux-musl", .system = system_kind::linux_musl};
    case target::aarch64_linux_gnu:
    case target::aarch64_linux_musl: {
      const bool has_glibc = machine == target::aarch64_linux_gnu;
      return {.triple = has_glibc ? "aarch64-linux-gnu" : "aarch64-linux-musl",
              .processor = processor_kind::aarch64,
              .system = has_glibc ? system_kind::linux_gnu : system_kind::linux_musl,
              .wchar_is_signed = false,
              .char_is_signed = false,
              .long_double_is_quad = true,
              .unnamed_bit_fields_align = true,
              .max_vector_alignment = 16};
    }
    case target::i686_linux_gnu:
      return {.triple = "i686-linux-gnu",
              .processor = processor_kind::i686,
              .pointer_size = 4,
              .long_size = 4,
              .long_double_size = 12,
              .long_double_alignment = 4,
              .eight_byte_alignment = 4,
              .max_object_size = 0x7fffffff};
    case target::x86_64_windows_msvc:
      return {.triple = "x86_64-windows-msvc",
              .system = system_kind::windows,
              .rules = layout_rules::microsoft,
              .long_size = 4,
              .long_double_size = 8,
              .long_double_alignment = 8,
              .wchar_size = 2,
              .wchar_is_signed = false};
    case target::x86_64_windows_gnu:
      return {.triple = "x86_64-windows-gnu",
              .system = system_kind::windows,
              .rules = layout_rules::mingw,
              .long_size = 4,
              .wchar_size = 2,
              .wchar_is_signed = false};
    case target::x86_64_macos:
      return {.triple = "x86_64-macos", .system = system_kind::macos, .max_vector_alignment = 16};
    case target::aarch64_macos:
      return {.triple = "aarch64-macos",
              .processor = processor_kind::aarch64,
              .system = system_kind::macos,
              .long_double_size = 8,
              .long_double_alignment = 8,
              .max_vector_alignment = 16};
    case target::other: break;
  }
  return {.triple = "this machine",
          .processor = processor_kind::other,
          .system = detail::this_system,
          .long_double_size = sizeof(long double),
          .long_double_alignment = alignof(long double),
          .wchar_size = sizeof(wchar_t),
          .wchar_is_signed = std::is_signed_v<wchar_t>,
          .char_is_signed = std::is_signed_v<char>,
          .long_double_is_quad = __LDBL_MANT_DIG__ == 113,
          .unnamed_bit_fields_align = alignof(detail::unnamed_bit_field_sample) > 1};
}

}  // namespace MORTISE_NAMESPACE
