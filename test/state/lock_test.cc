#include <cerrno>
#include <random>
#include <vector>

#include "test/state/support.h"

using namespace mortise;

TEST_CASE("one thread at a time runs, through long solo spells and sudden rivals") {
  const interpreter first = interpreter::create().value();
  const interpreter second = interpreter::create().value();
  first.set_switch_interval(100us).value();
  volatile long total = 0;
  std::atomic<long> expected{0};
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (unsigned seed = 0; seed < 3; ++seed) {
    threads.emplace_back([&, seed] {
      std::minstd_rand random{seed + 1};
      for (int spell = 0; spell < 60; ++spell) {
        // Long enough, at times, to become the lock's biased owner.
        const long turns = static_cast<long>(random() % 20000);
        {
          const attached scope = (seed == 0 ? first : second).attach().value();
          for (long turn = 0; turn < turns; ++turn) {
            total = total + 1;
            const detached away;
          }
        }
        expected += turns;
        std::this_thread::sleep_for(std::chrono::microseconds{random() % 3000});
      }
    });
  }
  threads.clear();
  first.set_switch_interval(5ms).value();
  CHECK(total == expected);
}

TEST_CASE("a biased owner that holds the lock keeps it, and one that has exited does not") {
  const interpreter interp = own_lock_interpreter();
  const auto win_favour = [&] {
    for (int turn = 0; turn < 10000; ++turn) interp.attach().value();
  };
  on_other_thread(win_favour);
  win_favour();
  bool is_inside = true;
  std::thread rival;
  {
    const attached scope = interp.attach().value();
    rival = std::thread{[&] {
      const attached own = interp.attach().value();
      CHECK_FALSE(is_inside);
    }};
    std::this_thread::sleep_for(30ms);
    is_inside = false;
  }
  rival.join();
}

TEST_CASE("no waiter starves among threads that never drop the lock, or take it straight back") {
  const interpreter interp = own_lock_interpreter();
  interp.set_switch_interval(200us).value();
  busy_thread busy[] = {busy_thread{interp}, busy_thread{interp}, busy_thread{interp}};
  const std::jthread greedy{[&](const std::stop_token& stop) {
    const attached scope = interp.attach().value();
    while (!stop.stop_requested()) const detached away;
  }};
  for (int round = 0; round < 20; ++round) {
    for (busy_thread& each : busy)
      wait_until([&, before = each.turns.load()] { return each.turns != before; });
    CHECK(interp.attach());
  }
}

TEST_CASE("the lock is handed over only after the switch interval, which belongs to the lock") {
  const interpreter interp = own_lock_interpreter();
  CHECK(interp.switch_interval() == 5ms);
  CHECK_FAILS(interp.set_switch_interval(0ns), out_of_range, "above zero");
  interp.set_switch_interval(1h).value();
  CHECK(interpreter::create().value().switch_interval() == 5ms);

  const attached scope = interp.attach().value();
  bool has_run = false;
  std::thread waiter{[&] {
    const attached own = interp.attach().value();
    has_run = true;
  }};
  for (int turn = 0; turn < 30; ++turn) {
    std::this_thread::sleep_for(1ms);
    scope.thread().checkpoint().value();
    interp.attach().value();
  }
  CHECK_FALSE(has_run);
  interp.set_switch_interval(1us).value();
  while (!has_run) scope.thread().checkpoint().value();
  waiter.join();
}

TEST_CASE("interpreters with their own locks run at the same time") {
  const attached main = interpreter::create().value().attach().value();
  const interpreter other = own_lock_interpreter();
  std::thread{[&] { CHECK(other.attach()); }}.join();
}

TEST_CASE("threads that nest two interpreters in opposite orders do not deadlock") {
  const interpreter pair[] = {own_lock_interpreter(), own_lock_interpreter()};
  int visits[2] = {};
  const auto nest = [&](int outer) {
    for (int turn = 0; turn < 3000; ++turn) {
      const attached first = pair[outer].attach().value();
      const attached second = pair[1 - outer].attach().value();
      ++visits[1 - outer];
    }
  };
  std::thread other{nest, 0};
  nest(1);
  other.join();
  CHECK(visits[0] + visits[1] == 6000);
}

TEST_CASE("attaching and detaching keep errno, also when they wait") {
  const interpreter interp = own_lock_interpreter();
  interp.set_switch_interval(100us).value();
  const busy_thread busy{interp};
  on_other_thread([&] {
    int seen[4] = {};
    errno = EDOM;
    {
      const auto scope = interp.attach();
      seen[0] = errno;
      {
        const detached away;
        seen[1] = errno;
        std::this_thread::yield();
      }
      seen[2] = errno;
    }
    seen[3] = errno;
    for (const int number : seen) CHECK(number == EDOM);
  });
}

TEST_CASE("another VM's attachment is left while this one is attached") {
  struct other_vm final : attachment {
    void leave() noexcept override { steps += 'l'; }
    result<void> reenter() noexcept override {
      steps += 'r';
      return {};
    }
    result<void> enter() noexcept override { return {}; }
    void exit() noexcept override {}
    std::string steps;
  } other;
  exchange_attachment(&other);
  {
    const attached scope = own_lock_interpreter().attach().value();
    CHECK(other.steps == "l");
  }
  CHECK(other.steps.back() == 'r');
  CHECK(exchange_attachment(nullptr) == &other);
}

TEST_CASE("a biased owner that visits a sibling while away still gets its own work afterwards") {
  const interpreter first = interpreter::create().value();
  const interpreter sibling = interpreter::create().value();
  const attached scope = first.attach().value();
  for (int turn = 0; turn < 10000; ++turn) const detached away;
  {
    const detached away;
    first.set_async_exception(scope.thread().id(), 1).value();
    sibling.attach().value().thread().checkpoint().value();
  }
  CHECK_FAILS(scope.thread().checkpoint(), interrupted, "asynchronous");
}
