// Gives back what the value layer keeps for a thread, when that thread exits.
#pragma once

namespace mortise::detail {

// Arranges for the next two to run at the calling thread's exit. False if that cannot be done.
bool watch_thread_exit() noexcept;

void free_spare_blocks() noexcept;
void give_up_loan_list() noexcept;

}  // namespace mortise::detail
