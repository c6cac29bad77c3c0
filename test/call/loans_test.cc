// Arguments are borrowed, not counted. They must still stay alive and in place through a call,
// whatever callbacks and other threads do meanwhile.
#include <mortise/mortise.h>
#if __has_include(<ucontext.h>)
#include <ucontext.h>
#endif

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "test/support/check.h"

using mortise::cdata;
using mortise::cpointer;
using mortise::type_of;
using mortise::value;

namespace {

// What `visit` runs in the middle of a call. A plain C function, so Mortise sees no callback.
thread_local std::function<void()> meanwhile;

int* visit(int* target) {
  const std::function<void()> now = meanwhile;
  now();
  ++*target;
  return target;
}

template <class Signature>
mortise::function bind(Signature* code, mortise::backend wanted = mortise::backend::automatic) {
  return mortise::function::from_address(reinterpret_cast<void*>(code), type_of<Signature>(),
                                         "function", wanted)
      .value();
}

int visit_and_read(int* target) { return *visit(target); }

// An owned pointer to `number`, which notes when it is released.
value watched(int& number, std::atomic<int>& releases) {
  return value{&number}.as<cpointer>().value().adopt([&releases](void*) { ++releases; }).value();
}

}  // namespace

TEST_CASE("an argument whose last handle goes during the call lives until the call ends") {
  for (const mortise::backend wanted :
       {mortise::backend::automatic,
        has_libffi ? mortise::backend::libffi : mortise::backend::native}) {
    const mortise::function read = bind(visit_and_read, wanted);
    for (int calls_before = 0; calls_before < 3; ++calls_before) {
      int number = 0;
      std::atomic<int> releases = 0;
      value only = watched(number, releases);
      meanwhile = [] {};
      for (int call = 0; call < calls_before; ++call) read(only).value();
      meanwhile = [&] {
        only = nullptr;
        CHECK(releases == 0);
      };
      CHECK(read_as<int>(read(only)) == calls_before + 1);
      CHECK(releases == 1);
    }
  }
}

TEST_CASE("a result that points into such an argument takes it over") {
  const mortise::function same = bind(visit);
  for (int round = 0; round < 3; ++round) {
    std::optional<cdata> only = cdata::make(type_of<int>(), 40).value();
    meanwhile = [] {};
    same(*only).value();
    meanwhile = [&] { only.reset(); };
    const cpointer returned = same(*only).value().as<cpointer>().value();
    CHECK(read_as<int>(returned.get(0)) == 42);
    CHECK_FALSE(returned.get(1).has_value());
  }
}

TEST_CASE("only the data that a call has is refused a resize, and only during that call") {
  const mortise::function read = bind(visit_and_read);
  const cdata first = cdata::make(type_of<int[2]>()).value();
  const cdata second = cdata::make(type_of<int[2]>()).value();
  for (std::size_t size = 100; size < 400; size += 100) {
    meanwhile = [&] {
      CHECK_FAILS(first.resize(size), in_use, "resizing");
      CHECK(second.resize(size).has_value());
    };
    read(first).value();
    meanwhile = [&] { CHECK(first.resize(size).has_value()); };
    read(second).value();
  }
}

TEST_CASE("a target that is unpinned during the call lives until the call ends") {
  const mortise::function read = bind(visit_and_read);
  for (int round = 0; round < 3; ++round) {
    int number = 0;
    std::atomic<int> releases = 0;
    const cdata slot = cdata::make(type_of<int*>(), watched(number, releases)).value();
    meanwhile = [&] {
      slot.assign(nullptr).value();
      CHECK(releases == 0);
    };
    read(slot).value();
    CHECK(releases == 1);
  }
}

TEST_CASE("calls nest to any depth, and each keeps its own argument") {
  constexpr int depth = 50;
  const mortise::function read = bind(visit_and_read);
  std::vector<int> numbers(depth);
  std::vector<std::atomic<int>> releases(depth);
  std::vector<value> handles;
  meanwhile = [] {};
  for (int level = 0; level < depth; ++level)
    read(handles.emplace_back(watched(numbers[level], releases[level]))).value();
  int level = 0;
  meanwhile = [&] {
    const int own = level++;
    if (level < depth) read(handles[level]).value();
    handles[own] = nullptr;
    CHECK(releases[own] == 0);
    if (own + 1 < depth) CHECK(releases[own + 1] == 1);
  };
  read(handles[0]).value();
  CHECK(releases[0] == 1);
}

TEST_CASE("another thread can neither resize nor free what a call has") {
  const mortise::function read = bind(visit_and_read);
  for (const bool is_lent_to_both : {false, true}) {
    int number = 0;
    std::atomic<int> releases = 0;
    value only = watched(number, releases);
    const cdata buffer = cdata::make(type_of<int[2]>()).value();
    const auto lend = [&] {
      meanwhile = [] {};
      read(only).value();
      read(buffer).value();
    };
    lend();
    if (is_lent_to_both) std::thread{lend}.join();
    meanwhile = [&] { std::thread{[&] { CHECK_FALSE(buffer.resize(99).has_value()); }}.join(); };
    read(buffer).value();
    meanwhile = [&] {
      std::thread{[&] { only = nullptr; }}.join();
      CHECK(releases == 0);
    };
    read(only).value();
    CHECK(releases == 1);
  }
}

