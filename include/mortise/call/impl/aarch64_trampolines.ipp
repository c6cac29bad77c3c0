// The static pool of callback addresses on AArch64. x86_64_trampolines.ipp explains the design.
#pragma once

#ifdef __aarch64__

#include <mortise/call/impl/callback_shape.h>

// A trampoline moves the eighth integer argument from x7 to x9, and puts its slot's address in x7.
// `hint 34` is `bti c`, for assemblers that lack that name.
asm(R"(
  .pushsection .text.mortise_trampolines, "ax", %progbits
  .globl mortise_trampolines, mortise_general_entry
  .hidden mortise_trampolines, mortise_general_entry
  .balign 32
mortise_trampolines:
  .set .Lmortise_index, 0
  .rept 2048
  hint 34
  mov x9, x7
  adrp x7, mortise_callback_slots + 40 * .Lmortise_index
  add x7, x7, :lo12:mortise_callback_slots + 40 * .Lmortise_index
  ldr x16, [x7]
  br x16
  .balign 32
  .set .Lmortise_index, .Lmortise_index + 1
  .endr

  .type mortise_general_entry, %function
mortise_general_entry:
  .cfi_startproc
  hint 34
  stp x29, x30, [sp, -224]!
  .cfi_def_cfa_offset 224
  .cfi_offset x29, -224
  .cfi_offset x30, -216
  mov x29, sp
  stp x0, x1, [sp, 16]
  stp x2, x3, [sp, 32]
  stp x4, x5, [sp, 48]
  stp x6, x9, [sp, 64]
  str x8, [sp, 80]
  stp q0, q1, [sp, 96]
  stp q2, q3, [sp, 128]
  stp q4, q5, [sp, 160]
  stp q6, q7, [sp, 192]
  mov x0, x7
  add x1, sp, 16
  add x2, sp, 224
  mov x3, x30
  bl mortise_dispatch_callback
  ldp x0, x1, [sp, 16]
  ldp q0, q1, [sp, 96]
  ldp q2, q3, [sp, 128]
  ldp x29, x30, [sp], 224
  .cfi_def_cfa_offset 0
  ret
  .cfi_endproc
  .size mortise_general_entry, . - mortise_general_entry
  .popsection
)");

namespace MORTISE_NAMESPACE::detail {

char* first_trampoline() noexcept { return mortise_trampolines; }

}  // namespace MORTISE_NAMESPACE::detail

#endif
