// The FFI and the state layer together. They meet only through `attachment`.
#include <mortise/call.h>

#include <cerrno>
#include <cstdlib>
#include <optional>
#include <set>
#include <string>

#include "test/state/support.h"
#include "test/support/process.h"
#include "test/support/stack_host.h"

using namespace mortise;

namespace {

int is_attached() { return thread_state::current() ? 1 : 0; }
int apply_to(int (*given)(int), int number) { return given(number); }
int wait_in_c(const void* flag) {
  wait_for(*static_cast<const std::atomic<bool>*>(flag));
  errno = EDOM;
  return 1;
}

template <class Signature>
function bound(Signature* code) {
  return function::from_address(reinterpret_cast<void*>(code), type_of<Signature>()).value();
}

template <class Handler>
callback<int(int)> made_in(const interpreter& home, Handler handler) {
  const attached scope = home.attach().value();
  return callback<int(int)>{std::move(handler), -1};
}

}  // namespace

TEST_CASE("a checked call drops the lock, unless it is asked to keep it") {
  const attached scope = interpreter::create().value().attach().value();
  const typed_function<int()> typed{reinterpret_cast<void*>(&is_attached), {}};
  CHECK(read_as<int>(bound(&is_attached)()) == 0);
  CHECK(typed.checked()().value() == 0);
  CHECK(read_as<int>(bound(&is_attached).keeping_lock()()) == 1);
  CHECK(typed() == 1);
  CHECK(scope.thread().is_current());
}

TEST_CASE(
    "a C thread's callbacks run in the interpreter that made them, with one traced thread state") {
  static int traced_calls;
  const interpreter first = interpreter::create().value();
  const interpreter second = own_lock_interpreter();
  std::set<std::uint64_t> ids;
  const auto counted = made_in(second, [&](int number) {
    CHECK(interpreter::current().value() == second);
    thread_state& thread = thread_state::current().value();
    ids.insert(thread.id());
    thread.fire(trace_event::call).value();
    return number + 1;
  });
  {
    const attached scope = second.attach().value();
    second
        .set_trace(
            [](const value&, const frame_ref&, trace_event, const value*) -> result<void> {
              ++traced_calls;
              return {};
            },
            {})
        .value();
  }
  const attached scope = first.attach().value();
  std::thread{[&, code = counted.get()] {
    for (int number = 0; number < 3; ++number) CHECK(code(number) == number + 1);
    CHECK(second.thread_ids().size() == 2);
  }}.join();
  CHECK(ids.size() == 1);
  CHECK(traced_calls == 3);
  CHECK(second.thread_ids().size() == 1);

  CHECK(counted.get()(1) == 2);
  CHECK(read_as<int>(bound(&apply_to)(counted, 2)) == 3);
  CHECK(interpreter::current().value() == first);
}

TEST_CASE("a callback keeps its interpreter open, and a late one gives its fallback") {
  std::optional<interpreter> interp = own_lock_interpreter();
  const std::uint64_t id = interp->id();
  const auto add = made_in(*interp, [](int number) { return number + 1; });
  interp.reset();
  CHECK(add.get()(1) == 2);
  {
    const interpreter found = interpreter::find(id).value();
    const attached scope = found.attach().value();
    found.add_exit_handler([&] { CHECK(read_as<int>(bound(&apply_to)(add, 5)) == 6); }).value();
    found.close().value();
    CHECK(add.get()(1) == -1);
  }
  CHECK(add.get()(1) == -1);
  CHECK_FAILS(bound(&apply_to)(add, 1), closed, "is closed");
  on_other_thread([&] { CHECK(add.get()(1) == -1); });
}

TEST_CASE(
    "a released callback's handler is destroyed under its interpreter's lock, without waiting") {
  const interpreter interp = own_lock_interpreter();
  int freed_inside = 0;
  const auto holding_a_value = [&] {
    return made_in(interp, [kept = watched([&] {
                              freed_inside += interpreter::current().has_value();
                            })](int) { return 0; });
  };
  holding_a_value();
  CHECK(freed_inside == 1);

  std::optional<callback<int(int)>> late = holding_a_value();
  const attached scope = interp.attach().value();
  std::thread{[&] { late.reset(); }}.join();
  CHECK(freed_inside == 1);
  scope.thread().checkpoint().value();
  CHECK(freed_inside == 2);
}