TEST_CASE("the last handle may go on another thread just as the result takes a count") {
  const mortise::function same = bind(visit);
  constexpr int rounds = 2000;
  std::atomic<value*> to_drop = nullptr;
  std::thread dropper{[&] {
    for (int round = 0; round < rounds; ++round) {
      while (to_drop == nullptr) std::this_thread::yield();
      delete to_drop.load();
      to_drop = nullptr;
    }
  }};
  std::atomic<int> releases = 0;
  int number = 0;
  for (int round = 0; round < rounds; ++round) {
    auto* const only = new value{watched(number, releases)};
    meanwhile = [&] {
      to_drop = only;
      for (int spin = 0; spin < round * 10 && to_drop != nullptr;) ++spin;
    };
    const value returned = same(*only).value();
    while (to_drop == only) std::this_thread::yield();
    CHECK(releases <= round);
  }
  dropper.join();
  meanwhile = [] {};
  same(cdata::make(type_of<int>()).value()).value();  // Releases what came just too late.
  CHECK(releases == rounds);
}

TEST_CASE("a call may have more owned arguments than a loan list holds") {
  using eight = int(int*, int*, int*, int*, int*, int*, int*, int*, ...);
  const auto last =
      +[](int* a, int*, int*, int*, int*, int*, int*, int*) { return visit_and_read(a); };
  const mortise::function many = bind(reinterpret_cast<eight*>(reinterpret_cast<void*>(last)));
  int number = 0;
  std::atomic<int> releases = 0;
  std::vector<value> arguments;
  while (arguments.size() < 40) arguments.push_back(watched(number, releases));
  meanwhile = [] {};
  many.call(arguments).value();
  meanwhile = [&] {
    std::ranges::fill(arguments, nullptr);
    CHECK(releases == 0);
  };
  many.call(arguments).value();
  CHECK(releases == 40);
}

#ifdef __GLIBC__
TEST_CASE("calls on two fibers may end in the order that they began") {
  const mortise::function read = bind(visit_and_read);
  struct fiber {
    ucontext_t context{};
    std::vector<char> stack = std::vector<char>(1 << 18);
    int number = 0;
    std::atomic<int> releases = 0;
    value handle = watched(number, releases);
  } fibers[2];
  static ucontext_t scheduler;
  static std::function<void()> body;
  for (fiber& each : fibers) {
    getcontext(&each.context);
    each.context.uc_stack = {
        .ss_sp = each.stack.data(), .ss_flags = 0, .ss_size = each.stack.size()};
    each.context.uc_link = &scheduler;
    makecontext(&each.context, [] { std::function<void()>{body}(); }, 0);
    meanwhile = [&] { swapcontext(&each.context, &scheduler); };
    body = [&] { read(each.handle).value(); };
    swapcontext(&scheduler, &each.context);
    each.handle = nullptr;
  }
  CHECK(fibers[0].releases + fibers[1].releases == 0);
  swapcontext(&scheduler, &fibers[0].context);
  CHECK(fibers[0].releases == 1);
  CHECK(fibers[1].releases == 0);
  swapcontext(&scheduler, &fibers[1].context);
  CHECK(fibers[1].releases == 1);
}
#endif

TEST_CASE("the array of arguments may go during the call") {
  static int elsewhere = 0;
  const mortise::function find = bind(+[](const void* /*key*/, int* target) {
    visit(target);
    return &elsewhere;
  });
  int number = 0;
  for (int round = 0; round < 2; ++round) {
    std::vector<value> arguments{"key", &number};
    meanwhile = [&] { std::vector<value>{}.swap(arguments); };
    CHECK(find.call(arguments).value().as<int*>().value() == &elsewhere);
  }
}

// NOLINTBEGIN(cert-err52-cpp,modernize-avoid-setjmp-longjmp): C libraries leave calls this way.
TEST_CASE("callbacks' errors reach the right place after a longjmp out of a call") {
  static std::jmp_buf landing;
  static int reported = 0;
  const mortise::function jump = bind(+[] { std::longjmp(landing, 1); });
  const mortise::function negate = bind(+[](int number) { return -number; });
  const auto abandon_a_call = [&]() __attribute__((noinline)) {
    if (setjmp(landing) == 0) (void)jump();
  };
  const mortise::callback<int()> failing{[&]() -> mortise::result<int> {
    CHECK(read_as<int>(negate(1)) == -1);
    return mortise::error{mortise::errc::callback_failed, "on purpose"};
  }};
  const mortise::callback<int()> jumping{[&] {
    abandon_a_call();
    return 7;
  }};
  const mortise::function run = bind(+[](int (*first)(), int (*second)()) {
    const int number = first();
    return number + second();
  });
  const auto earlier_hook =
      mortise::set_callback_error_hook([](const mortise::error&) noexcept { ++reported; });

  abandon_a_call();
  CHECK(read_as<int>(negate(2)) == -2);
  failing.get()();
  CHECK(reported == 1);
  CHECK(read_as<int>(run(jumping, jumping)) == 14);
  failing.get()();
  CHECK(reported == 2);
  CHECK_FAILS(run(jumping, failing), callback_failed, "on purpose");
  CHECK_FAILS(run(failing, jumping), callback_failed, "on purpose");
  CHECK(reported == 2);
  mortise::set_callback_error_hook(earlier_hook);
}
// NOLINTEND(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
