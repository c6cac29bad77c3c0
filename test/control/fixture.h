// The functions of unruly.h, bound at run time, and ways to see what a thread still holds.
#pragma once

#include <mortise/mortise.h>

#include <string>
#include <vector>

#include "test/control/unruly.h"
#include "test/support/check.h"
#include "test/support/memory.h"

template <class Signature>
mortise::function bound(Signature* code, const char* name = "function",
                        mortise::backend wanted = mortise::backend::automatic) {
  return mortise::function::from_address(reinterpret_cast<void*>(code),
                                         mortise::type_of<Signature>(), name, wanted)
      .value();
}

// Collects what reaches the hook while it lives.
struct hook_listener {
  hook_listener() {
    heard.clear();
    mortise::set_callback_error_hook(
        [](const mortise::error& failure) noexcept { heard.push_back(failure.message()); });
  }
  hook_listener(const hook_listener&) = delete;
  ~hook_listener() { mortise::set_callback_error_hook(nullptr); }

  static inline std::vector<std::string> heard;
};

struct with_interpreter {
  const mortise::interpreter interp = mortise::interpreter::create({.has_own_lock = true}).value();
  const mortise::attached scope = interp.attach().value();
  mortise::thread_state& thread = scope.thread();

  bool is_as_before() const {
    return thread.is_current() && thread.attach_depth() == 1 && thread.recursion_depth() == 0 &&
           thread.running_frame() == nullptr;
  }
};

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define IS_UNDER_TSAN
#endif
#endif
// TSan keeps its own stack for each thread, which only its fiber interface can switch.
#ifdef IS_UNDER_TSAN
inline constexpr bool has_fibers = false;
#else
inline constexpr bool has_fibers = true;
#endif
