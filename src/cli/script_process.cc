#include "src/cli/script_process.h"

#include <mortise/call/call_status.h>
#include <mortise/eval.h>
#include <mortise/state.h>

#include <atomic>
#include <cerrno>
#include <cstring>

#include "src/cli/terminal.h"

namespace MORTISE_NAMESPACE::cli {
namespace {

constexpr int output_was_lost = 120;  // Python's status

struct main_thread {
  interpreter owner;
  std::uint64_t id;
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

// A second Ctrl-C ends the process if C has not come back since the first.
void on_interrupt(bool is_on_main_thread) {
  const bool is_second = is_interrupt_waiting.exchange(true);
  const call_status call = current_call_status();  // The prompt calls C too, but while detached.
  if (is_on_main_thread ? call.is_in_call && call.is_attached && (is_second || call.has_failed)
                        : is_second)
    end_by_interrupt("KeyboardInterrupt: ended in the middle of a call of C\n");
  if (!is_second)
    interrupted_thread.load()->owner.add_pending_call_from_signal(&raise_interrupt, nullptr);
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
    handle_interrupts(&on_interrupt);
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
  if (was_interrupted) end_by_interrupt({});  // So that a shell's loop around us stops too.
  return status;
}

}  // namespace MORTISE_NAMESPACE::cli
