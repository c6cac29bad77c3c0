// Assembles text in AT&T syntax, whatever -masm says.
//
// Clang restores its own syntax afterwards. GCC must be told to restore it, which only an asm
// statement inside a function can do; that function is never called. Labels must have names,
// because with -masm=intel Clang reads `1b` as a binary number.
#pragma once

#ifdef __clang__
#define MORTISE_X86_64_ASSEMBLY(name, text) asm(".att_syntax\n" text);
#else
#define MORTISE_X86_64_ASSEMBLY(name, text)                   \
  MORTISE_USED static void assemble_##name() {                \
    asm(".att_syntax\n" text);                                \
    asm volatile("{|.intel_syntax noprefix}" : : : "memory"); \
  }
#endif
