// The invoker and the callbacks' general entry for Microsoft's x64 convention.
//
// The assembly is entered, and calls C++, by that same convention. So one text serves Windows and
// the ms_abi functions of other systems, where the compiler translates on either side.
#pragma once

#ifdef __x86_64__

#include <mortise/call/impl/assembly.h>
#include <mortise/call/impl/callback_shape.h>

// layouts.h asserts the offsets. A caller leaves 32 bytes below the stack arguments, in which the
// callee may save the four argument registers. The stack is written from the top down, so that no
// guard page is skipped.
// clang-format off
MORTISE_DETAIL_X86_64(microsoft,
MORTISE_DETAIL_BEGIN(mortise_invoke_microsoft) R"(
  endbr64
  pushq %rbp
)" MORTISE_DETAIL_DWARF(".cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16")
   MORTISE_DETAIL_SEH(".seh_pushreg %rbp") R"(
  movq %rsp, %rbp
)" MORTISE_DETAIL_DWARF(".cfi_def_cfa_register %rbp")
   MORTISE_DETAIL_SEH(".seh_setframe %rbp, 0\n.seh_endprologue") R"(
  movq %r9, 16(%rbp)
  movq %rdx, %r11
  movq %r8, %r10
  movq (%rcx), %rcx
  testb $8, %cl
  jz Lmortise_stack_is_even
  pushq %rcx
Lmortise_stack_is_even:
  jrcxz Lmortise_load_positions
Lmortise_push_word:
  pushq 200(%r10, %rcx)
  subq $8, %rcx
  jnz Lmortise_push_word
Lmortise_load_positions:
  subq $32, %rsp
  movq (%r10), %rcx
  movq 8(%r10), %rdx
  movq 16(%r10), %r8
  movq 24(%r10), %r9
  .irp n, 0, 1, 2, 3
  movq 80 + 16 * \n(%r10), %xmm\n
  .endr
  callq *%r11
  movq 16(%rbp), %rcx
  movq %rax, (%rcx)
  movaps %xmm0, 80(%rcx)
  leaq (%rbp), %rsp
  popq %rbp
)" MORTISE_DETAIL_DWARF(".cfi_def_cfa %rsp, 8") R"(
  retq
)" MORTISE_DETAIL_END(mortise_invoke_microsoft)

MORTISE_DETAIL_BEGIN(mortise_microsoft_entry) R"(
  endbr64
  subq $248, %rsp
)" MORTISE_DETAIL_DWARF(".cfi_def_cfa_offset 256")
   MORTISE_DETAIL_SEH(".seh_stackalloc 248\n.seh_endprologue") R"(
  movq %rcx, 32(%rsp)
  movq %rdx, 40(%rsp)
  movq %r8, 48(%rsp)
  movq %r10, 56(%rsp)
  .irp n, 0, 1, 2, 3
  movq %xmm\n, 112 + 16 * \n(%rsp)
  .endr
  movq %r9, %rcx
  leaq 32(%rsp), %rdx
  leaq 288(%rsp), %r8
  callq mortise_dispatch_microsoft
  movq 32(%rsp), %rax
  movaps 112(%rsp), %xmm0
  addq $248, %rsp
)" MORTISE_DETAIL_DWARF(".cfi_def_cfa_offset 8") R"(
  retq
)" MORTISE_DETAIL_END(mortise_microsoft_entry))
// clang-format on

namespace MORTISE_NAMESPACE::detail {

extern "C" {
MORTISE_HIDDEN MORTISE_MS_ABI void mortise_invoke_microsoft(const invocation& how, void* address,
                                                            const register_image* frame,
                                                            register_image* results)
    MORTISE_DETAIL_SYMBOL(mortise_invoke_microsoft);
MORTISE_HIDDEN void mortise_microsoft_entry() MORTISE_DETAIL_SYMBOL(mortise_microsoft_entry);
MORTISE_HIDDEN MORTISE_MS_ABI void mortise_dispatch_microsoft(const callback_slot* slot,
                                                              register_image* registers,
                                                              unsigned char* stack)
    MORTISE_DETAIL_SYMBOL(mortise_dispatch_microsoft);
}

// `used`, because link-time optimisation does not see the call in the assembly. No system enters a
// signal handler by this convention.
MORTISE_USED MORTISE_MS_ABI void mortise_dispatch_microsoft(const callback_slot* slot,
                                                            register_image* registers,
                                                            unsigned char* stack) {
  mortise_dispatch_callback(slot, registers, stack, nullptr);
}

call_layout::invoker microsoft_invoker() noexcept {
  return [](const invocation& how, void* address, const register_image* frame,
            register_image* results) {
    mortise_invoke_microsoft(how, address, frame, results);
    return result_registers{results->integers[0],
                            __builtin_bit_cast(double, read_word(results->vectors[0], 8))};
  };
}

void* microsoft_entry() noexcept { return reinterpret_cast<void*>(&mortise_microsoft_entry); }

}  // namespace MORTISE_NAMESPACE::detail

#endif
