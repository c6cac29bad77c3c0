#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <thread>

#include "test/call/fixture.h"
#include "test/support/stack_host.h"

using mortise::callback;
using mortise::cdata;
using mortise::errc;
using mortise::runtime_callback;
using mortise::type_of;
using mortise::value;
using values = std::span<const value>;

namespace {

// Counts what reaches the hook while it lives.
struct hook_listener {
  hook_listener() {
    count = 0;
    mortise::set_callback_error_hook([](const mortise::error& failure) noexcept {
      last = failure.code();
      ++count;
    });
  }
  ~hook_listener() { mortise::set_callback_error_hook(nullptr); }
  static inline std::atomic<int> count;
  static inline std::atomic<errc> last;
};

struct recorder final : mortise::attachment {
  void leave() noexcept override { events += "leave "; }
  mortise::result<void> reenter() noexcept override {
    return events += "reenter ", mortise::result<void>{};
  }
  mortise::result<void> enter() noexcept override {
    errno = EINTR;
    if (is_closed) return mortise::error{errc::not_found, "closed"};
    return events += "enter ", mortise::result<void>{};
  }
  void exit() noexcept override { events += "exit "; }
  void retain() noexcept override { ++holders; }
  void release() noexcept override { --holders; }

  std::string events;
  int holders = 0;
  bool is_closed = false;
};

}  // namespace

#ifdef __x86_64__
TEST_CASE("the first callbacks need no writable and executable memory") {
  std::vector<callback<int()>> first;
  first.reserve(1024);
  for (int number = 0; number < 1024; ++number) first.emplace_back([number] { return number; });
  std::ifstream maps{"/proc/self/maps"};
  for (std::string line; std::getline(maps, line);) CHECK_FALSE(contains(line, " rwx"));
  CHECK(first.back().get()() == 1023);
}
#endif

TEST_CASE("qsort, with each kind of callback") {
  const auto sort =
      mortise::library::open("c").value().function("qsort", type_of<decltype(qsort)>()).value();
  const auto compare = [](const void* a, const void* b) {
    return *static_cast<const int*>(a) - *static_cast<const int*>(b);
  };
  const mortise::ctype& type = *sort.type().parameters()[3];
  const value kinds[] = {
      callback<int(const void*, const void*)>{compare},
      runtime_callback::make(type,
                             [&](values given) {
                               return compare(given[0].as<const void*>().value(),
                                              given[1].as<const void*>().value());
                             })
          .value(),
      runtime_callback::make_raw(type, [&](void* result, void* const* given) {
        *static_cast<int*>(result) =
            compare(*static_cast<void**>(given[0]), *static_cast<void**>(given[1]));
      }).value()};
  for (const value& comparator : kinds) {
    const cdata numbers = cdata::make(type_of<int[5]>(), value::list({5, 1, 7, -33, 99})).value();
    sort(numbers, 5, sizeof(int), comparator).value();
    CHECK(numbers.to_string() == "int[5] {-33, 1, 5, 7, 99}");
  }
  CHECK_FAILS(sort(nullptr, 0, 0, callback<int(int)>{[](int) { return 0; }}), type_mismatch,
              "argument 4");
}

TEST_CASE("typed callbacks take and return any shape") {
  for (int round = 0; round < 2; ++round) {
    CHECK(read_as<int>(BOUND(use_pair)(callback<integer_then_real(int)>{
              [](int n) { return integer_then_real{n, n + 1.0}; }})) == 45);
    CHECK(callback<decltype(widen)>{TYPED(widen)}.get()(-1, 255, -300, 65535, true) ==
          TYPED(widen)(-1, 255, -300, 65535, true));
    CHECK(callback<decltype(run_out_midway)>{TYPED(run_out_midway)}.get()(
              1, 2, 3, 4, 5, 6, {7, 8}, 9) == TYPED(run_out_midway)(1, 2, 3, 4, 5, 6, {7, 8}, 9));
    CHECK(callback<decltype(reverse)>{TYPED(reverse)}.get()(1, {{1, 2, 3, 4, 5}}).words[0] == 6);
    CHECK(callback<long double(float, long double)>{[](float a, long double b) {
            return a + b;
          }}.get()(0.5F, 1.0L / 3) == 0.5F + 1.0L / 3);
    CHECK(callback<int()>{[owned = std::make_unique<int>(4)] { return *owned; }}.get()() == 4);
  }
}

