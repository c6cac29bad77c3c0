// Callbacks through libffi closures. As in libffi.ipp, libffi sees either stand-ins or the real C
// types.
#pragma once

#ifndef MORTISE_NO_LIBFFI

#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/callback_shape.h>
#include <mortise/call/impl/libffi.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

void enter_with_stand_ins(ffi_cif* cif, void* result, void** values, void* data) {
  const auto& slot = *static_cast<const callback_slot*>(data);
  const libffi_call& call = *slot.shape->layout->how.libffi;
  register_image registers{};
  unsigned char* stack = nullptr;
  registers.integers[result_address_register] = reinterpret_cast<std::uintptr_t>(result);
  for (std::size_t index = 0; index < call.places.size() && stack == nullptr; ++index) {
    // libffi does not move the arguments that were passed on the stack.
    if (call.places[index] >= sizeof registers) {
      stack = static_cast<unsigned char*>(values[index]);
    } else {
      std::memcpy(reinterpret_cast<unsigned char*>(&registers) + call.places[index], values[index],
                  call.parameters[index]->size);
    }
  }
  mortise_dispatch_callback(&slot, &registers, stack, unknown_return);
  if (!call.takes_result_address && cif->rtype != &ffi_type_void)
    std::memcpy(result, &registers, cif->rtype->size);
}

void enter_with_c_types(ffi_cif* /*cif*/, void* result, void** values, void* data) {
  const auto& slot = *static_cast<const callback_slot*>(data);
  const word_format& returns = slot.shape->layout->result.format;
  run_callback(slot, result, values, unknown_return);
  if (returns.is_number() && !returns.is_real())
    *static_cast<ffi_arg*>(result) = returns.extend(read_word(result, returns.size));
}

}  // namespace

void closure_freer::operator()(void* closure) const noexcept { ffi_closure_free(closure); }

result<void> prepare_closure(callback_slot& slot, const ctype& signature) {
  callback_shape& shape = *slot.shape;
  MORTISE_TRY_LET(layout, layout_for(signature, passing::closure));
  shape.layout = std::move(layout);
  void* code = nullptr;
  shape.closure.reset(ffi_closure_alloc(sizeof(ffi_closure), &code));
  if (!shape.closure) return fail(errc::out_of_memory, "libffi cannot get executable memory");
  const ffi_status status = ffi_prep_closure_loc(
      static_cast<ffi_closure*>(shape.closure.get()), &shape.layout->how.libffi->cif,
      has_classifier ? &enter_with_stand_ins : &enter_with_c_types, &slot, code);
  if (status != FFI_OK)
    return fail(errc::unsupported, "libffi refuses it, with status ", static_cast<int>(status));
  slot.code = code;
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail

#endif
