// Callbacks through libffi: the two ways of libffi.cc, in reverse. They are apart so that a program
// with no callback links none of them.
#include "src/base/failure.h"
#include "src/call/callback_shape.h"
#include "src/call/frame.h"
#include "src/call/libffi.h"

namespace mortise::detail {
namespace {

void enter_by_plan(ffi_cif* /*cif*/, void* result, void** values, void* data) {
  const auto& slot = *static_cast<const callback_slot*>(data);
  const call_plan& plan = *slot.shape->plan;
  register_image registers{};
  void** next = values;
  for (std::size_t index = 0; index < slot.shape->libffi->integer_stand_ins; ++index)
    std::memcpy(&registers.integers[index], *next++, 8);
  for (std::size_t index = 0; index < plan.vector_registers; ++index)
    std::memcpy(registers.vectors[index], *next++, is_x86_64 ? 8 : 16);
  // libffi leaves what came on the stack where it is.
  auto* const stack = plan.stack_size != 0 ? static_cast<unsigned char*>(*next) : nullptr;
  mortise_dispatch_callback(&slot, &registers, stack,
                            is_x86_64 ? reinterpret_cast<void*>(registers.integers[0]) : result);

  auto* to = static_cast<unsigned char*>(result);
  if (plan.result_in_memory && is_x86_64) std::memcpy(to, registers.integers, 8);
  for (const piece& part : plan.result) {
    const void* const from = part.where == place::integer_register
                                 ? static_cast<void*>(&registers.integers[part.index])
                                 : registers.vectors[part.index];
    std::memcpy(to, from, size_of_stand_in(part));
    to += size_of_stand_in(part);
  }
}

void enter_portably(ffi_cif* /*cif*/, void* result, void** values, void* data) {
  const auto& slot = *static_cast<const callback_slot*>(data);
  const ctype& returns = slot.shape->signature->element();
  run_callback(slot, result, values);
  if (returns.is_integral())
    *static_cast<ffi_arg*>(result) = load_word(result, returns.size(), returns.is_signed());
}

}  // namespace

result<void> prepare_closure(callback_slot& slot) {
  MORTISE_TRY(has_classifier ? prepare_stand_ins(*slot.shape)
                             : prepare_portable_libffi(*slot.shape));
  if (slot.closure == nullptr) slot.closure = ffi_closure_alloc(sizeof(ffi_closure), &slot.code);
  if (slot.closure == nullptr)
    return fail(errc::out_of_memory, "libffi cannot get executable memory");
  const ffi_status status =
      ffi_prep_closure_loc(static_cast<ffi_closure*>(slot.closure), &slot.shape->libffi->cif,
                           has_classifier ? &enter_by_plan : &enter_portably, &slot, slot.code);
  if (status != FFI_OK)
    return fail(errc::unsupported, "libffi refuses it, with status ", static_cast<int>(status));
  return {};
}

}  // namespace mortise::detail
