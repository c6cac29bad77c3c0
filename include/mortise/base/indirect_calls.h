// Exemptions from Clang's checks of indirect calls, for the calls that those checks cannot follow.
//
// -fsanitize=cfi allows only targets that were compiled with it into the same binary. That rules
// out a library's symbols, callbacks' trampolines, and Mortise's own code unless it was built so.
// An exemption covers the body of one function, so a lambda needs its own.
#pragma once

#ifdef __clang__
// For a function that calls through a pointer that Mortise's compiled code may have supplied.
#define MORTISE_DETAIL_ANY_TARGET __attribute__((no_sanitize("cfi-icall")))
// For a function that calls C, or calls a thunk through another prototype. See abi.h.
#define MORTISE_DETAIL_ANY_PROTOTYPE [[clang::no_sanitize("function", "cfi-icall")]]
// For a class with virtual functions, from which Mortise's compiled code derives classes.
#define MORTISE_DETAIL_ANY_SUBCLASS [[clang::lto_visibility_public]]
#else
#define MORTISE_DETAIL_ANY_TARGET
#define MORTISE_DETAIL_ANY_PROTOTYPE
#define MORTISE_DETAIL_ANY_SUBCLASS
#endif
