// Frees the value layer's per-thread state when a thread exits.
#pragma once

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// Arranges that, when the calling thread exits, its callbacks are ended and the functions below
// run. Returns false if that cannot be arranged.
bool watch_thread_exit() noexcept;

void free_spare_blocks() noexcept;
void release_loan_list() noexcept;
void free_frame_list() noexcept;

}  // namespace MORTISE_NAMESPACE::detail
