// The static pool of callback addresses. It is assembled with the library, so no page is ever both
// writable and executable. This cannot be written in C++: each trampoline must pass on its own
// identity, and leave every argument unchanged.
#pragma once

#ifdef __x86_64__

#include <mortise/call/impl/callback_shape.h>
#include <mortise/call/impl/x86_64_assembly.h>

// A trampoline moves the sixth integer argument from r9 to r10, and puts its slot's address in r9.
// The general entry saves the registers in a register_image, and loads the result from that image.
MORTISE_X86_64_ASSEMBLY(trampolines, R"(
  .pushsection .text.mortise_trampolines, "ax", @progbits
  .globl mortise_trampolines, mortise_general_entry
  .hidden mortise_trampolines, mortise_general_entry
  .balign 32
mortise_trampolines:
  .set .Lmortise_index, 0
  .rept 2048
  endbr64
  movq %r9, %r10
  leaq mortise_callback_slots + 40 * .Lmortise_index(%rip), %r9
  jmpq *(%r9)
  .balign 32, 0xcc
  .set .Lmortise_index, .Lmortise_index + 1
  .endr

  .type mortise_general_entry, @function
mortise_general_entry:
  .cfi_startproc
  endbr64
  subq $216, %rsp
  .cfi_def_cfa_offset 224
  movq %rdi, (%rsp)
  movq %rsi, 8(%rsp)
  movq %rdx, 16(%rsp)
  movq %rcx, 24(%rsp)
  movq %r8, 32(%rsp)
  movq %r10, 40(%rsp)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movq %xmm\n, 80 + 16 * \n(%rsp)
  .endr
  movq %r9, %rdi
  movq %rsp, %rsi
  leaq 224(%rsp), %rdx
  movq 216(%rsp), %rcx
  callq mortise_dispatch_callback
  testq %rax, %rax
  jnz .Lmortise_x87_result
.Lmortise_return:
  movq (%rsp), %rax
  movq 8(%rsp), %rdx
  movq 80(%rsp), %xmm0
  movq 96(%rsp), %xmm1
  .cfi_remember_state
  addq $216, %rsp
  .cfi_def_cfa_offset 8
  retq
  .cfi_restore_state
.Lmortise_x87_result:
  cmpq $1, %rax
  je .Lmortise_last_x87_part
  fldt 96(%rsp)
.Lmortise_last_x87_part:
  fldt 80(%rsp)
  jmp .Lmortise_return
  .cfi_endproc
  .size mortise_general_entry, . - mortise_general_entry
  .popsection
)")

namespace MORTISE_NAMESPACE::detail {

char* first_trampoline() noexcept { return mortise_trampolines; }

}  // namespace MORTISE_NAMESPACE::detail

#endif
