// What differs between the assemblers' directives for ELF, Mach-O and COFF.
//
// Labels start with `L`, which Mach-O needs for a label that does not start a function. They have
// names, because with -masm=intel Clang reads `1b` as a binary number.
#pragma once

#include <mortise/base/platform.h>

// Gives a declaration the symbol that assembly uses, on systems that would add an underscore too.
#define MORTISE_DETAIL_SYMBOL(name) __asm__(#name)

// BEGIN and END enclose a function that only this program or shared library can see. DWARF and SEH
// enclose directives for unwinding, of which each system uses one kind.
// clang-format off
#if defined(MORTISE_DETAIL_WINDOWS)
#define MORTISE_DETAIL_BEGIN(name) ".globl " #name "\n.balign 32\n.seh_proc " #name "\n" #name ":\n"
#define MORTISE_DETAIL_END(name) ".seh_endproc\n"
#define MORTISE_DETAIL_DWARF(text)
#define MORTISE_DETAIL_SEH(text) text "\n"
#elif defined(MORTISE_DETAIL_MACOS)
#define MORTISE_DETAIL_BEGIN(name) \
  ".text\n.globl " #name "\n.private_extern " #name "\n.balign 64\n" #name ":\n.cfi_startproc\n"
#define MORTISE_DETAIL_END(name) ".cfi_endproc\n"
#define MORTISE_DETAIL_DWARF(text) text "\n"
#define MORTISE_DETAIL_SEH(text)
#else
#define MORTISE_DETAIL_BEGIN(name)                                                           \
  ".pushsection .text." #name ", \"ax\", %progbits\n.globl " #name "\n.hidden " #name "\n"  \
  ".type " #name ", %function\n.balign 64\n" #name ":\n.cfi_startproc\n"
#define MORTISE_DETAIL_END(name) ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection\n"
#define MORTISE_DETAIL_DWARF(text) text "\n"
#define MORTISE_DETAIL_SEH(text)
#endif

// Assembles x86-64 text in AT&T syntax, whatever -masm says. Clang restores its own syntax
// afterwards. GCC must be told to restore it, which only an asm statement inside a function can do;
// that function is never called. On Windows, functions cannot nest, so the text ends that function,
// and then begins another for GCC to end.
#ifdef __clang__
#define MORTISE_DETAIL_X86_64(name, text) asm(".att_syntax\n" text);
#else
#define MORTISE_DETAIL_X86_64(name, text)                                               \
  MORTISE_USED static void assemble_##name() {                                          \
    asm(".att_syntax\n" MORTISE_DETAIL_SEH(".seh_endproc") text                         \
        MORTISE_DETAIL_SEH(".seh_proc Lafter_" #name "\nLafter_" #name ":\n.seh_endprologue")); \
    asm volatile("{|.intel_syntax noprefix}" : : : "memory");                           \
  }
#endif
// clang-format on
