// Runs the value layer's cleanup when a thread exits, or when a plug-in is unloaded.
#pragma once

#include <mortise/value/impl/thread_exit.h>

#include <mortise/base/impl/system.h>
#include <mortise/base/thread.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

void on_thread_exit() noexcept {
  if (this_thread().end_abandoned_callbacks != nullptr) this_thread().end_abandoned_callbacks(0);
  release_loan_list();
  free_frame_list();
  free_spare_blocks();
}

constinit os::thread_exit_hook value_exit_hook{&on_thread_exit};

const struct exit_hook_owner {
  ~exit_hook_owner() {
    free_spare_blocks();
    value_exit_hook.remove();
  }
} the_exit_hook_owner;

MORTISE_AT_UNLOAD(102) void clean_up_plugin_thread() {
  if (os::is_unloading()) on_thread_exit();
}

}  // namespace

bool watch_thread_exit() noexcept { return value_exit_hook.watch(); }

}  // namespace MORTISE_NAMESPACE::detail
