// The system that the tests are built for. test/systems builds them for others than this machine.
#pragma once

#include <mortise/types/target.h>

#include <string>

inline constexpr mortise::target_facts native_facts = mortise::facts_of(mortise::target::native);
inline constexpr bool is_windows = native_facts.system == mortise::system_kind::windows;
inline constexpr bool has_glibc = native_facts.system == mortise::system_kind::linux_gnu;
inline constexpr bool has_musl = native_facts.system == mortise::system_kind::linux_musl;
inline constexpr bool is_x86_64 = native_facts.processor == mortise::processor_kind::x86_64;
inline constexpr bool is_system_v = is_x86_64 && !is_windows;
inline constexpr bool has_native_backend = mortise::target::native != mortise::target::other;
#ifdef MORTISE_NO_LIBFFI
inline constexpr bool has_libffi = false;
#else
inline constexpr bool has_libffi = true;
#endif

// The compilers of the build machine that compile for this system, and what runs their programs.
#if defined(TEST_C_COMPILER)
inline const std::string c_compiler = TEST_C_COMPILER;
inline const std::string emulator = TEST_EMULATOR;
inline constexpr bool is_cross_compiled = true;
#else
inline const std::string emulator;
inline constexpr bool is_cross_compiled = false;
#ifdef __clang__
inline const std::string c_compiler = "clang-19";
inline const std::string cxx_compiler = "clang++-19";
#else
inline const std::string c_compiler = "gcc";
inline const std::string cxx_compiler = "g++";
#endif
#endif
inline const std::string program_ending = is_windows ? ".exe" : "";
