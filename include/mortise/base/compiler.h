// Macros for Mortise's versioned namespace, and for the compiler's attributes and hints.
#pragma once

// Symbols carry the version, so code that was compiled against another version's headers fails to
// link, and two versions can share a process. The version must match that in MODULE.bazel.
#define MORTISE_VERSION_NAME v0_1
#define MORTISE_NAMESPACE mortise::inline MORTISE_VERSION_NAME

// The GNU spelling, unlike [[gnu::...]], may also follow a lambda's parameters.
#define MORTISE_NOINLINE __attribute__((__noinline__))
// Inlined in every build, for a function that takes its caller's stack position or return address.
#define MORTISE_IN_CALLERS_FRAME __attribute__((__always_inline__))
// These two are only for speed, and would make a debug build take up to four times as long.
#ifdef __OPTIMIZE__
#define MORTISE_ALWAYS_INLINE __attribute__((__always_inline__))
// Inlines every call inside the function.
// It would inline the slow paths too, wherever their definitions are visible, and take minutes to
// compile. So each compiled function that a flattened one calls is MORTISE_NOINLINE.
#define MORTISE_FLATTEN __attribute__((__flatten__))
#else
#define MORTISE_ALWAYS_INLINE
#define MORTISE_FLATTEN
#endif
// The function is rarely called, so it is optimised for size and placed away from the fast paths.
#define MORTISE_COLD __attribute__((__cold__))
#define MORTISE_SLOW_PATH __attribute__((__cold__, __noinline__))
// Each program or shared object has its own copy of the symbol.
#ifdef _WIN32
#define MORTISE_HIDDEN
#else
#define MORTISE_HIDDEN __attribute__((visibility("hidden")))
#endif
// Keeps a symbol that only assembly refers to.
#define MORTISE_USED __attribute__((__used__))
// The function has Microsoft's x64 calling convention, on any system.
#define MORTISE_MS_ABI __attribute__((__ms_abi__))
#define MORTISE_WEAK __attribute__((__weak__))
// The function runs at exit, or when its shared object is unloaded. A lower `order` runs later.
#define MORTISE_AT_UNLOAD(order) __attribute__((destructor(order)))

// C++26 reflection, as g++ 16 has it with -std=c++26 -freflection.
#if defined(__cpp_impl_reflection) && __has_include(<meta>)
#define MORTISE_DETAIL_HAS_REFLECTION
#endif

// Mortise and its users may each be built with or without exceptions. A function whose body depends
// on that choice gets two symbols, or the linker would pick one behaviour for both.
#ifdef __cpp_exceptions
#define MORTISE_DETAIL_MAY_THROW __attribute__((abi_tag("throws")))
#else
#define MORTISE_DETAIL_MAY_THROW
#endif

// Exemptions from Clang's checks of indirect calls. -fsanitize=cfi allows only targets that were
// compiled with that flag into the same binary. The check would therefore reject a library's
// symbols, the trampolines of callbacks, and Mortise's own code if built without the flag. An
// exemption covers the body of one function, so a lambda needs its own exemption.
#ifdef __clang__
// For a function that calls through a pointer that Mortise's compiled code may have supplied.
#define MORTISE_DETAIL_ANY_TARGET __attribute__((no_sanitize("cfi-icall")))
// For a function that calls C, or calls a thunk through another prototype. See abi.h.
#define MORTISE_DETAIL_ANY_PROTOTYPE __attribute__((no_sanitize("function", "cfi-icall")))
// For a class with virtual functions, from which Mortise's compiled code derives classes.
#define MORTISE_DETAIL_ANY_SUBCLASS [[clang::lto_visibility_public]]
#else
#define MORTISE_DETAIL_ANY_TARGET
#define MORTISE_DETAIL_ANY_PROTOTYPE
#define MORTISE_DETAIL_ANY_SUBCLASS
#endif

#if defined(__SANITIZE_ADDRESS__)
#define MORTISE_DETAIL_HAS_ASAN true
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define MORTISE_DETAIL_HAS_ASAN true
#endif
#endif
#ifndef MORTISE_DETAIL_HAS_ASAN
#define MORTISE_DETAIL_HAS_ASAN false
#endif

namespace MORTISE_NAMESPACE::detail {

// Branch hints for conditions that are returned or combined, where [[likely]] cannot be written.
MORTISE_ALWAYS_INLINE constexpr bool usually(bool condition) noexcept {
  return __builtin_expect(condition, true) != 0;
}
MORTISE_ALWAYS_INLINE constexpr bool rarely(bool condition) noexcept {
  return __builtin_expect(condition, false) != 0;
}

}  // namespace MORTISE_NAMESPACE::detail
