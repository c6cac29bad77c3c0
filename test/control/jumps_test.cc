// longjmp out of calls and callbacks, and fibers that end them in any order.
#include <ucontext.h>

#include <csetjmp>
#include <functional>
#include <memory>
#include <optional>

#include "test/control/fixture.h"

using mortise::callback;
using mortise::cdata;
using mortise::errc;
using mortise::type_of;
using mortise::value;

namespace {

mortise::result<int> failure(const char* message) {
  return mortise::error{errc::callback_failed, message};
}

int call_back(int (*each)(int), int argument) { return each(argument); }

}  // namespace

TEST_CASE_FIXTURE(with_interpreter, "after C jumps over callbacks and calls, all is as before") {
  const mortise::function guard = bound(guarded);
  const mortise::function jump = bound(jump_out);
  const mortise::function nest = bound(call_back);
  const cdata argument = cdata::make(type_of<int[2]>()).value();
  static constexpr mortise::code_info code{"handler"};
  mortise::frame_ref abandoned;
  std::optional<callback<int(int)>> handler;
  handler.emplace([&](int depth) {
    mortise::frame own{code};
    thread.push_frame(own).value();
    abandoned = thread.top_frame();
    if (depth < 0) jump_out(nullptr, 0);
    (void)(depth == 0 ? jump(argument, 0) : nest(*handler, depth - 1));
    return 0;
  });
  for (const int depth : {-1, 0, 1, 30}) {
    for (const int padding : {0, 100'000}) {
      for (const mortise::function& outer : {guard, guard.keeping_lock()}) {
        CHECK(growth_over(50, [&] {
                REQUIRE(read_as<int>(outer(*handler, depth, padding)) == -1);
                REQUIRE(is_as_before());
              }) < 1024);
        CHECK(abandoned.has_returned());
        CHECK(argument.resize(64).has_value());
      }
    }
  }
}

TEST_CASE("a callback that a jump abandoned is freed when it is released") {
  const auto alive = std::make_shared<int>();
  for (const bool is_checked : {true, false}) {
    for (int round = 0; round < 40; ++round) {
      const callback<int(int)> jumping{[alive](int) { return jump_out(nullptr, 0), 0; }};
      CHECK((is_checked ? read_as<int>(bound(guarded)(jumping, 0, 0))
                        : guarded(jumping.get(), 0, 1000)) == -1);
    }
    CHECK(alive.use_count() == 1);
  }
}

// NOLINTBEGIN(cert-err52-cpp,modernize-avoid-setjmp-longjmp): the program's own jumps are tested.
TEST_CASE("nothing accumulates when a handler jumps to the program's own setjmp") {
  static std::jmp_buf landing;
  const mortise::function outer = bound(call_back);
  const mortise::function inner = bound(halve);
  const callback<int(int)> jumping{[&](int makes_call) -> int {
    if (makes_call != 0) inner(2).value();
    std::longjmp(landing, 1);
  }};
  for (const int makes_call : {0, 1}) {
    CHECK(growth_over(1000, [&]() __attribute__((noinline)) {
            if (setjmp(landing) == 0) (void)outer(jumping, makes_call);
          }) < 1024);
    CHECK(growth_over(1000, [&]() __attribute__((noinline)) {
            if (setjmp(landing) == 0) call_back(jumping.get(), makes_call);
          }) < 1024);
    const auto alive = std::make_shared<int>();
    callback<int()>{[alive] { return 0; }}.get()();
    CHECK(alive.use_count() == 1);
  }
  mortise::recover_from_longjmp();
}

TEST_CASE("after its own longjmp a program has its lock again, and its scope can end") {
  static std::jmp_buf landing;
  const mortise::interpreter interp = mortise::interpreter::create({.has_own_lock = true}).value();
  const mortise::function jump = bound(+[](int*) { std::longjmp(landing, 1); });
  const mortise::function outer = bound(call_back);
  const cdata argument = cdata::make(type_of<int[2]>()).value();
  {
    const mortise::attached scope = interp.attach().value();
    if (setjmp(landing) == 0) (void)jump(argument);
    mortise::recover_from_longjmp();
    CHECK(scope.thread().is_current());
    CHECK(argument.resize(64).has_value());

    const callback<int(int)> jumping{[](int) -> int { std::longjmp(landing, 1); }};
    if (setjmp(landing) == 0) (void)outer(jumping, 0);
  }
  CHECK_FALSE(mortise::current_interpreter_id().has_value());
  CHECK(mortise::current_attachment() == nullptr);
}
// NOLINTEND(cert-err52-cpp,modernize-avoid-setjmp-longjmp)

TEST_CASE("the error of a call that a jump abandons goes to the call that the jump lands in") {
  const callback<int(int)> failing{[](int) { return failure("before the jump"); }};
  const mortise::function fail_then_jump = bound(+[](int (*first)(int)) {
    first(0);
    jump_out(nullptr, 0);
  });
  const callback<int(int)> middle{[&](int) { return (void)fail_then_jump(failing), 0; }};
  CHECK_FAILS(bound(guarded)(middle, 0, 0), callback_failed, "before the jump");
}

TEST_CASE("a callback's error reaches its call after a plain C callback has made calls") {
  const callback<int(int)> failing{[](int) { return failure("the second"); }};
  const mortise::function both = bound(+[](int (*first)(int), int (*second)(int)) {
    first(2);
    return second(2);
  });
  const auto plain = +[](int number) { return read_as<int>(bound(halve)(number)); };
  for (int round = 0; round < 3; ++round)
    CHECK_FAILS(both(plain, failing), callback_failed, "the second");
}

TEST_CASE("callbacks are released at once, however deep the thread is in others") {
  const auto alive = std::make_shared<int>();
  std::optional<callback<int(int)>> deep;
  deep.emplace([&](int depth) {
    callback<int()>{[alive] { return 0; }}.get()();
    CHECK(alive.use_count() == 1);
    return depth == 0 ? 0 : deep->get()(depth - 1);
  });
  deep->get()(900);
}

namespace {

// Two fibers, each of which makes a checked call whose callback yields.
struct two_fibers {
  static void run(int number) {
    two_fibers& self = *current;
    self.outcomes[number] = self.outer(self.handlers[number]->get(), number);
  }
  void start(int number, bool fails) {
    handlers[number].emplace([fails, kept = alive[number]](int) {
      yield_fiber();
      return fails ? failure("on the fiber") : *kept;
    });
    current = this;
    CHECK(start_fiber(number, &run) == 0);
  }

  static inline two_fibers* current;
  const mortise::function outer = bound(call_back);
  std::shared_ptr<int> alive[2] = {std::make_shared<int>(10), std::make_shared<int>(11)};
  std::optional<callback<int(int)>> handlers[2];
  mortise::result<value> outcomes[2] = {value{}, value{}};
};

}  // namespace

TEST_CASE("a handler that waits on a fiber lives until it returns" * doctest::skip(!has_fibers)) {
  two_fibers both;
  both.start(0, false);
  both.start(1, false);
  CHECK(resume_fiber(0) == 1);
  both.handlers[0].reset();
  both.handlers[1].reset();
  CHECK(both.alive[0].use_count() == 1);
  CHECK(both.alive[1].use_count() == 2);
  CHECK(resume_fiber(1) == 1);
  CHECK(both.alive[1].use_count() == 1);
  CHECK(read_as<int>(both.outcomes[1]) == 11);
}

TEST_CASE("each fiber's call gets its own callback's error" * doctest::skip(!has_fibers)) {
  for (const bool is_attached : {false, true}) {
    std::optional<with_interpreter> vm;
    if (is_attached) vm.emplace();
    for (int order = 0; order < 4; ++order) {
      const int failing = order % 2;
      two_fibers both;
      both.start(0, failing == 0);
      both.start(1, failing == 1);
      resume_fiber(order / 2);
      resume_fiber(1 - order / 2);
      CHECK_FAILS(both.outcomes[failing], callback_failed, "on the fiber");
      CHECK(read_as<int>(both.outcomes[1 - failing]) == 11 - failing);
      CHECK((!vm || vm->is_as_before()));
    }
  }
}

TEST_CASE("a failure outside any call is not given to a fiber's call" *
          doctest::skip(!has_fibers)) {
  static const callback<int(int)>* stray;
  const callback<int(int)> failing{[](int) { return failure("stray"); }};
  stray = &failing;
  const hook_listener hook;
  two_fibers both;
  both.start(1, false);
  failing.get()(0);
  start_fiber(0, [](int) { stray->get()(0); });
  resume_fiber(1);
  CHECK(read_as<int>(both.outcomes[1]) == 11);
  CHECK(hook_listener::heard.size() == 2);
}

TEST_CASE("fibers may have their stacks inside the thread's own" * doctest::skip(!has_fibers)) {
  static ucontext_t scheduler;
  static ucontext_t contexts[2];
  static std::function<void(int)> body;
  char stacks[2][1 << 18];
  const auto alive = std::make_shared<int>();
  std::optional<callback<int(int)>> yielding;
  yielding.emplace([alive](int number) { return swapcontext(&contexts[number], &scheduler); });
  const auto code = yielding->get();
  body = [code](int number) { bound(call_back)(code, number).value(); };
  for (int number = 0; number < 2; ++number) {
    getcontext(&contexts[number]);
    contexts[number].uc_stack = {
        .ss_sp = stacks[number], .ss_flags = 0, .ss_size = sizeof stacks[0]};
    contexts[number].uc_link = &scheduler;
    makecontext(&contexts[number], reinterpret_cast<void (*)()>(+[](int own) { body(own); }), 1,
                number);
    swapcontext(&scheduler, &contexts[number]);
  }
  yielding.reset();
  swapcontext(&scheduler, &contexts[1]);  // The other lies beneath it, and is not abandoned.
  CHECK(alive.use_count() == 2);
  swapcontext(&scheduler, &contexts[0]);
  CHECK(alive.use_count() == 1);
}
