// One callee as a function, an inline function and a macro.
#pragma once

int add_ints(int a, int b);
static inline int add_inline(int a, int b) { return a + b; }
#define ADD_MACRO(a, b) ((a) + (b))
