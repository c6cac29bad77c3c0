// The lock, attaching, and making interpreters, beside std::mutex, Lua and CPython.
#include <malloc.h>
#include <mortise/mortise.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <latch>
#include <lua5.4/lua.hpp>
#include <mutex>
#include <thread>
#include <vector>

#include "benchmarks/cpython.h"
#include "benchmarks/table.h"

using mortise::attached;
using mortise::interpreter;

namespace {

// `make_step(thread)` gives what is timed, on an attached thread.
template <class MakeStep>
void measure_attached(const cell& place, const MakeStep& make_step) {
  add_benchmark(place, [make_step](benchmark::State& state) {
    const interpreter interp = interpreter::create().value();
    const attached scope = interp.attach().value();
    time_steps(state, make_step(scope.thread()));
  });
}

void add_lock_benchmarks(const std::optional<cpython>& python) {
  const std::string table = "lock";
  measure_attached({table, "Mortise", "drop, retake"}, [](mortise::thread_state&) {
    return [] {
      const mortise::detached away;
      return true;
    };
  });
  add_benchmark({table, "Mortise", "attach, detach"}, [](benchmark::State& state) {
    const interpreter interp = interpreter::create().value();
    time_steps(state, [&] { return interp.attach().has_value(); });
  });
  measure_attached({table, "Mortise", "checkpoint"}, [](mortise::thread_state& thread) {
    return [&thread] { return thread.checkpoint().has_value(); };
  });
  measure({table, "std::mutex", "drop, retake", true}, [] {
    static constinit std::mutex lock;
    lock.lock();
    lock.unlock();
    return true;
  });
  if (!python) return;
  add_benchmark({table, "CPython 3.14", "drop, retake", true}, [&](benchmark::State& state) {
    python->restore_thread(python->main_thread);
    time_steps(state, [&] {
      python->restore_thread(python->save_thread());
      return true;
    });
    python->save_thread();
  });
  measure({table, "CPython 3.14", "attach, detach", true}, [&] {
    python->release(python->ensure());
    return true;
  });
}

void add_call_benchmarks(const mortise::library& callees) {
  const mortise::function add =
      callees.function("add_ints", mortise::type_of<int(int, int)>()).value();
  const auto calling = [](const mortise::function& called) {
    return [called] { return called(20, 22)->as<int>().value() == 42; };
  };
  measure({"checked call", "not attached", "2 ints"}, calling(add));
  measure_attached({"checked call", "lock dropped", "2 ints"},
                   [=](mortise::thread_state&) { return calling(add); });
  measure_attached({"checked call", "lock kept", "2 ints"},
                   [=](mortise::thread_state&) { return calling(add.keeping_lock()); });
}

void add_creation_benchmarks() {
  for (const bool has_own_lock : {false, true}) {
    measure({"interpreter", has_own_lock ? "with its own lock" : "Mortise", "create, close"},
            [=] { return interpreter::create({has_own_lock})->close().has_value(); });
  }
  measure({"interpreter", "bare Lua state", "create, close", true}, [] {
    lua_State* const made = luaL_newstate();
    lua_close(made);
    return made != nullptr;
  });
}

// Interpreters that this thread has visited, and idle threads that have visited the first.
class crowd {
 public:
  crowd(std::size_t interpreter_count, std::ptrdiff_t thread_count) {
    while (interpreters.size() < interpreter_count)
      interpreters.emplace_back(interpreter::create().value()).attach().value();
    std::latch arrived{thread_count};
    for (auto left = thread_count; left != 0; --left) {
      threads_.emplace_back([&] {
        interpreters[interpreter_count / 2].attach().value();
        arrived.count_down();
        may_go_.wait();
      });
    }
    arrived.wait();
  }
  ~crowd() { may_go_.count_down(); }

  std::vector<interpreter> interpreters;