TEST_CASE("run-time callbacks of scalars get each value whole, every time") {
  const auto declared =
      mortise::declarations::parse(
          "double f(signed char, double, unsigned long long, _Bool, struct s *, unsigned);")
          .value();
  std::vector<value> kept;
  {
    const auto listing = runtime_callback::make(declared.type("f").value(), [&](values given) {
                           kept.assign(given.begin(), given.end());
                           return 7;
                         }).value();
    for (int round = 0; round < 2; ++round) {
      CHECK(reinterpret_cast<double (*)(signed char, double, unsigned long long, bool, void*,
                                        unsigned)>(listing.address())(-3, 0.5, ~0ULL, true, nullptr,
                                                                      ~0U) == 7);
    }
  }
  CHECK(value::list(kept).to_string() ==
        "[-3, 0.5, 18446744073709551615, true, (struct s *)null, 4294967295]");
}

TEST_CASE("a failure gives C the fallback, and the enclosing checked call the error") {
  const hook_listener hook;
  const value fallback = -7;
  const value failing[] = {
      callback<int(int)>{[](int) -> int { throw std::runtime_error{"it broke"}; }, -7},
      callback<int(int)>{
          [](int) -> mortise::result<int> { return mortise::error{errc::not_found, "it broke"}; },
          -7},
      runtime_callback::make(
          type_of<int(int)>(), [](values) -> value { throw std::runtime_error{"it broke"}; },
          &fallback)
          .value(),
      runtime_callback::make(
          type_of<int(int)>(), [](values) { return "it broke"; }, &fallback)
          .value()};
  for (const value& each : failing) {
    auto* const pointer = each.as<int (*)(int)>().value();
    const mortise::function outer = BOUND(call_back);
    for (int round = 0; round < 3; ++round)
      CHECK(contains(outer(pointer, 1).error().message(), "it broke"));
    CHECK(contains(TYPED(call_back).checked()(pointer, 1).error().message(), "it broke"));
    const int before = hook_listener::count;
    CHECK(TYPED(call_back)(pointer, 1) == -6);
    CHECK(hook_listener::count == before + 1);
  }
  CHECK(hook_listener::count == 4);
  CHECK(callback<large()>{[]() -> large { throw 1; }}.get()().words[4] == 0);
}

TEST_CASE("what a callback cannot do is refused, and nothing is left to dangle or leak") {
  const auto nothing = [](values) { return nullptr; };
  const value too_large = 1LL << 40;
  CHECK_FAILS(runtime_callback::make(type_of<int(int, ...)>(), nothing), unsupported,
              "cannot make a callback");
  CHECK_FAILS(runtime_callback::make(type_of<int>(), nothing), type_mismatch,
              "not a function type");
  CHECK_FAILS(runtime_callback::make(type_of<int()>(), nothing, &too_large), out_of_range,
              "the fallback");
  const hook_listener hook;
  const auto text =
      runtime_callback::make(type_of<const char*()>(), [](values) { return "temporary"; }).value();
  CHECK(value{text}.as<const char* (*)()>().value()() == nullptr);
  CHECK(hook_listener::last == errc::no_owner);
}

