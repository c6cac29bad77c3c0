// Runs the value layer's cleanup when a thread exits, or when a plug-in is unloaded.
#pragma once

#include <mortise/value/impl/thread_exit.h>

#include <pthread.h>

#include <atomic>

#include <mortise/base/stack.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// A pthread key is used because a thread_local with a destructor would prevent a plug-in from being
// unloaded.
constinit pthread_key_t exit_key{};
constinit std::atomic<bool> has_exit_key{false};

void on_thread_exit(void* /*unused*/) noexcept {
  if (this_thread.end_abandoned_callbacks != nullptr) this_thread.end_abandoned_callbacks(0);
  release_loan_list();
  free_frame_list();
  free_spare_blocks();
}

const struct exit_key_owner {
  exit_key_owner() noexcept { has_exit_key = pthread_key_create(&exit_key, &on_thread_exit) == 0; }
  ~exit_key_owner() {
    free_spare_blocks();
    if (has_exit_key.exchange(false)) pthread_key_delete(exit_key);
  }
} the_exit_key_owner;

MORTISE_AT_UNLOAD(102) void clean_up_plugin_thread() {
  if (is_inside_dlclose()) on_thread_exit(nullptr);
}

}  // namespace

bool watch_thread_exit() noexcept {
  return has_exit_key && pthread_setspecific(exit_key, &exit_key) == 0;
}

}  // namespace MORTISE_NAMESPACE::detail
