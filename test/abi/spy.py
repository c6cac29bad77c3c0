"""Runs code that Clang compiled for macOS on Linux, and records where its arguments were.

Clang can write Apple's calling convention into an ELF object. The oracle then calls each function
through a *spy*, which copies the registers and the stack before the call and after it.
"""

import subprocess
from pathlib import Path

STACK_BYTES = 3072

# A snapshot is 10 integer registers (the last is the stack pointer), 8 vector registers of 16
# bytes, 2 x87 registers of 16 bytes, and the stack.
RECORDER = r"""
#include <stdarg.h>
#include <stdio.h>
unsigned char before[240 + STACK_BYTES] __attribute__((aligned(16)));
unsigned char after[240 + STACK_BYTES] __attribute__((aligned(16)));
void *spied, *return_address;
void spy(void);
void *spy_on(void *function) { spied = function; return spy; }
static void show(const char *name, const unsigned char *bytes) {
  printf("\"%s\":\"", name);
  for (int at = 0; at < sizeof before; ++at) printf("%02x", bytes[at]);
  printf("\",");
}
void show_spied(void) { show("before", before); show("after", after); }
#define TEXT(x) #x
#define NUMBER(x) TEXT(x)
#ifdef __aarch64__
/* Apple's va_list points to the stack. This one has no registers left. */
int apple_vprintf(const char *format, void *stack) {
  struct { void *stack, *integers, *vectors; int integers_left, vectors_left; } list = {stack};
  return vprintf(format, *(va_list *)&list);
}
__asm__(".macro snapshot to\n adrp x9, \\to\n add x9, x9, :lo12:\\to\n"
        ".irp n, 0,1,2,3,4,5,6,7,8\n str x\\n, [x9, 8 * \\n]\n .endr\n"
        ".irp n, 0,1,2,3,4,5,6,7\n str q\\n, [x9, 80 + 16 * \\n]\n .endr\n"
        "mov x10, sp\n str x10, [x9, 72]\n add x9, x9, 240\n mov x11, " NUMBER(STACK_BYTES) "\n"
        "1: subs x11, x11, 8\n ldr x12, [x10, x11]\n str x12, [x9, x11]\n b.ne 1b\n .endm\n"
        ".text\n .globl spy\n spy: snapshot before\n"
        "adrp x9, return_address\n str x30, [x9, :lo12:return_address]\n"
        "adrp x9, spied\n ldr x9, [x9, :lo12:spied]\n blr x9\n snapshot after\n"
        "adrp x9, return_address\n ldr x30, [x9, :lo12:return_address]\n ret\n");
#else
int apple_vprintf(const char *format, va_list list) { return vprintf(format, list); }
/* fxsave copies the x87 registers without popping them. */
unsigned char state[512] __attribute__((aligned(16)));
__asm__(".macro snapshot to, first, second, third\n"
        ".set at, 0\n .irp r, \\first, \\second, \\third, rcx, r8, r9\n"
        "mov %\\r, \\to + at(%rip)\n .set at, at + 8\n .endr\n mov %rsp, \\to + 72(%rip)\n"
        ".irp n, 0,1,2,3,4,5,6,7\n movaps %xmm\\n, \\to + 80 + 16 * \\n(%rip)\n .endr\n"
        "fxsave state(%rip)\n .irp n, 0, 16\n movaps state + 32 + \\n(%rip), %xmm8\n"
        "movaps %xmm8, \\to + 208 + \\n(%rip)\n .endr\n"
        "lea \\to + 240(%rip), %r10\n mov $" NUMBER(STACK_BYTES) ", %r11\n"
        "1: movups -16(%rsp, %r11), %xmm8\n movups %xmm8, -16(%r10, %r11)\n"
        "sub $16, %r11\n jnz 1b\n .endm\n"
        ".text\n .globl spy\n spy: popq return_address(%rip)\n snapshot before, rdi, rsi, rdx\n"
        "call *spied(%rip)\n snapshot after, rax, rdx, rdx\n"
        "pushq return_address(%rip)\n ret\n");
#endif
int apple_main(void);
int main(void) { volatile char room[STACK_BYTES]; room[0] = 0; apple_main(); return room[0]; }
"""

PRINTF = """
int apple_vprintf(const char *, __builtin_va_list);
int printf(const char *format, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, format);
  return apple_vprintf(format, list);
}
"""


def build_oracle(folder: Path, processor: str) -> None:
    """Link the folder's corpus.c and oracle.c, as compiled for macOS, into a Linux program."""

    def run(command: str) -> None:
        subprocess.run(command.split(), cwd=folder, check=True)

    (folder / "recorder.c").write_text(RECORDER)
    (folder / "printf.c").write_text(PRINTF)
    flags = "-w -ffreestanding -fno-stack-protector -Dmain=apple_main -Dprintf=apple_printf"
    for name in ("corpus", "oracle", "printf"):
        if processor == "aarch64":
            run(f"clang-19 --target=arm64-apple-macos11-elf {flags} -c {name}.c")
        else:  # Here only the front end knows of Apple, and it will not write ELF.
            run(f"clang-19 --target=x86_64-apple-macos11 {flags} -emit-llvm -c {name}.c")
            run(f"clang-19 --target=x86_64-linux-gnu -w -fPIC -c {name}.bc")
    run(
        f"{processor}-linux-gnu-gcc -w -static -DSTACK_BYTES={STACK_BYTES} "
        "recorder.c corpus.o oracle.o printf.o -o oracle"
    )
