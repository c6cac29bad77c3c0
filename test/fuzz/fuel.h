// An attached interpreter whose programs all end, since a pending call counts their checkpoints.
#pragma once

#include <mortise/eval.h>
#include <mortise/state.h>

#include <optional>

#include "test/fuzz/targets.h"

class fuelled_interpreter {
 public:
  explicit fuelled_interpreter(int fuel) : fuel_{fuel} {
    interp.set_recursion_limit(30).value();
    burn().value();
  }
  fuelled_interpreter(const fuelled_interpreter&) = delete;
  ~fuelled_interpreter() {
    must_hold(
        scope_->thread().recursion_depth() == 0 && scope_->thread().running_frame() == nullptr,
        "a program leaves its thread as it was");
    scope_.reset();
    interp.close();
  }

  const mortise::interpreter interp = mortise::interpreter::create().value();

 private:
  mortise::result<void> burn() {
    (void)interp.add_pending_call([this] { return burn(); });
    if (--fuel_ > 0 || interp.is_closed()) return {};
    return mortise::eval::raise(mortise::eval::exception_class::InterpreterClosed, "out of fuel");
  }

  std::optional<mortise::attached> scope_ = interp.attach().value();
  int fuel_;
};
