#include "test/control/unruly.h"

#include <alloca.h>
#include <ucontext.h>

#include <csetjmp>
#include <cstdlib>
#include <stdexcept>
#include <utility>

// Only a program that is built with ASan defines these. ASan must be told of each change of stack.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* stack,
                                                  std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** stack,
                                                   std::size_t* size);
}
// NOLINTEND(bugprone-reserved-identifier)

// NOLINTBEGIN(cert-err52-cpp,modernize-avoid-setjmp-longjmp): C libraries leave calls this way.
namespace {

struct landing {
  std::jmp_buf place;
  landing* outer;
};
thread_local landing* innermost = nullptr;

struct stack_bounds {
  const void* lowest = nullptr;
  std::size_t size = 0;
};

// `saved` is null for a fiber that is ending.
void before_switch(void** saved, stack_bounds to) {
  if (__sanitizer_start_switch_fiber != nullptr)
    __sanitizer_start_switch_fiber(saved, to.lowest, to.size);
}

stack_bounds after_switch(void* saved) {
  stack_bounds from;
  if (__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(saved, &from.lowest, &from.size);
  return from;
}

struct fiber {
  stack_bounds resumer_stack;
  ucontext_t own;
  ucontext_t resumer;
  void (*body)(int);
  bool has_ended;
  landing* innermost;
  alignas(16) char stack[1 << 20];
};
fiber fibers[4];
fiber* running = nullptr;

}  // namespace

int halve(int number) {
  if (number % 2 != 0) throw std::invalid_argument{"the number is odd"};
  return number / 2;
}

int guarded(int (*body)(int), int argument, int padding) {
  landing here{{}, innermost};
  innermost = &here;
  static_cast<volatile char*>(alloca(padding + 1))[0] = 0;
  volatile int returned = -1;
  if (setjmp(here.place) == 0) returned = body(argument);
  innermost = here.outer;
  return returned;
}

void jump_out(const void* /*ignored*/, int skipped) {
  landing* target = innermost;
  while (skipped-- != 0) target = target->outer;
  std::longjmp(target->place, 1);
}

void give_up(void (*handler)(int), int code) {
  handler(code);
  std::abort();
}

int start_fiber(int number, void (*body)(int)) {
  fiber& started = fibers[number];
  started.body = body;
  started.has_ended = false;
  started.innermost = nullptr;
  getcontext(&started.own);
  started.own.uc_stack = {.ss_sp = started.stack, .ss_flags = 0, .ss_size = sizeof started.stack};
  started.own.uc_link = &started.resumer;
  const auto run = +[] {
    fiber& own = *running;
    own.resumer_stack = after_switch(nullptr);
    own.body(static_cast<int>(&own - fibers));
    own.has_ended = true;
    before_switch(nullptr, own.resumer_stack);
  };
  makecontext(&started.own, run, 0);
  return resume_fiber(number);
}

int resume_fiber(int number) {
  fiber& resumed = fibers[number];
  fiber* const outer = std::exchange(running, &resumed);
  std::swap(innermost, resumed.innermost);
  void* saved = nullptr;
  before_switch(&saved, {resumed.stack, sizeof resumed.stack});
  swapcontext(&resumed.resumer, &resumed.own);
  after_switch(saved);
  std::swap(innermost, resumed.innermost);
  running = outer;
  return resumed.has_ended ? 1 : 0;
}

void yield_fiber() {
  fiber& own = *running;
  void* saved = nullptr;
  before_switch(&saved, own.resumer_stack);
  swapcontext(&own.own, &own.resumer);
  own.resumer_stack = after_switch(saved);
}
// NOLINTEND(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