 private:
  std::latch may_go_{1};
  std::vector<std::jthread> threads_;
};

// Each step takes the next of ten, spread over all that there are.
void add_crowd_benchmarks(const char* row, std::size_t interpreters, std::ptrdiff_t threads) {
  const auto add = [=](const char* column, auto make_step) {
    add_benchmark({"among many", row, column}, [=](benchmark::State& state) {
      const crowd all{interpreters, threads};
      std::vector<interpreter> ten;
      ten.reserve(10);
      for (std::size_t index = 0; index < 10; ++index)
        ten.push_back(all.interpreters[index * interpreters / 10]);
      // Long enough to win the lock's favour back from the other threads.
      for (int turn = 0; turn < 5000; ++turn) ten[0].attach().value();
      time_steps(state, [step = make_step(ten), next = std::size_t{0}]() mutable {
        next = next == 9 ? 0 : next + 1;
        return step(next);
      });
    });
  };
  using ten_of = const std::vector<interpreter>&;
  add("attach",
      [](ten_of ten) { return [&](std::size_t at) { return ten[at].attach().has_value(); }; });
  add("find by id", [](ten_of ten) {
    return [&](std::size_t at) { return interpreter::find(ten[at].id()).has_value(); };
  });
  add("find a thread", [](ten_of ten) {
    return [&, ids = ten[5].thread_ids()](std::size_t at) {
      return ten[5].cancel_async_exception(ids[at * ids.size() / 10]).has_value();
    };
  });
}

void print_memory() {
  constexpr std::size_t count = 1000;
  std::vector<interpreter> all;
  all.reserve(count);
  const std::size_t before = mallinfo2().uordblks;
  while (all.size() < count) {
    const attached scope =
        all.emplace_back(interpreter::create({.has_own_lock = true}).value()).attach().value();
    all.back().modules().value();
    all.back().builtins().value();
    all.back().codecs().value();
  }
  std::printf("\nAn interpreter with its own lock, a thread state and empty tables: %zu bytes\n",
              (mallinfo2().uordblks - before) / count);
}

// Each thread pushes frames, passes checkpoints and drops its lock, as a VM would.
double seconds_for(int thread_count, bool has_own_lock) {
  const auto started = std::chrono::steady_clock::now();
  std::vector<std::jthread> threads;
  for (int left = thread_count; left != 0; --left) {
    threads.emplace_back([=] {
      const attached scope = interpreter::create({has_own_lock}).value().attach().value();
      const mortise::code_info code{"work"};
      for (int turn = 0; turn < 10'000'000; ++turn) {
        mortise::frame running{code};
        scope.thread().push_frame(running).value();
        scope.thread().checkpoint().value();
        if (turn % 4096 == 0) const mortise::detached away;
        benchmark::DoNotOptimize(running);
        scope.thread().pop_frame();
      }
    });
  }
  threads.clear();
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - started}.count();
}

void print_scaling() {
  double least[3] = {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  for (int round = 0; round < 15; ++round) {
    least[0] = std::min(least[0], seconds_for(1, true));
    least[1] = std::min(least[1], seconds_for(2, true));
    least[2] = std::min(least[2], seconds_for(2, false));
  }
  std::printf("Work done by two threads against one: %.2f with their own locks, %.2f sharing one\n",
              2 * least[0] / least[1], 2 * least[0] / least[2]);
}

}  // namespace

int main(int argc, char** argv) {
  std::thread{[] {}}.join();  // Until a second thread has run, glibc's mutexes do no locking.
  const std::optional<cpython> python = cpython::start();
  add_lock_benchmarks(python);
  add_call_benchmarks(mortise::library::open("benchmarks/libcallees.so").value());
  add_creation_benchmarks();
  add_crowd_benchmarks("10 and 10 threads", 10, 10);
  add_crowd_benchmarks("10,000 interpreters", 10'000, 10);
  add_crowd_benchmarks("1,000 threads", 10, 1000);
  const int status = run_benchmarks(argc, argv);
  print_memory();
  print_scaling();
  return status;
}
