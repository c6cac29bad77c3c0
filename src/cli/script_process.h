// What a process that runs scripts does as Python's does: its signals, and its exit.
#pragma once

#include <mortise/script.h>

#include <functional>

namespace MORTISE_NAMESPACE::cli {

// Runs `work` in a new interpreter, with Ctrl-C raising KeyboardInterrupt. Then it reports any
// failure, and closes the interpreter. Gives the exit status, unless it dies of the signal.
int run_in_session(script::options chosen,
                   const std::function<result<void>(const script::session&)>& work);

}  // namespace MORTISE_NAMESPACE::cli