TEST_CASE("a released callback gives its fallback, and its address is not reused in quarantine") {
  const hook_listener hook;
  std::vector<callback<int()>> crowd;
  crowd.reserve(10'000);
  for (int number = 0; number < 10'000; ++number) crowd.emplace_back([number] { return number; });
  for (int number = 0; number < 10'000; number += 7) REQUIRE(crowd[number].get()() == number);

  const std::vector<int (*)()> stale{crowd.front().get(), crowd.back().get()};
  std::vector<callback<int()>> last_two{crowd.front(), crowd.back()};
  crowd.clear();
  last_two.clear();
  for (std::size_t made = 2; made < mortise::callback_quarantine; ++made) {
    const callback<int()> newer{[] { return 1; }};
    REQUIRE(stale[0]() + stale[1]() == 0);
  }
  CHECK(hook_listener::last == errc::callback_released);

  std::set<void*> addresses;
  for (int made = 0; made < 50'000; ++made)
    addresses.insert(callback<int()>{[] { return 1; }}.address());
  CHECK(addresses.size() < 13'000);
}

TEST_CASE("an address serves one signature only") {
  std::set<void*> addresses;
  for (int made = 0; made < 3000; ++made)
    addresses.insert(callback<int(char*)>{[](char*) { return 1; }}.address());
  for (int made = 0; made < 3000; ++made) {
    REQUIRE_FALSE(
        addresses.contains(callback<int(long long)>{[](long long) { return 1; }}.address()));
    REQUIRE_FALSE(addresses.contains(callback<int(int*)>{[](int*) { return 1; }}.address()));
  }
  // A type that is declared again is the same signature.
  for (int made = 0; made < 1000; ++made) {
    const auto type =
        mortise::function_type(type_of<int>(), {mortise::pointer_to(type_of<char>()).value()})
            .value();
    REQUIRE(addresses.contains(
        runtime_callback::make(type, [](values) { return 1; }).value().address()));
  }
}

TEST_CASE("a callback may release itself, at any depth") {
  for (const int depth : {0, 40}) {
    std::optional<callback<int(int)>> self;
    auto state = std::make_shared<int>(5);
    const std::weak_ptr<int> watcher = state;
    self.emplace([&self, state = std::move(state)](int left) {
      if (left != 0) return self->get()(left - 1) + *state - 5;
      self.reset();
      return *state;
    });
    CHECK(self->get()(depth) == 5);
    CHECK(watcher.expired());
  }
}

TEST_CASE("a callback may be released while other threads run it") {
  const hook_listener hook;
  std::atomic<int (*)()> current = callback<int()>{[] { return 0; }}.get();
  std::atomic<int> wrong = 0;
  const auto alive = std::make_shared<int>(7);
  {
    const auto keep_calling = [&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const int answer = current.load()();
        wrong += answer != 7 && answer != 0 ? 1 : 0;
      }
    };
    const std::jthread threads[] = {std::jthread{keep_calling}, std::jthread{keep_calling}};
    for (int round = 0; round < 500; ++round) {
      auto flag = std::make_shared<std::atomic<bool>>(false);
      const callback<int()> next{[alive, flag, own = std::make_unique<int>(7)] {
        *flag = true;
        std::this_thread::yield();
        return *own;
      }};
      current = next.get();
      while (!*flag) std::this_thread::yield();
    }
  }
  CHECK(wrong == 0);
  CHECK(alive.use_count() == 1);
}

// Through the running program, so that the sanitizers' own pthread_create sees the thread.
TEST_CASE("pthread_create runs a callback, in the attachment that made it" *
          doctest::skip(is_windows)) {
  const auto create = mortise::library::open()
                          .value()
                          .function("pthread_create", type_of<decltype(pthread_create)>())
                          .value();
  recorder vm;
  mortise::exchange_attachment(&vm);
  std::optional<callback<void*(void*)>> start;
  start.emplace([](void*) -> void* { return mortise::current_attachment(); });
  mortise::exchange_attachment(nullptr);
  pthread_t thread{};
  void* seen = nullptr;
  REQUIRE(read_as<int>(create(&thread, nullptr, *start, nullptr)) == 0);
  pthread_join(thread, &seen);
  CHECK(seen == static_cast<mortise::attachment*>(&vm));
  CHECK(vm.events == "enter exit ");
  CHECK(vm.holders == 1);
  start.reset();
  CHECK(vm.holders == 0);
}

TEST_CASE("a callback enters its attachment unless the call kept the lock") {
  recorder vm;
  mortise::exchange_attachment(&vm);
  const callback<int(int)> read_errno{[](int) { return errno; }, -1};
  mortise::set_saved_errno(EDOM);
  CHECK(read_as<int>(BOUND(call_back)(read_errno, 0)) == EDOM + 1);
  CHECK(std::exchange(vm.events, "") == "leave enter exit reenter ");
  BOUND(call_back).keeping_lock()(read_errno, 0).value();
  TYPED(call_back).checked().keeping_lock()(read_errno.get(), 0).value();
  CHECK(vm.events.empty());
  vm.is_closed = true;
  CHECK_FAILS(TYPED(call_back).checked()(read_errno.get(), 0), not_found, "closed");
  mortise::exchange_attachment(nullptr);
}

TEST_CASE("a stored callback is pinned, and so are arguments while C runs") {
  const cdata slot =
      cdata::make(type_of<int (*)(int)>(), callback<int(int)>{[](int n) { return 2 * n; }}).value();
  CHECK(read_as<int>(BOUND(call_back)(slot, 4)) == 9);
  const auto through =
      mortise::function::from_pointer(read_as<mortise::cpointer>(slot.load())).value();
  slot.assign(nullptr).value();
  CHECK(read_as<int>(through(5)) == 10);

  const cdata buffer = cdata::make(type_of<int[2]>()).value();
  const callback<int(int*)> meddle{[&](int*) { return buffer.resize(1000).has_value() ? 1 : 0; }};
  CHECK(read_as<int>(
            mortise::function::from_address(meddle.address(), meddle.type()).value()(buffer)) == 0);
}

TEST_CASE("a second host's own value can be a callback") {
  machine vm;
  {
    const auto triple = mortise::basic_runtime_callback<stack_host>::make_from_value(
                            type_of<int(int)>(), vm.push(std::int64_t{3}), nullptr, &vm)
                            .value();
    vm.stack.clear();
    CHECK(TYPED(call_back)(reinterpret_cast<int (*)(int)>(triple.address()), 5) == 16);
    CHECK(vm.stack.empty());
    CHECK(vm.registry.size() == 1);
  }
  CHECK(vm.registry.empty());
}
