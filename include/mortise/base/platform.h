// Which system Mortise is being compiled for, and the few parts of that system that inline code
// needs. Everything else that depends on the system is behind impl/system.h.
//
// This header includes none of the system's own, so it declares what it uses.
#pragma once

#include <cstdint>

#include <mortise/base/compiler.h>

#if defined(_MSC_VER)
#error "mortise: Microsoft's compiler is not supported; on Windows, use MinGW-w64"
#elif defined(_WIN32)
#define MORTISE_DETAIL_WINDOWS
#elif defined(__APPLE__)
#define MORTISE_DETAIL_POSIX
#define MORTISE_DETAIL_MACOS
#elif defined(__linux__) && !defined(__BIONIC__)
#define MORTISE_DETAIL_POSIX
#define MORTISE_DETAIL_LINUX
// musl has no macro of its own.
#ifdef __GLIBC__
#define MORTISE_DETAIL_GLIBC
#endif
#else
#error "mortise: this library runs only on Linux, Windows and macOS"
#endif

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "mortise: only little-endian 64-bit machines can run this library"
#endif
#if defined(MORTISE_DETAIL_WINDOWS) && !defined(__x86_64__)
#error "mortise: on Windows, only x86-64 is supported"
#endif

// NOLINTBEGIN(*-reserved-identifier,*-redundant-declaration): these are the system's names
#if defined(MORTISE_DETAIL_GLIBC) && __has_include(<sys/single_threaded.h>)
extern "C" char __libc_single_threaded;
#define MORTISE_DETAIL_IS_SINGLE_THREADED (__libc_single_threaded != 0)
#else
#define MORTISE_DETAIL_IS_SINGLE_THREADED false
#endif

#ifdef MORTISE_DETAIL_WINDOWS
extern "C" {
__declspec(dllimport) unsigned long GetLastError();
__declspec(dllimport) void SetLastError(unsigned long code);
// The index of this module's thread-local block, and the directory whose first word is the address
// of that block's template.
extern const std::uint32_t mortise_tls_index __asm__("_tls_index");
extern const std::uintptr_t mortise_tls_template __asm__("_tls_used");
}
#endif
// NOLINTEND(*-reserved-identifier,*-redundant-declaration)

// GCC emulates thread_local on Windows. Each access is a call that takes a lock, and the variables
// are freed before the thread's exit handlers run. So per_thread uses the system's own storage.
#if defined(MORTISE_DETAIL_WINDOWS) && !defined(__clang__)
#define MORTISE_DETAIL_RELOCATES_THREAD_LOCALS
// The linker sorts these sections by name, and the block ends at .tls$ZZZ.
#define MORTISE_DETAIL_PER_THREAD __attribute__((section(".tls$MORTISE")))
#else
#define MORTISE_DETAIL_PER_THREAD thread_local
#endif

namespace MORTISE_NAMESPACE {

enum class system_kind : std::uint8_t { linux_gnu, linux_musl, windows, macos };

namespace detail {

inline constexpr system_kind this_system =
#if defined(MORTISE_DETAIL_WINDOWS)
    system_kind::windows;
#elif defined(MORTISE_DETAIL_MACOS)
    system_kind::macos;
#elif defined(MORTISE_DETAIL_GLIBC)
    system_kind::linux_gnu;
#else
    system_kind::linux_musl;
#endif

// A variable of which each thread has its own copy. Declare it at namespace scope, as
// `constinit MORTISE_DETAIL_PER_THREAD`. T must be trivially destructible.
template <class T>
class per_thread {
 public:
  // The calling thread's copy.
  MORTISE_ALWAYS_INLINE T& operator()() noexcept {
#ifdef MORTISE_DETAIL_RELOCATES_THREAD_LOCALS
    const std::uintptr_t* blocks = nullptr;
    T* in_template = &variable_;
    // The second operand hides the address, or GCC would take the template for the variable.
    asm("mov {%%gs:0x58, %0|%0, gs:0x58}" : "=r"(blocks), "+r"(in_template));
    return *reinterpret_cast<T*>(blocks[mortise_tls_index] - mortise_tls_template +
                                 reinterpret_cast<std::uintptr_t>(in_template));
#elif defined(__PIC__) && !defined(__PIE__)
    // In a shared library the address takes a call, which GCC would repeat at each use.
    T* own = &variable_;
    asm("" : "+r"(own));
    return *own;
#else
    return variable_;
#endif
  }

 private:
  T variable_{};
};

// What Windows' GetLastError() returns. On other systems it is empty, and using it costs nothing.
struct last_error_code {
#ifdef MORTISE_DETAIL_WINDOWS
  static last_error_code current() noexcept { return {GetLastError()}; }
  static last_error_code of(std::uint32_t code) noexcept { return {code}; }
  void make_current() const noexcept { SetLastError(number); }

  std::uint32_t number = 0;
#else
  MORTISE_ALWAYS_INLINE static last_error_code current() noexcept { return {}; }
  static last_error_code of(std::uint32_t /*code*/) noexcept { return {}; }
  MORTISE_ALWAYS_INLINE void make_current() const noexcept {}

  static constexpr std::uint32_t number = 0;
#endif
};

}  // namespace detail
}  // namespace MORTISE_NAMESPACE
