// mortise_invoke for System V: loads a frame into the registers and the stack, calls C, and saves
// every result register. C++ cannot build a stack of a size and alignment chosen at run time.
#pragma once

#include <mortise/call/impl/layouts.h>

#if defined(__x86_64__) && defined(MORTISE_DETAIL_POSIX)

// layouts.h asserts the offsets. The stack is written from the top down, so that no guard page is
// skipped. Six bytes of each x87 result are padding, which is zeroed so that it cannot leak old
// stack contents.
// clang-format off
MORTISE_DETAIL_X86_64(invoker, MORTISE_DETAIL_BEGIN(mortise_invoke) R"(
  endbr64
  pushq %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  pushq %rcx
  pushq 16(%rdi)
  movq %rsi, %r11
  movq %rdx, %r10
  movq (%rdi), %rcx
  testq %rcx, %rcx
  jnz Lmortise_build_stack
Lmortise_load_registers:
  movq (%r10), %rdi
  movq 8(%r10), %rsi
  movq 16(%r10), %rdx
  movq 24(%r10), %rcx
  movq 32(%r10), %r8
  movq 40(%r10), %r9
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movq 80 + 16 * \n(%r10), %xmm\n
  .endr
  movl $8, %eax
  callq *%r11
  movq -8(%rbp), %rcx
  movq %rax, (%rcx)
  movq %rdx, 8(%rcx)
  movq %xmm0, 80(%rcx)
  movq %xmm1, 96(%rcx)
  cmpq $0, -16(%rbp)
  jne Lmortise_pop_x87
Lmortise_invoked:
  .cfi_remember_state
  leave
  .cfi_def_cfa %rsp, 8
  retq
  .cfi_restore_state
Lmortise_build_stack:
  movq 8(%rdi), %rax
  negq %rax
  subq %rcx, %rsp
  andq %rax, %rsp
Lmortise_copy_word:
  movq 200(%r10, %rcx), %rax
  movq %rax, -8(%rsp, %rcx)
  subq $8, %rcx
  jnz Lmortise_copy_word
  jmp Lmortise_load_registers
Lmortise_pop_x87:
  movq $0, 88(%rcx)
  fstpt 80(%rcx)
  cmpq $1, -16(%rbp)
  je Lmortise_invoked
  movq $0, 104(%rcx)
  fstpt 96(%rcx)
  jmp Lmortise_invoked
)" MORTISE_DETAIL_END(mortise_invoke))
// clang-format on

namespace MORTISE_NAMESPACE::detail {

call_layout::invoker native_invoker() noexcept { return &mortise_invoke; }

}  // namespace MORTISE_NAMESPACE::detail

#endif
