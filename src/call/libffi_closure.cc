// Callbacks through libffi: the two ways of libffi.cc, in reverse. They are apart so that a program
// with no callback links none of them.
#include "src/base/failure.h"
#include "src/call/callback_shape.h"
#include "src/call/libffi.h"

namespace mortise::detail {
namespace {

void enter_with_stand_ins(ffi_cif* cif, void* result, void** values, void* data) {
  const auto& slot = *static_cast<const callback_slot*>(data);
  const libffi_call& call = *slot.shape->layout->how.libffi;
  register_image registers{};
  unsigned char* stack = nullptr;
  registers.integers[result_address_register] = reinterpret_cast<std::uintptr_t>(result);
  for (std::size_t index = 0; index < call.places.size() && stack == nullptr; ++index) {
    // libffi leaves what came on the stack where it is.
    if (call.places[index] >= sizeof registers) {
      stack = static_cast<unsigned char*>(values[index]);
    } else {
      std::memcpy(reinterpret_cast<unsigned char*>(&registers) + call.places[index], values[index],
                  call.parameters[index]->size);
    }
  }
  mortise_dispatch_callback(&slot, &registers, stack);
  if (!call.takes_result_address && cif->rtype != &ffi_type_void)
    std::memcpy(result, &registers, cif->rtype->size);
}

void enter_with_c_types(ffi_cif* /*cif*/, void* result, void** values, void* data) {
  const auto& slot = *static_cast<const callback_slot*>(data);
  const ctype& returns = slot.shape->signature->element();
  run_callback(slot, result, values);
  if (returns.is_integral()) {
    *static_cast<ffi_arg*>(result) =
        slot.shape->layout->result.format.extend(read_word(result, returns.size()));
  }
}

}  // namespace

result<void> prepare_closure(callback_slot& slot) {
  MORTISE_TRY_LET(layout, layout_for(*slot.shape->signature, passing::closure));
  slot.shape->layout = std::move(layout);
  if (slot.closure == nullptr) slot.closure = ffi_closure_alloc(sizeof(ffi_closure), &slot.code);
  if (slot.closure == nullptr)
    return fail(errc::out_of_memory, "libffi cannot get executable memory");
  const ffi_status status = ffi_prep_closure_loc(
      static_cast<ffi_closure*>(slot.closure), &slot.shape->layout->how.libffi->cif,
      has_classifier ? &enter_with_stand_ins : &enter_with_c_types, &slot, slot.code);
  if (status != FFI_OK)
    return fail(errc::unsupported, "libffi refuses it, with status ", static_cast<int>(status));
  return {};
}

}  // namespace mortise::detail
