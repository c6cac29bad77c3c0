#include <csignal>
#include <semaphore>
#include <string>
#include <vector>

#include "test/state/support.h"

using namespace mortise;

namespace {

struct inside {
  const interpreter interp = interpreter::create().value();
  const attached scope = interp.attach().value();
  thread_state& thread = scope.thread();
};

// How many levels succeed, from the present depth.
std::size_t room_left(thread_state& thread) {
  std::size_t count = 0;
  while (thread.enter_recursion()) ++count;
  return count;
}

void unwind(thread_state& thread, std::size_t to_depth = 0) {
  while (thread.recursion_depth() > to_depth) thread.leave_recursion();
}

// On an error, the handler recurses a little too.
[[gnu::noinline]] result<void> recurse(thread_state& thread, int& handler_depth,
                                       bool is_handler = false) {
  volatile char space[512];
  space[0] = 0;
  result<void> done = thread.enter_recursion();
  if (!done) {
    if (!is_handler) (void)recurse(thread, handler_depth, true);
    return done;
  }
  handler_depth += is_handler ? 1 : 0;
  done = recurse(thread, handler_depth, is_handler);
  thread.leave_recursion();
  space[1] = space[0];
  return done;
}

std::string events;

result<void> record(const value& subject, const frame_ref& where, trace_event event,
                    const value* argument) {
  events += subject.as<std::string>().value() + std::to_string(static_cast<int>(event)) +
            std::string{where.name()} + (argument != nullptr ? '=' + argument->to_string() : "") +
            ' ';
  return {};
}

void fire_all(thread_state& thread) {
  for (int number = 0; number < 8; ++number) thread.fire(static_cast<trace_event>(number)).value();
}

}  // namespace

TEST_CASE_FIXTURE(inside, "a frame that was handed out follows the host's, and outlives it") {
  CHECK_FALSE(thread.top_frame());
  frame_ref kept;
  {
    const std::string name = "a name that is freed with its frame";
    const code_info outer_code{"outer", "main.x"};
    const code_info inner_code{name, "lib.x",
                               [](const frame& of) noexcept { return of.line * 10; }};
    frame outer{outer_code, 3};
    frame inner{inner_code, 1};
    thread.push_frame(outer).value();
    const frame_ref first = thread.top_frame();
    thread.push_frame(inner).value();
    kept = thread.top_frame();
    CHECK(kept == thread.top_frame());
    CHECK(kept.back() == first);
    CHECK(kept.running() == &inner);
    CHECK(thread.running_frame()->back() == &outer);
    inner.line = 2;
    CHECK(kept.line() == 20);
    on_other_thread([&] {
      CHECK(kept.running() == nullptr);
      const attached other = interp.attach().value();
      CHECK(interp.top_frame(thread.id()).value() == kept);
    });
    inner.line = 4;
    thread.pop_frame();
    CHECK(kept.has_returned());
    CHECK(thread.top_frame() == first);
    outer.line = 9;
    thread.pop_frame();
    thread.pop_frame();
  }
  CHECK(thread.recursion_depth() == 0);
  interp.close();
  CHECK(kept.name() == "a name that is freed with its frame");
  CHECK(kept.file() == "lib.x");
  CHECK(kept.line() == 40);
  CHECK(kept.back().line() == 9);
  CHECK_FALSE(kept.back().back());
}

TEST_CASE_FIXTURE(inside, "the limit permits exactly that depth, and then 50 more, once") {
  CHECK(room_left(thread) == 1000);
  CHECK(room_left(thread) == 50);
  CHECK_FAILS(thread.enter_recursion(), recursion, "the limit is 1000");
  CHECK_FAILS(interp.set_recursion_limit(1050), out_of_range, "above the current depth");
  unwind(thread, 990);
  CHECK(room_left(thread) == 60);
  unwind(thread);
  CHECK_FAILS(interp.set_recursion_limit(0), out_of_range, "above");
  for (const std::size_t limit : {1UL, 2UL, 30UL}) {
    on_other_thread([&] { interp.set_recursion_limit(limit).value(); });
    CHECK(room_left(thread) == limit);
    CHECK(room_left(thread) == 50);
    unwind(thread);
  }
  CHECK(interpreter::create().value().recursion_limit() == 1000);
}

