// Callbacks through libffi closures, for an ABI that Mortise has no classifier for.
#pragma once

#ifndef MORTISE_NO_LIBFFI

#include <mortise/base/impl/failure.h>
#include <mortise/call/impl/callback_shape.h>
#include <mortise/call/impl/libffi.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

void enter_closure(ffi_cif* /*cif*/, void* result, void** values, void* data) {
  const auto& slot = *static_cast<const callback_slot*>(data);
  const word_format& returns = slot.shape->layout->result.format;
  run_callback(slot, result, values, unknown_return);
  if (returns.is_number() && !returns.is_real())
    *static_cast<ffi_arg*>(result) = returns.extend(read_word(result, returns.size));
}

}  // namespace

void closure_freer::operator()([[maybe_unused]] void* closure) const noexcept {
  if constexpr (!has_classifier) ffi_closure_free(closure);
}

result<void> prepare_closure(callback_slot& slot) {
  callback_shape& shape = *slot.shape;
  void* code = nullptr;
  shape.closure.reset(ffi_closure_alloc(sizeof(ffi_closure), &code));
  if (!shape.closure) return fail(errc::out_of_memory, "libffi cannot get executable memory");
  const ffi_status status =
      ffi_prep_closure_loc(static_cast<ffi_closure*>(shape.closure.get()),
                           &shape.layout->how.libffi->cif, &enter_closure, &slot, code);
  if (status != FFI_OK)
    return fail(errc::unsupported, "libffi refuses it, with status ", static_cast<int>(status));
  slot.code = code;
  return {};
}

}  // namespace MORTISE_NAMESPACE::detail

#endif
