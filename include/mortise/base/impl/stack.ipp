#pragma once

#include <mortise/base/stack.h>

#include <dlfcn.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <ucontext.h>
#include <unwind.h>

#include <algorithm>

#include <mortise/base/impl/kept_errno.h>

// The linker puts it at the start of the program or shared object that has this code.
extern "C" MORTISE_HIDDEN const char __ehdr_start[];  // NOLINT(*-reserved-identifier)

namespace MORTISE_NAMESPACE::detail {
namespace {

enum class walk_end : std::uint8_t { goal, thread_start, fiber_start, unknown_code };

// The return address that makecontext() gives a fiber's first function.
std::uintptr_t end_of_fibers() {
  alignas(16) std::uintptr_t stack[32]{};
  ucontext_t fiber{};
  fiber.uc_stack.ss_sp = stack;
  fiber.uc_stack.ss_size = sizeof stack;
  makecontext(&fiber, [] {}, 0);
#if defined(__x86_64__)
  return *reinterpret_cast<const std::uintptr_t*>(fiber.uc_mcontext.gregs[REG_RSP]);
#elif defined(__aarch64__)
  return fiber.uc_mcontext.regs[30];
#else
  return 0;
#endif
}

struct walk {
  std::uintptr_t goal_position = UINTPTR_MAX;
  std::uintptr_t goal_function = UINTPTR_MAX;
  std::uintptr_t last_position = 0;
  std::uintptr_t fiber_end = end_of_fibers();
  walk_end end = walk_end::unknown_code;
};

_Unwind_Reason_Code visit_frame(_Unwind_Context* frame, void* state) {
  walk& own = *static_cast<walk*>(state);
  const std::uintptr_t code = _Unwind_GetIP(frame);
  const std::uintptr_t position = _Unwind_GetCFA(frame);
  if (code == 0) {
    own.end = walk_end::thread_start;
  } else if (position >= own.goal_position || _Unwind_GetRegionStart(frame) == own.goal_function) {
    own.end = walk_end::goal;
  } else if (position < own.last_position || code == own.fiber_end) {
    own.end = walk_end::fiber_start;
  }
  own.last_position = position;
  return own.end == walk_end::unknown_code ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// A fiber library may leave a wild return address at the start of its stacks, which the unwinder
// would follow. So only the thread's own stack is walked. A ucontext may lie in an array there.
walk_end walk_stack(walk own) {
  if (!is_on_own_stack(stack_position())) return walk_end::unknown_code;
  const kept_errno guard;
  _Unwind_Backtrace(&visit_frame, &own);
  return own.end;
}

}  // namespace

void measure_stack() noexcept {
  // Enough to make an error and throw it, and for the C between two checks.
  constexpr std::size_t least_reserve = std::size_t{16} << 10;
  constexpr std::size_t most_reserve = std::size_t{256} << 10;
  if (this_thread.stack_top != 0) return;
  const kept_errno guard;
  pthread_attr_t attributes;
  void* end = nullptr;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &end, &size);
    pthread_attr_destroy(&attributes);
  }
  this_thread.stack_end = reinterpret_cast<std::uintptr_t>(end);
  this_thread.stack_top = this_thread.stack_end + std::max<std::size_t>(size, 1);
  this_thread.stack_reserve = std::min(std::clamp(size / 4, least_reserve, most_reserve), size / 2);
}

bool free_stack::contains(std::uintptr_t position) noexcept {
  if (position > top_) return false;
  // Beneath a function that is known to be abandoned, a wider gap is trusted: a handler's frames
  // can be large, and a neighbouring fiber is then mistaken only if its stack is tiny.
  if (position + (lowest_ == top_ ? 1 : 2) * least_stack_room >= lowest_) {
    lowest_ = std::min(lowest_, position);
    return true;
  }
  measure_stack();
  if (!is_on_own_stack(position) || std::exchange(has_walked_, true) ||
      walk_stack({}) != walk_end::thread_start)
    return false;
  lowest_ = this_thread.stack_end + least_stack_room;
  return true;
}

ancestry ancestry_of(std::uintptr_t position) noexcept {
  measure_stack();
  if (is_on_own_stack(position) != is_on_own_stack(stack_position())) return ancestry::other_stack;
  const walk_end end = walk_stack({.goal_position = position});
  return end == walk_end::goal           ? ancestry::caller
         : end == walk_end::unknown_code ? ancestry::unknown
                                         : ancestry::other_stack;
}

bool is_inside_dlclose() noexcept {
  const bool is_in_program =
      getauxval(AT_PHDR) - reinterpret_cast<std::uintptr_t>(__ehdr_start) < getauxval(AT_PAGESZ);
  if (is_in_program) return false;
  measure_stack();
  // The C library's own function: `&dlclose` may be a sanitizer's stub, which leaves no frame.
  const auto code = reinterpret_cast<std::uintptr_t>(dlsym(RTLD_NEXT, "dlclose"));
  return code != 0 && walk_stack({.goal_function = code}) == walk_end::goal;
}

}  // namespace MORTISE_NAMESPACE::detail
