#ifndef MORTISE_NO_LIBFFI

#include "src/cli/plain_libffi.h"

#include <algorithm>

namespace MORTISE_NAMESPACE::cli {
namespace {

[[noreturn]] void cannot_describe(const ctype& type) {
  throw exception{messages::fail(errc::unsupported, "libffi cannot describe ", type.name())};
}

ffi_type* describe_integer(const ctype& type) {
  switch (type.size()) {
    case 1: return type.is_signed() ? &ffi_type_sint8 : &ffi_type_uint8;
    case 2: return type.is_signed() ? &ffi_type_sint16 : &ffi_type_uint16;
    case 4: return type.is_signed() ? &ffi_type_sint32 : &ffi_type_uint32;
    case 8: return type.is_signed() ? &ffi_type_sint64 : &ffi_type_uint64;
    default: cannot_describe(type);
  }
}

}  // namespace

ffi_type* plain_libffi::describe(const ctype& type) {
  if (type.kind() == type_kind::void_type) return &ffi_type_void;
  if (type.kind() == type_kind::pointer) return &ffi_type_pointer;
  if (type.is_integral()) return describe_integer(type);
  switch (type.scalar()) {
    case scalar::float32: return &ffi_type_float;
    case scalar::float64: return &ffi_type_double;
    case scalar::long_double: return &ffi_type_longdouble;
#ifdef FFI_TARGET_HAS_COMPLEX_TYPE
    case scalar::complex_float32: return &ffi_type_complex_float;
    case scalar::complex_float64: return &ffi_type_complex_double;
    case scalar::complex_long_double: return &ffi_type_complex_longdouble;
#endif
    default: break;
  }
  if (type.kind() != type_kind::struct_type) cannot_describe(type);

  // libffi has no arrays, so each element is a member.
  record& made = records_.emplace_back();
  std::vector<std::size_t> offsets;
  for (const field_info& member : type.members()) {
    const ctype& item = member.type->item();
    if (member.is_bit_field || member.type->kind() == type_kind::vector || item.size() == 0)
      cannot_describe(type);
    ffi_type* const described = describe(item);
    for (std::size_t offset = 0; offset < member.type->size(); offset += item.size()) {
      made.members.push_back(described);
      offsets.push_back(member.offset() + offset);
    }
  }
  std::vector<std::size_t> own_offsets(offsets.size());
  made.members.push_back(nullptr);
  made.type.elements = made.members.data();
  if (ffi_get_struct_offsets(FFI_DEFAULT_ABI, &made.type, own_offsets.data()) != FFI_OK ||
      own_offsets != offsets || made.type.size != type.size() ||
      made.type.alignment != type.canonical().alignment())
    cannot_describe(type);
  return &made.type;
}

plain_libffi::plain_libffi(const ctype& signature, const ctype& declared) {
  for (const ctype* const type : signature.parameters()) parameters_.push_back(describe(*type));
  if (signature.convention() != calling_convention::of_target) cannot_describe(signature);
  const auto count = static_cast<unsigned>(parameters_.size());
  const auto fixed = static_cast<unsigned>(declared.parameters().size());
  ffi_type* const returns = describe(signature.element());
  const ffi_status status =
      declared.is_variadic() && fixed != 0
          ? ffi_prep_cif_var(&interface_, FFI_DEFAULT_ABI, fixed, count, returns,
                             parameters_.data())
          : ffi_prep_cif(&interface_, FFI_DEFAULT_ABI, count, returns, parameters_.data());
  if (status != FFI_OK) cannot_describe(signature);
}

void plain_libffi::repeat(void* address, void* result, std::span<void* const> arguments,
                          std::size_t count) {
  std::vector<void*> given{arguments.begin(), arguments.end()};
  while (count-- != 0) {
    ffi_call(&interface_, FFI_FN(address), result, given.data());
    // It replaces the address of a large struct with that of its own copy, on the stack.
    if (!records_.empty()) std::ranges::copy(arguments, given.begin());
  }
}

}  // namespace MORTISE_NAMESPACE::cli

#endif
