// mortise_invoke for AArch64: loads a frame into the registers and the stack, calls C, and saves
// every result register. C++ cannot build a stack of a size chosen at run time.
#pragma once

#ifdef __aarch64__

#include <mortise/call/impl/layouts.h>

// layouts.h asserts the offsets. `hint 34` is `bti c`, for assemblers that lack that name.
// clang-format off
asm(MORTISE_DETAIL_BEGIN(mortise_invoke) R"(
  hint 34
  stp x29, x30, [sp, -32]!
  .cfi_def_cfa_offset 32
  .cfi_offset x29, -32
  .cfi_offset x30, -24
  mov x29, sp
  .cfi_def_cfa_register x29
  str x3, [x29, 16]
  mov x16, x1
  mov x9, x2
  ldr x10, [x0]
  cbz x10, Lmortise_load_registers
  add x11, x10, 15
  and x11, x11, -16
  sub sp, sp, x11
  add x12, x9, 208
Lmortise_copy_word:
  subs x10, x10, 8
  ldr x11, [x12, x10]
  str x11, [sp, x10]
  b.ne Lmortise_copy_word
Lmortise_load_registers:
  ldp x0, x1, [x9]
  ldp x2, x3, [x9, 16]
  ldp x4, x5, [x9, 32]
  ldp x6, x7, [x9, 48]
  ldr x8, [x9, 64]
  ldp q0, q1, [x9, 80]
  ldp q2, q3, [x9, 112]
  ldp q4, q5, [x9, 144]
  ldp q6, q7, [x9, 176]
  blr x16
  ldr x9, [x29, 16]
  stp x0, x1, [x9]
  stp q0, q1, [x9, 80]
  stp q2, q3, [x9, 112]
  fmov x1, d0
  mov sp, x29
  ldp x29, x30, [sp], 32
  .cfi_def_cfa sp, 0
  ret
)" MORTISE_DETAIL_END(mortise_invoke));
// clang-format on

namespace MORTISE_NAMESPACE::detail {

call_layout::invoker native_invoker() noexcept { return &mortise_invoke; }

}  // namespace MORTISE_NAMESPACE::detail

#endif
