// The static pool of callback addresses. It is assembled with the library, so no page is ever both
// writable and executable. C++ cannot say this: each address must pass on its own identity and
// leave every argument as it is.
#include <cstddef>

#include "src/call/callback_shape.h"

namespace mortise::detail {

// `used`, because link-time optimisation does not see the references in the assembly below.
[[gnu::used]] callback_slot mortise_callback_slots[static_callback_count];

#ifdef __x86_64__

// The numbers in the text below.
constexpr std::size_t trampoline_size = 32;
static_assert(static_callback_count == 2048 && sizeof(callback_slot) == 40 &&
              offsetof(callback_slot, entry) == 0);
static_assert(sizeof(register_image) == 192 && offsetof(register_image, vectors) == 64);

// A trampoline moves the sixth integer argument to r10, and puts its slot in that one's place.
// The general entry saves the registers as an image, and loads the result from the same image.
//
// The text selects AT&T syntax, whatever -masm says. Clang restores its own syntax afterwards. GCC
// must be told to, which only an asm statement in a function can do; the function is never called.
// Labels have names, because with -masm=intel Clang reads `1b` as a binary number.
// clang-format off
#ifndef __clang__
[[gnu::used]] static void assemble_trampolines() {
#endif
asm(R"(
  .att_syntax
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
  subq $200, %rsp
  .cfi_def_cfa_offset 208
  movq %rdi, (%rsp)
  movq %rsi, 8(%rsp)
  movq %rdx, 16(%rsp)
  movq %rcx, 24(%rsp)
  movq %r8, 32(%rsp)
  movq %r10, 40(%rsp)
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
  movq %xmm\n, 64 + 16 * \n(%rsp)
  .endr
  movq %rdi, %rcx
  movq %r9, %rdi
  movq %rsp, %rsi
  leaq 208(%rsp), %rdx
  callq mortise_dispatch_callback
  testq %rax, %rax
  jnz .Lmortise_x87_result
.Lmortise_return:
  movq (%rsp), %rax
  movq 8(%rsp), %rdx
  movq 64(%rsp), %xmm0
  movq 80(%rsp), %xmm1
  .cfi_remember_state
  addq $200, %rsp
  .cfi_def_cfa_offset 8
  retq
  .cfi_restore_state
.Lmortise_x87_result:
  cmpq $1, %rax
  je .Lmortise_last_x87_part
  fldt 80(%rsp)
.Lmortise_last_x87_part:
  fldt 64(%rsp)
  jmp .Lmortise_return
  .cfi_endproc
  .size mortise_general_entry, . - mortise_general_entry
  .popsection
)");
#ifndef __clang__
asm volatile("{|.intel_syntax noprefix}" : : : "memory");
}
#endif
// clang-format on

extern "C" [[gnu::visibility("hidden")]] char mortise_trampolines[];
extern "C" [[gnu::visibility("hidden")]] char mortise_general_entry[];

void* trampoline_at(std::size_t index) noexcept {
  return mortise_trampolines + trampoline_size * index;
}
void* general_callback_entry() noexcept { return mortise_general_entry; }

#else

void* trampoline_at(std::size_t /*index*/) noexcept { return nullptr; }
void* general_callback_entry() noexcept { return nullptr; }

#endif

}  // namespace mortise::detail
