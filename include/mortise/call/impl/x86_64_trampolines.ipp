// The trampolines of trampoline_pool.h for x86-64, and the general entry for System V. These cannot
// be written in C++: each trampoline must pass on its own identity, and leave every argument
// intact.
#pragma once

#ifdef __x86_64__

#include <mortise/call/impl/callback_shape.h>
#include <mortise/call/impl/trampoline_pool.h>

// r9 is the last integer register of both conventions. A trampoline moves that argument to r10, and
// puts its slot's address in r9. The movable trampoline is the last.
// clang-format off
MORTISE_DETAIL_X86_64(trampolines, MORTISE_DETAIL_BEGIN(mortise_trampolines)
MORTISE_DETAIL_SEH(".seh_endprologue") R"(
  .set Lmortise_index, 0
  .rept 2048
  endbr64
  movq %r9, %r10
  leaq mortise_callback_slots + 40 * Lmortise_index(%rip), %r9
  jmpq *(%r9)
  .fill 15, 1, 0xcc
  .set Lmortise_index, Lmortise_index + 1
  .endr
  endbr64
  movq %r9, %r10
  leaq 65536 - 14(%rip), %r9
  jmpq *(%r9)
  .fill 15, 1, 0xcc
)" MORTISE_DETAIL_END(mortise_trampolines))

// The general entry saves the registers in a register_image, and loads the result from that image.
#ifdef MORTISE_DETAIL_POSIX
MORTISE_DETAIL_X86_64(general_entry, MORTISE_DETAIL_BEGIN(mortise_general_entry) R"(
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
  jnz Lmortise_x87_result
Lmortise_return:
  movq (%rsp), %rax
  movq 8(%rsp), %rdx
  movq 80(%rsp), %xmm0
  movq 96(%rsp), %xmm1
  .cfi_remember_state
  addq $216, %rsp
  .cfi_def_cfa_offset 8
  retq
  .cfi_restore_state
Lmortise_x87_result:
  cmpq $1, %rax
  je Lmortise_last_x87_part
  fldt 96(%rsp)
Lmortise_last_x87_part:
  fldt 80(%rsp)
  jmp Lmortise_return
)" MORTISE_DETAIL_END(mortise_general_entry))
#endif
// clang-format on

namespace MORTISE_NAMESPACE::detail {

assembled_trampolines trampolines() noexcept { return assembled_trampolines{mortise_trampolines}; }

}  // namespace MORTISE_NAMESPACE::detail

#endif
