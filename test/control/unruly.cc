#include "test/control/unruly.h"

#include <alloca.h>
#include <ucontext.h>

#include <csetjmp>
#include <cstdlib>
#include <stdexcept>
#include <utility>

// NOLINTBEGIN(cert-err52-cpp,modernize-avoid-setjmp-longjmp): C libraries leave calls this way.
namespace {

struct landing {
  std::jmp_buf place;
  landing* outer;
};
thread_local landing* innermost = nullptr;

struct fiber {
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
    own.body(static_cast<int>(&own - fibers));
    own.has_ended = true;
  };
  makecontext(&started.own, run, 0);
  return resume_fiber(number);
}

int resume_fiber(int number) {
  fiber& resumed = fibers[number];
  fiber* const outer = std::exchange(running, &resumed);
  std::swap(innermost, resumed.innermost);
  swapcontext(&resumed.resumer, &resumed.own);
  std::swap(innermost, resumed.innermost);
  running = outer;
  return resumed.has_ended ? 1 : 0;
}

void yield_fiber() { swapcontext(&running->own, &running->resumer); }
// NOLINTEND(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