TEST_CASE("closing inside a callback fails the calls around it, and frees nothing under them") {
  const interpreter interp = interpreter::create().value();
  bool is_freed = false;
  const auto closing = made_in(interp, [&](int) {
    interp.close().value();
    CHECK_FALSE(is_freed);
    return 7;
  });
  {
    const attached scope = interp.attach().value();
    interp.dictionary()->set("d", watched([&] { is_freed = true; })).value();
    CHECK_FAILS(bound(&apply_to)(closing, 0), closed, "is closed");
    CHECK(scope.thread().is_current());
    CHECK_FALSE(is_freed);
  }
  CHECK(is_freed);
}

TEST_CASE(
    "a long C call that outlasts the close comes back with an error, the lock and its errno") {
  const interpreter interp = own_lock_interpreter();
  std::atomic<bool> has_begun{false};
  std::atomic<bool> has_closed{false};
  std::thread slow{[&] {
    const attached scope = interp.attach().value();
    has_begun = true;
    CHECK_FAILS(bound(&wait_in_c)(static_cast<const void*>(&has_closed)), closed, "is closed");
    CHECK(saved_errno() == EDOM);
    CHECK(scope.thread().is_current());
  }};
  wait_for(has_begun);
  interp.close().value();
  has_closed = true;
  slow.join();
}

TEST_CASE("endless recursion through C and callbacks is an error, on any stack") {
  const interpreter interp = own_lock_interpreter();
  for (const function& call : {bound(&apply_to), bound(&apply_to).keeping_lock()}) {
    std::optional<callback<int(int)>> again;
    again = made_in(interp, [&](int depth) -> result<int> {
      const result<value> deeper = call(*again, depth + 1);
      return deeper ? deeper->as<int>() : deeper.error();
    });
    const auto overflow = [&] {
      const attached scope = interp.attach().value();
      CHECK_FAILS(call(*again, 0), recursion, "stack");
      CHECK(scope.thread().attach_depth() == 1);
    };
    // Under ASan, one round of the recursion takes more than a small stack's reserve.
    const std::size_t small = MORTISE_DETAIL_HAS_ASAN ? 256 << 10 : 64 << 10;
    for (const std::size_t size : {small, std::size_t{1} << 20}) on_stack_of(size, overflow);
  }
}

TEST_CASE("a thread that ends inside a callback leaves the interpreter usable") {
  const interpreter interp = own_lock_interpreter();
  const auto ending = made_in(interp, [](int) { return pthread_exit(nullptr), 0; });
  on_stack_of(1 << 20, [&] { ending.get()(0); });
  CHECK(interp.attach());
  CHECK(interp.close());
}

#ifndef _WIN32
TEST_CASE("the child of a fork makes and calls callbacks") {
  const interpreter interp = own_lock_interpreter();
  const std::jthread churn{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) made_in(interp, [](int number) { return number; }).get()(1);
  }};
  for (int round = 0; round < 20; ++round)
    CHECK(holds_in_child(
        [&] { return made_in(interp, [](int number) { return number + 1; }).get()(1) == 2; }));
}
#endif

TEST_CASE("a host with a context keeps its values as pins") {
  machine vm;
  {
    const auto interp = basic_interpreter<stack_host>::create().value();
    const auto scope = interp.attach().value();
    interp.modules()->set("m", vm.push(std::int64_t{42}), &vm).value();
    vm.stack.clear();
    CHECK(std::get<std::int64_t>(vm.stack[interp.import_module("m", &vm).value().index]) == 42);
    CHECK(vm.registry.size() == 1);
  }
  CHECK(vm.registry.empty());
}

TEST_CASE("a process with a C thread that still calls back exits cleanly, 1,000 times in a row") {
  const char* const ways[] = {"return", "close", "exit_attached", "static_scope"};
  for (unsigned count = 0; count < setting("MORTISE_SHUTDOWN_RUNS", 1000); ++count) {
    // Only glibc's exit() detaches the thread before it runs the atexit handlers.
    const char* const way = ways[count % (has_glibc ? 4 : 2)];
    const finished_process done = run(emulated({"test/state/shutdown" + program_ending, way}));
    REQUIRE_MESSAGE(done.status == 0, std::string{way}, ": ", done.errors);
    REQUIRE(done.errors == "");
  }
}

TEST_CASE("the example host runs" * doctest::skip(is_cross_compiled)) {
  const std::string output = must_run({"examples/small_host"});
  CHECK(contains(output, "fib(20) = 6765"));
  CHECK(contains(output, "raised: time is up"));
}
