// What the tests of threads share.
#pragma once

#include <mortise/state.h>
#include <pthread.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <thread>

#include "test/support/check.h"
#include "test/support/process.h"

using namespace std::chrono_literals;

// A fault shows as the test's own time-out, so that no result depends on the machine's speed.
template <class Condition>
void wait_until(Condition holds) {
  while (!holds()) std::this_thread::sleep_for(100us);
}
inline void wait_for(const std::atomic<bool>& flag) {
  wait_until([&] { return flag.load(); });
}

inline mortise::interpreter own_lock_interpreter() {
  return mortise::interpreter::create({.has_own_lock = true}).value();
}

// Joins with the lock dropped.
inline void on_other_thread(const std::function<void()>& body) {
  const mortise::detached away;
  std::thread{body}.join();
}

#ifndef _WIN32
// Says whether `body` gave true in a child process.
inline bool holds_in_child(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}
#endif

// A value that tells when it is freed.
inline mortise::value watched(std::function<void()> on_free) {
  struct watcher : mortise::object {
    watcher(const mortise::object_operations& table, std::function<void()> given)
        : object{table}, report{std::move(given)} {}
    ~watcher() { report(); }
    std::function<void()> report;
  };
  static constexpr mortise::object_operations table{
      "watcher", &mortise::detail::delete_object<watcher>, nullptr, nullptr};
  return mortise::value{
      mortise::ref<mortise::object>::adopt(new watcher{table, std::move(on_free)})};
}

// Stays attached on another thread, at checkpoints, until it is stopped or one fails.
class busy_thread {
 public:
  explicit busy_thread(const mortise::interpreter& in)
      : thread_{[this, in] {
          const mortise::attached scope = in.attach().value();
          id = scope.thread().id();
          while (!must_stop_ && (outcome = scope.thread().checkpoint())) ++turns;
          raised = scope.thread().take_error().value_or({});
        }} {
    const mortise::detached away;
    wait_until([this] { return id != 0; });
  }
  ~busy_thread() {
    must_stop_ = true;
    join();
  }
  void join() {
    const mortise::detached away;
    if (thread_.joinable()) thread_.join();
  }

  std::atomic<std::uint64_t> id{0};
  std::atomic<std::uint64_t> turns{0};
  mortise::result<void> outcome;
  mortise::value raised;

 private:
  std::atomic<bool> must_stop_{false};
  std::thread thread_;
};
