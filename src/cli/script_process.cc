#include "src/cli/script_process.h"

#include <mortise/call/call_status.h>
#include <mortise/eval.h>
#include <mortise/state.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>

namespace MORTISE_NAMESPACE::cli {
namespace {

constexpr int output_was_lost = 120;  // Python's status

struct main_thread {
  interpreter owner;
  std::uint64_t id;
  pthread_t handle = pthread_self();
};

// Never freed, since a signal may come at any time.
constinit std::atomic<const main_thread*> interrupted_thread{nullptr};

constinit std::atomic<bool> is_interrupt_waiting{false};

result<void> raise_interrupt(void* /*nothing*/) noexcept {
  is_interrupt_waiting = false;
  const main_thread& target = *interrupted_thread;
  return target.owner.set_async_exception(target.id,
                                          class_value(eval::exception_class::KeyboardInterrupt));
}

// For a second Ctrl-C, when C has not come back since the first.
void end_by_interrupt() {
  constexpr std::string_view message = "KeyboardInterrupt: ended in the middle of a call of C\n";
  sigset_t none;
  sigemptyset(&none);
  std::signal(SIGINT, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  std::fflush(stdout);  // This could hang in a signal handler, but then a third Ctrl-C ends it.
  (void)!write(STDERR_FILENO, message.data(), message.size());
  std::raise(SIGINT);
}

// A call that the main thread is blocked in must fail with EINTR, so it is the one to get the
// signal.
void on_interrupt(int signal) {
  const main_thread& target = *interrupted_thread;
  if (pthread_equal(pthread_self(), target.handle) == 0) {
    pthread_kill(target.handle, signal);
    return;
  }
  const bool is_second = is_interrupt_waiting.exchange(true);
  const call_status call = current_call_status();  // The prompt calls C too, but while detached.
  if (call.is_in_call && call.is_attached && (is_second || call.has_failed)) end_by_interrupt();
  if (!is_second) target.owner.add_pending_call_from_signal(&raise_interrupt, nullptr);
}

void handle_signals() {
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == SIG_DFL) {
    action.sa_handler = &on_interrupt;
    action.sa_flags = 0;
    sigaction(SIGINT, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
}

}  // namespace

int run_in_session(script::options chosen,
                   const std::function<result<void>(const script::session&)>& work) {
  int status = 0;
  bool was_interrupted = false;
  const interpreter owner = interpreter::create().value();
  {
    const attached scope = owner.attach().value();
    interrupted_thread = new main_thread{owner, scope.thread().id()};
    handle_signals();
    const script::session started = script::session::start(std::move(chosen)).value();
    if (const result<void> done = work(started); !done) {
      status = started.report(done.error());
      was_interrupted = is_raised(done.error(), eval::exception_class::KeyboardInterrupt);
    }
  }
  owner.close();
  if (std::fflush(stdout) != 0) {
    std::fprintf(stderr, "mortise: cannot write the output: %s\n", std::strerror(errno));
    status = output_was_lost;
  }
  if (was_interrupted) {  // So that a shell's loop around us stops too.
    std::signal(SIGINT, SIG_DFL);
    kill(getpid(), SIGINT);
  }
  return status;
}

}  // namespace MORTISE_NAMESPACE::cli