TEST_CASE("native recursion stops short of the real stack's end, and leaves room for a handler") {
  const interpreter interp = interpreter::create().value();
  interp.set_recursion_limit(1'000'000'000).value();
  const auto overflow = [&] {
    const attached scope = interp.attach().value();
    int handler_depth = 0;
    CHECK_FAILS(recurse(scope.thread(), handler_depth), recursion, "stack");
    CHECK(handler_depth > 0);
    CHECK(scope.thread().recursion_depth() == 0);
  };
  overflow();
  for (const std::size_t size : {32UL << 10, 128UL << 10, 1UL << 20}) on_stack_of(size, overflow);
}

TEST_CASE_FIXTURE(inside, "each hook gets the events that CPython gives it, trace first") {
  const code_info code{"f"};
  frame running{code};
  thread.push_frame(running).value();
  events.clear();
  CHECK_FALSE(thread.is_traced());
  thread.set_trace(&record, "t").value();
  thread.set_profile(&record, "p").value();
  fire_all(thread);
  CHECK(events == "t0f p0f t1f t2f t3f p3f p4f p5f p6f ");

  events.clear();
  running.traces_lines = false;
  running.traces_opcodes = true;
  thread.set_profile(nullptr, {}).value();
  fire_all(thread);
  const value returned = 7;
  thread.fire(trace_event::return_, &returned).value();
  CHECK(events == "t0f t1f t3f t7f t3f=7 ");
  thread.pop_frame();
}

TEST_CASE_FIXTURE(inside, "a hook is not re-entered, and only a failing one replaces the error") {
  events.clear();
  thread.set_profile(&record, "p").value();
  thread
      .set_trace(
          [](const value&, const frame_ref&, trace_event event, const value*) -> result<void> {
            thread_state& self = thread_state::current().value();
            CHECK_FALSE(self.has_error());
            fire_all(self);
            if (event == trace_event::line) return {};
            self.set_error("from the hook").value();
            return error{errc::callback_failed, "the hook failed"};
          },
          {})
      .value();
  thread.set_error("in flight").value();
  thread.fire(trace_event::line).value();
  CHECK(read_as<std::string>(thread.pending_error()) == "in flight");
  CHECK_FAILS(thread.fire(trace_event::call), callback_failed, "the hook failed");
  CHECK(read_as<std::string>(thread.take_error()) == "from the hook");
  CHECK_FAILS(thread.take_error(), not_found, "no error");
  CHECK(events == "");
  CHECK(thread.is_traced());
}

TEST_CASE_FIXTURE(inside,
                  "a thread's hook is its own, and the interpreter's reach later threads too") {
  const auto traced_elsewhere = [&] {
    events.clear();
    on_other_thread([&] { interp.attach().value().thread().fire(trace_event::call).value(); });
    return events;
  };
  thread.set_trace(&record, "own").value();
  CHECK(traced_elsewhere() == "");
  interp.set_trace(&record, "all").value();
  CHECK(traced_elsewhere() == "all0 ");
  thread.fire(trace_event::line).value();
  CHECK(events == "all0 all2 ");
  interp.set_trace(nullptr, {}).value();
  CHECK(traced_elsewhere() == "");
  CHECK_FALSE(thread.is_traced());
}

TEST_CASE_FIXTURE(inside,
                  "an asynchronous exception is set, replaced, cancelled and delivered once") {
  CHECK(interp.set_async_exception(thread.id(), value{"first"}));
  interp.set_async_exception(thread.id(), value{"second"});
  {
    const interpreter sibling = interpreter::create().value();
    CHECK(sibling.attach().value().thread().checkpoint());
    CHECK_FAILS(sibling.set_async_exception(thread.id(), 1), not_found, "has no thread");
  }
  on_other_thread([&] { CHECK(interp.attach().value().thread().checkpoint()); });
  CHECK_FAILS(thread.checkpoint(), interrupted, "asynchronous");
  CHECK(read_as<std::string>(thread.take_error()) == "second");
  CHECK(thread.checkpoint());

  interp.set_async_exception(thread.id(), 1);
  CHECK(interp.cancel_async_exception(thread.id()));
  CHECK(thread.checkpoint());
  CHECK_FALSE(thread.has_error());
}

TEST_CASE("a running thread is stopped from outside, whatever the switch interval") {
  const interpreter interp = own_lock_interpreter();
  interp.set_switch_interval(1h).value();
  busy_thread busy{interp};
  interp.set_async_exception(busy.id, "stop").value();
  busy.join();
  CHECK_FAILS(busy.outcome, interrupted, "asynchronous");
  CHECK(busy.raised.as<std::string>().value() == "stop");
}

TEST_CASE_FIXTURE(inside, "pending calls run in order, never nested, and a failure holds up none") {
  std::string order;
  const auto add = [&](auto call) { interp.add_pending_call(call).value(); };
  add([&] {
    order += 'a';
    add([&] { order += 'd'; });
    thread.checkpoint().value();
    order += 'b';
  });
  add([]() -> result<void> { return error{errc::out_of_range, "failed"}; });
  add([&] { order += 'c'; });
  CHECK(order == "");
  CHECK_FAILS(thread.checkpoint(), out_of_range, "failed");
  CHECK(order == "ab");
  thread.checkpoint().value();
  CHECK(order == "abcd");
}

#ifndef _WIN32
TEST_CASE_FIXTURE(inside, "a signal handler adds pending calls, up to a limit") {
  static const interpreter* target;
  static std::atomic<std::size_t> accepted;
  static std::size_t runs;
  target = &interp;
  const auto earlier = std::signal(SIGUSR1, [](int) {
    // NOLINTNEXTLINE(bugprone-signal-handler): that it is safe here is what is tested.
    accepted += target->add_pending_call_from_signal(
        [](void* count) noexcept -> result<void> {
          ++*static_cast<std::size_t*>(count);
          return {};
        },
        &runs);
  });
  for (std::size_t round = 1; round <= 3; ++round) {
    for (std::size_t sent = 0; sent < max_signal_calls + 5; ++sent) std::raise(SIGUSR1);
    CHECK(accepted == round * max_signal_calls);
    thread.checkpoint().value();
    CHECK(runs == accepted);
  }

  std::atomic<bool> is_done{false};
  std::thread sender{[&, receiver = pthread_self()] {
    for (int sent = 0; sent < 2000; ++sent)
      pthread_kill(sent % 2 == 0 ? receiver : pthread_self(), SIGUSR1);
    is_done = true;
  }};
  while (!is_done) thread.checkpoint().value();
  sender.join();
  std::signal(SIGUSR1, SIG_IGN);
  thread.checkpoint().value();
  CHECK(runs == accepted);
  std::signal(SIGUSR1, earlier);
}
#endif

TEST_CASE_FIXTURE(inside,
                  "an exited thread's values are freed under the lock, and its counts are kept") {
  bool was_freed_inside = false;
  thread.counters().allocations = 2;
  on_other_thread([&] {
    const attached other = interp.attach().value();
    other.thread().counters() = {.allocations = 30, .deallocations = 4};
    other.thread().set_error(watched([&] { was_freed_inside = thread.is_current(); })).value();
  });
  CHECK(interp.counters()->allocations == 32);
  thread.checkpoint().value();
  CHECK(was_freed_inside);
  CHECK(interp.counters()->allocations == 32);
  CHECK(interp.counters()->deallocations == 4);
}

TEST_CASE("one visitor shows the values of an interpreter and of all its threads") {
  struct number_host {
    using value = int;
  };
  const auto interp = mortise::basic_interpreter<number_host>::create().value();
  std::binary_semaphore has_stored{0};
  std::binary_semaphore was_visited{0};
  int error_afterwards = 0;
  std::thread other{[&] {
    const auto scope = interp.attach().value();
    scope.thread().set_error(1).value();
    scope.thread().dictionary().value().set("key", 2).value();
    {
      const mortise::detached waiting;
      has_stored.release();
      was_visited.acquire();
    }
    error_afterwards = scope.thread().take_error().value();
  }};
  has_stored.acquire();
  {
    const auto scope = interp.attach().value();
    interp.builtins()->set("name", 4).value();
    interp.builtins()->set("gone", 8).value();
    interp.builtins()->erase("gone").value();
    int sum = 0;
    interp.visit_roots([&](int& root) { sum += std::exchange(root, -root); }).value();
    CHECK(sum == 7);
    CHECK(interp.builtins()->get("name").value() == -4);
  }
  was_visited.release();
  other.join();
  CHECK(error_afterwards == -1);
}
