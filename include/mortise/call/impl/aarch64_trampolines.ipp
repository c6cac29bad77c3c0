// The trampolines of trampoline_pool.h, and the general entry, for AArch64.
#pragma once

#ifdef __aarch64__

#include <mortise/call/impl/callback_shape.h>
#include <mortise/call/impl/trampoline_pool.h>

#ifdef MORTISE_DETAIL_MACOS
#define MORTISE_DETAIL_SLOT_PAGE "mortise_callback_slots@PAGE"
#define MORTISE_DETAIL_SLOT_OFFSET "mortise_callback_slots@PAGEOFF"
#else
#define MORTISE_DETAIL_SLOT_PAGE "mortise_callback_slots"
#define MORTISE_DETAIL_SLOT_OFFSET ":lo12:mortise_callback_slots"
#endif

// A trampoline moves the eighth integer argument from x7 to x9, and puts its slot's address in x7.
// The movable trampoline is the last. `hint 34` is `bti c`, for assemblers that lack that name.
// clang-format off
asm(MORTISE_DETAIL_BEGIN(mortise_trampolines) R"(
  .set Lmortise_index, 0
  .rept 2048
  hint 34
  mov x9, x7
  adrp x7, )" MORTISE_DETAIL_SLOT_PAGE R"( + 40 * Lmortise_index
  add x7, x7, )" MORTISE_DETAIL_SLOT_OFFSET R"( + 40 * Lmortise_index
  ldr x16, [x7]
  br x16
  .fill 8, 1, 0
  .set Lmortise_index, Lmortise_index + 1
  .endr
Lmortise_movable:
  hint 34
  mov x9, x7
  adr x7, Lmortise_movable + 65536
  ldr x16, [x7]
  br x16
  .fill 12, 1, 0
)" MORTISE_DETAIL_END(mortise_trampolines)

MORTISE_DETAIL_BEGIN(mortise_general_entry) R"(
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
)" MORTISE_DETAIL_END(mortise_general_entry));
// clang-format on

namespace MORTISE_NAMESPACE::detail {

assembled_trampolines trampolines() noexcept { return assembled_trampolines{mortise_trampolines}; }

}  // namespace MORTISE_NAMESPACE::detail

#endif
