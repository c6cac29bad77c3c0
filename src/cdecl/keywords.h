// The words that mean something in a declaration, with their GNU and Microsoft spellings.
#pragma once

#include <cstdint>
#include <string_view>

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// The order matters to `starts_declaration`.
enum class keyword : std::uint8_t {
  none,
  void_type,
  bool_type,
  char_type,
  int_type,
  int64_type,
  int128_type,
  float_type,
  double_type,
  short_word,
  long_word,
  signed_word,
  unsigned_word,
  complex_word,
  unsupported_type,
  struct_word,
  union_word,
  enum_word,
  typeof_word,
  typeof_unqual_word,
  const_word,
  atomic_word,
  ignored,  // says nothing of layout or calls
  alignas_word,
  attribute,
  declspec,
  typedef_word,
  static_word,
  constexpr_word,
  storage,  // any other storage class or function specifier
  extension,
  asm_word,
  static_assert_word,
  sizeof_word,
  alignof_word,
  preferred_alignof_word,
  offsetof_word,
  generic_word,
};

// True of a word that can start a type name or a declaration.
constexpr bool starts_declaration(keyword word) noexcept {
  return word >= keyword::void_type && word < keyword::extension;
}

struct keyword_spelling {
  std::string_view name;
  keyword meaning;
  bool is_recent = false;  // older code may use it as a name
};

inline constexpr keyword_spelling keyword_spellings[] = {
    {"void", keyword::void_type},
    {"_Bool", keyword::bool_type},
    {"char", keyword::char_type},
    {"int", keyword::int_type},
    {"__int64", keyword::int64_type, true},
    {"__int128", keyword::int128_type},
    {"float", keyword::float_type},
    {"double", keyword::double_type},
    {"short", keyword::short_word},
    {"long", keyword::long_word},
    {"signed", keyword::signed_word},
    {"__signed", keyword::signed_word},
    {"__signed__", keyword::signed_word},
    {"unsigned", keyword::unsigned_word},
    {"_Complex", keyword::complex_word},
    {"__complex", keyword::complex_word},
    {"__complex__", keyword::complex_word},
    {"_BitInt", keyword::unsupported_type},
    {"_Decimal32", keyword::unsupported_type},
    {"_Decimal64", keyword::unsupported_type},
    {"_Decimal128", keyword::unsupported_type},
    {"_Imaginary", keyword::unsupported_type},
    {"__auto_type", keyword::unsupported_type},
    {"__bf16", keyword::unsupported_type},
    {"__ptr32", keyword::unsupported_type},
    {"__vectorcall", keyword::unsupported_type},
    {"struct", keyword::struct_word},
    {"union", keyword::union_word},
    {"enum", keyword::enum_word},
    {"typeof", keyword::typeof_word, true},
    {"__typeof", keyword::typeof_word},
    {"__typeof__", keyword::typeof_word},
    {"typeof_unqual", keyword::typeof_unqual_word, true},
    {"__typeof_unqual__", keyword::typeof_unqual_word},
    {"const", keyword::const_word},
    {"__const", keyword::const_word},
    {"__const__", keyword::const_word},
    {"_Atomic", keyword::atomic_word},
    {"volatile", keyword::ignored},
    {"__volatile", keyword::ignored},
    {"__volatile__", keyword::ignored},
    {"restrict", keyword::ignored},
    {"__restrict", keyword::ignored},
    {"__restrict__", keyword::ignored},
    {"_Nullable", keyword::ignored},
    {"_Nonnull", keyword::ignored},
    {"_Null_unspecified", keyword::ignored},
    {"__cdecl", keyword::ignored},
    {"__stdcall", keyword::ignored},
    {"__fastcall", keyword::ignored},
    {"__unaligned", keyword::ignored},
    {"__ptr64", keyword::ignored},
    {"_Alignas", keyword::alignas_word},
    {"alignas", keyword::alignas_word, true},
    {"__attribute", keyword::attribute},
    {"__attribute__", keyword::attribute},
    {"__declspec", keyword::declspec},
    {"typedef", keyword::typedef_word},
    {"static", keyword::static_word},
    {"constexpr", keyword::constexpr_word, true},
    {"extern", keyword::storage},
    {"auto", keyword::storage},
    {"register", keyword::storage},
    {"inline", keyword::storage},
    {"__inline", keyword::storage},
    {"__inline__", keyword::storage},
    {"__forceinline", keyword::storage},
    {"_Noreturn", keyword::storage},
    {"_Thread_local", keyword::storage},
    {"__thread", keyword::storage},
    {"thread_local", keyword::storage, true},
    {"__extension__", keyword::extension},
    {"asm", keyword::asm_word, true},
    {"__asm", keyword::asm_word},
    {"__asm__", keyword::asm_word},
    {"_Static_assert", keyword::static_assert_word},
    {"static_assert", keyword::static_assert_word, true},
    {"sizeof", keyword::sizeof_word},
    {"_Alignof", keyword::alignof_word},
    {"alignof", keyword::alignof_word, true},
    {"__alignof", keyword::preferred_alignof_word},
    {"__alignof__", keyword::preferred_alignof_word},
    {"__builtin_offsetof", keyword::offsetof_word},
    {"offsetof", keyword::offsetof_word, true},
    {"_Generic", keyword::generic_word},
};

}  // namespace MORTISE_NAMESPACE::detail
