#include "src/cli/terminal.h"

#include <mortise/base/platform.h>

#ifdef MORTISE_DETAIL_POSIX

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace MORTISE_NAMESPACE::cli {
namespace {

// Set before the signal handler is.
pthread_t handling_thread;
void (*interrupt_handler)(bool) = nullptr;

// A call that the thread is blocked in must fail with EINTR, so it is the one to get the signal.
void on_signal(int signal) {
  if (pthread_equal(pthread_self(), handling_thread) != 0) return interrupt_handler(true);
  pthread_kill(handling_thread, signal);
}

}  // namespace

std::span<char*> start_terminal(int count, char** words) { return {words, words + count}; }

bool is_input_a_terminal() { return isatty(STDIN_FILENO) != 0; }

void handle_interrupts(void (*handler)(bool)) {
  handling_thread = pthread_self();
  interrupt_handler = handler;
  struct sigaction action{};
  sigaction(SIGINT, nullptr, &action);
  if (action.sa_handler == SIG_DFL) {
    action.sa_handler = &on_signal;
    action.sa_flags = 0;
    sigaction(SIGINT, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
}

void end_by_interrupt(std::string_view message) {
  sigset_t none;
  sigemptyset(&none);
  std::signal(SIGINT, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  std::fflush(stdout);  // This could hang in a signal handler, but then another Ctrl-C ends it.
  (void)!write(STDERR_FILENO, message.data(), message.size());
  std::raise(SIGINT);
}

}  // namespace MORTISE_NAMESPACE::cli

#endif
