// Gives back what the value layer keeps for a thread, when that thread exits.
#pragma once

#include <mortise/base/compiler.h>

namespace MORTISE_NAMESPACE::detail {

// Arranges for the functions below, and the end of the thread's callbacks, to run at the calling
// thread's exit. False if that cannot be done.
bool watch_thread_exit() noexcept;

void free_spare_blocks() noexcept;
void give_up_loan_list() noexcept;
void free_frame_list() noexcept;

}  // namespace MORTISE_NAMESPACE::detail
