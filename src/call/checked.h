// The middle of every checked call that no thunk takes.
#pragma once

#include <mortise/base/result.h>

#include "src/call/bound.h"

namespace mortise::detail {

// Calls C with converted arguments: tells the attachment, exchanges errno, and collects the error
// of any callback.
result<void> call_guarded(const bound_function& function, void* result, void* const* arguments);

// Puts "add(int, int): " before the message.
error in_call_to(const binding& function, error failure);

}  // namespace mortise::detail
