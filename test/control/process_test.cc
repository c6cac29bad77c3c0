// Signals, fork, and a sandbox that comes late. Each case that needs a fresh process is run by
// starting this program again.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <memory>
#include <thread>

#include "test/control/fixture.h"
#include "test/support/process.h"

using mortise::callback;

namespace {

void run_alone(const std::string& name, const std::string& variant = "0") {
  const finished_process done =
      run({"env", "VARIANT=" + variant, "timeout", "600",
           std::filesystem::read_symlink("/proc/self/exe"), "--test-case=" + name, "--no-skip"});
  INFO(done.output, done.errors);
  CHECK(done.status == 0);
  CHECK(contains(done.output, "1 passed"));
}

void forbid(unsigned call) {
  sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                          BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
                          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                          BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{std::size(filter), filter};
  REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

}  // namespace

TEST_CASE("child: alarms" * doctest::skip()) {
  static std::atomic<int> alarms;
  const callback<void(int)> handler{[](int) { ++alarms; }};
  std::signal(SIGALRM, handler.get());
  itimerval often{{0, 100}, {0, 100}};
  setitimer(ITIMER_REAL, &often, nullptr);
  const auto alive = std::make_shared<int>();
  while (alarms < 2000) {
    std::optional<callback<int()>> other;
    other.emplace([alive, &other] { return other.reset(), 0; });
    other->get()();
  }
  often = {};
  setitimer(ITIMER_REAL, &often, nullptr);
  std::signal(SIGALRM, SIG_IGN);
  CHECK(alive.use_count() == 1);
}

TEST_CASE("a callback with no interpreter can be a signal handler") { run_alone("child: alarms"); }

TEST_CASE("child: fork" * doctest::skip()) {
  std::thread first{[] {
    const mortise::interpreter interp = mortise::interpreter::create().value();
    callback<int()>{[] { return 0; }}.get()();
  }};
  usleep(setting("VARIANT", 0U));
  const pid_t child = fork();
  if (child == 0)
    _exit(callback<int()>{[] { return 0; }}.get()() + (mortise::interpreter::create() ? 0 : 1));
  int status = 1;
  waitpid(child, &status, 0);
  first.join();
  CHECK(status == 0);
}

// The sanitizers' own allocators can be left locked by such a fork.
TEST_CASE("a fork may come in the middle of the process's first callback" *
          doctest::skip(&__sanitizer_get_current_allocated_bytes != nullptr)) {
  for (int delay = 0; delay < 1000; delay += 50) run_alone("child: fork", std::to_string(delay));
}

TEST_CASE("a fork may come while another thread reads declarations or binds a function" *
          doctest::skip(&__sanitizer_get_current_allocated_bytes != nullptr)) {
  const auto declared = mortise::declarations::parse("int abs(int);").value();
  const auto libc = mortise::library::open("c").value();
  const auto bind = [&] { return libc.function("abs", declared.type("abs").value()).has_value(); };
  const std::jthread busy{[&](const std::stop_token& token) {
    while (!token.stop_requested()) bind();
  }};
  for (int round = 0; round < 200; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);  // only to end a hang
      _exit(bind() ? 0 : 1);
    }
    int status = 1;
    waitpid(child, &status, 0);
    REQUIRE(status == 0);
  }
}

TEST_CASE("child: sandbox" * doctest::skip()) {
  const mortise::interpreter interp = mortise::interpreter::create().value();
  for (int turn = 0; turn < 200; ++turn)
    interp.attach().value();  // The lock now favours this thread.
  const callback<int()> first{[] { return 0; }};
  first.get()();
  forbid(SYS_membarrier);
  if (setting("VARIANT", 0U) != 0) forbid(SYS_sched_setaffinity);
  std::thread{[&] {
    CHECK(interp.attach().has_value());
    const auto alive = std::make_shared<int>();
    for (int round = 0; round < 20; ++round) {
      callback<int()>{[alive] { return 0; }}.get()();
      CHECK(alive.use_count() == 1);
    }
  }}.join();
}

TEST_CASE("handlers are still freed, and locks still change hands, once membarrier is forbidden") {
  run_alone("child: sandbox", "0");
  run_alone("child: sandbox", "1");
}

TEST_CASE("child: no fence" * doctest::skip()) {
  forbid(SYS_membarrier);
  forbid(SYS_sched_setaffinity);
  const mortise::interpreter interp = mortise::interpreter::create().value();
  const auto alive = std::make_shared<int>();
  int turns = 0;  // The interpreter's lock guards it.
  std::atomic<void (*)()> newest{nullptr};
  const auto previous_hook =
      mortise::set_callback_error_hook([](const mortise::error&) noexcept {});
  const auto work = [&] {
    for (int round = 0; round < 20'000; ++round) {
      {
        const auto attached = interp.attach().value();
        ++turns;
      }
      const callback<void()> own{[alive] { CHECK(alive.use_count() > 1); }};
      if (const auto other = newest.exchange(own.get())) other();
    }
  };
  {
    const std::jthread first{work};
    const std::jthread second{work};
  }
  mortise::set_callback_error_hook(previous_hook);
  CHECK(turns == 40'000);
  CHECK(alive.use_count() == 1);
}

TEST_CASE("where there never was a fence on all threads, locks and callbacks use atomics") {
  run_alone("child: no fence");
}
