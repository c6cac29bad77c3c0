// What Linux adds to posix_threads.ipp, with glibc or with musl.
#pragma once

#include <mortise/base/impl/system.h>

#ifdef MORTISE_DETAIL_LINUX

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/stack.h>
#include <mortise/base/system/posix.h>

// NOLINTBEGIN(*-reserved-identifier)
// The linker defines this symbol at the start of the program or shared object that has this code.
extern "C" MORTISE_HIDDEN const char __ehdr_start[];
extern "C" MORTISE_WEAK int __asan_address_is_poisoned(const volatile void* address);
// NOLINTEND(*-reserved-identifier)

namespace MORTISE_NAMESPACE::detail::os {
namespace {

// From <linux/membarrier.h>, which a system with musl need not have.
constexpr int fence_own_threads = 1 << 3;
constexpr int register_for_fences = 1 << 4;

bool membarrier(int command) {
  const errno_guard guard;
  const bool succeeded = syscall(SYS_membarrier, command, 0, 0) == 0;
  return succeeded;
}

enum class membarrier_support : std::uint8_t { untried, unavailable, available, withdrawn };
constinit std::atomic<membarrier_support> membarrier_state{membarrier_support::untried};

// A fallback for membarrier: runs this thread on each core in turn. That switches out whichever
// thread was running on the core, and a context switch is a full fence. A core that this thread may
// not use is unavailable to the whole process, so it can be skipped.
bool visit_every_core() {
  cpu_set_t original;
  if (sched_getaffinity(0, sizeof original, &original) != 0) return false;
  bool has_moved = false;
  const auto cores = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF));
  for (std::size_t core = 0; core < cores && core < CPU_SETSIZE; ++core) {
    cpu_set_t one_core{};
    CPU_SET(core, &one_core);
    has_moved |= sched_setaffinity(0, sizeof one_core, &one_core) == 0;
  }
  sched_setaffinity(0, sizeof original, &original);
  return has_moved;
}

// Unmapping a page makes the kernel interrupt each core that runs this process, to flush the core's
// TLB. This fallback is the last resort, since some processors flush with no interrupt.
void unmap_a_written_page() {
  void* const page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) std::abort();
  *static_cast<volatile char*>(page) = 1;
  munmap(page, 1);
}

}  // namespace

int create_unnamed_file(const char* purpose) noexcept { return memfd_create(purpose, MFD_CLOEXEC); }

int create_pipe(int (&ends)[2]) noexcept { return pipe2(ends, O_CLOEXEC); }

void prefer_huge_pages(void* memory, std::size_t size) noexcept {
  madvise(memory, size, MADV_HUGEPAGE);
}

bool has_address_sanitizer() noexcept { return &__asan_address_is_poisoned != nullptr; }

stack_bounds own_stack() noexcept {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  const stack_bounds reported{reinterpret_cast<std::uintptr_t>(lowest), size};
  const std::uintptr_t top = reported.lowest + size;
  // The main thread's stack grows, and musl reports only the part that is mapped by now. The kernel
  // puts the program's name at the very top, and counts its limit from there.
  const std::uintptr_t very_top = getauxval(AT_EXECFN);
  constexpr std::size_t most_assumed = std::size_t{1} << 27;
  rlimit limit{};
  if (this_system == system_kind::linux_gnu || getrlimit(RLIMIT_STACK, &limit) != 0)
    return reported;
  const std::size_t allowed = std::min<std::size_t>(limit.rlim_cur, most_assumed);
  const std::uintptr_t last_page = (very_top - allowed) / 4096 * 4096 + 8192;
  const bool is_main = getpid() == syscall(SYS_gettid) && top > last_page && top <= very_top + 4096;
  return is_main ? stack_bounds{last_page, top - last_page} : reported;
}

std::uintptr_t fiber_return_address() noexcept {
#if defined(MORTISE_DETAIL_GLIBC) && (defined(__x86_64__) || defined(__aarch64__))
  alignas(16) std::uintptr_t stack[32]{};
  ucontext_t fiber{};
  fiber.uc_stack.ss_sp = stack;
  fiber.uc_stack.ss_size = sizeof stack;
  makecontext(&fiber, [] {}, 0);
#ifdef __x86_64__
  return *reinterpret_cast<const std::uintptr_t*>(fiber.uc_mcontext.gregs[REG_RSP]);
#else
  return fiber.uc_mcontext.regs[30];
#endif
#else
  return 0;
#endif
}

bool is_unloading() noexcept {
  const bool is_in_program =
      getauxval(AT_PHDR) - reinterpret_cast<std::uintptr_t>(__ehdr_start) < getauxval(AT_PAGESZ);
  if (is_in_program || this_system == system_kind::linux_musl) return false;  // musl never unloads.
  // Look up the C library's own dlclose: `&dlclose` may be a sanitizer's stub, which has no frame.
  const void* const code = dlsym(RTLD_NEXT, "dlclose");
  return code != nullptr && is_called_by(code);
}

bool can_fence_all_threads() noexcept {
  if (membarrier_support untried = membarrier_support::untried; membarrier_state == untried) {
    const bool is_available = membarrier(register_for_fences);
    membarrier_state.compare_exchange_strong(
        untried, is_available ? membarrier_support::available : membarrier_support::unavailable);
  }
  return membarrier_state == membarrier_support::available;
}

void fence_all_threads() noexcept {
  if (membarrier_state < membarrier_support::available) return;
  if (membarrier_state == membarrier_support::available && membarrier(fence_own_threads)) return;
  membarrier_state = membarrier_support::withdrawn;
  const errno_guard guard;
  if (!visit_every_core()) unmap_a_written_page();
}

std::optional<bool> is_signal_return([[maybe_unused]] const void* return_address) noexcept {
#if defined(__x86_64__) || defined(__aarch64__)
  // The code that a signal handler returns to: the system call rt_sigreturn.
#ifdef __x86_64__
  static constexpr unsigned char signal_return[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
#else
  static constexpr unsigned char signal_return[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4};
#endif
  const auto* code = static_cast<const unsigned char*>(return_address);
  // Compares byte by byte and stops at the first difference, since other code may end at the end of
  // its page.
  return std::ranges::all_of(signal_return,
                             [&code](unsigned char byte) { return *code++ == byte; });
#else
  return std::nullopt;
#endif
}

}  // namespace MORTISE_NAMESPACE::detail::os

#endif
