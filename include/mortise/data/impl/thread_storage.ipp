// Tracks the data in threads' own storage, and moves it when a thread exits; see thread_storage.h.
#pragma once

#include <mortise/data/impl/thread_storage.h>

#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/system.h>
#include <mortise/base/thread.h>

namespace MORTISE_NAMESPACE::detail {
namespace {

// Each root with its thread, and each view with null. It owns no references, and exists only while
// it has entries.
using thread_storage_table = std::map<data_object*, const thread_block*>;
constinit thread_storage_table* thread_storage = nullptr;
constinit os::static_mutex thread_storage_lock;

struct holds_thread_storage {
  os::fork_delay delay;
  std::scoped_lock<os::static_mutex> held{thread_storage_lock};
};

MORTISE_COLD void track(data_object& data, const thread_block* thread) {
  const holds_thread_storage holding;
  if (thread_storage == nullptr) thread_storage = new thread_storage_table;
  thread_storage->emplace(&data, thread);
  data.is_thread_storage = true;
}

void mark_as_gone(region& owner) noexcept {
  owner.is_gone = owner.has_bounds = true;
  owner.size = 0;
  owner.lent_to = nullptr;  // so that a call does not accept a pointer by its inline rule
}

// Adds the references to `root` that the views gave up to `released`.
void move_views_to_copy(data_object& root, std::vector<ref<data_object>>& released) {
  ref<data_object> copy;
  for (const auto& [view, thread] : *thread_storage) {
    if (view == &root || view->root != &root) continue;
    if (view->is_adopted) {  // a guard, which is a pointer's owner
      mark_as_gone(*view);
      continue;
    }
    if (!copy) {
      copy = make_data(*root.type, root.size).value();
      std::memcpy(copy->address, root.address, root.size);
    }
    view->address = copy->address + (view->address - root.address);
    view->root = ref<data_object>{copy}.leak();
    count_up(copy->referrers);
    count_down(root.referrers);
    released.push_back(ref<data_object>::adopt(&root));
  }
  mark_as_gone(root);
}

MORTISE_COLD void leave_thread_storage() noexcept {
  std::vector<ref<data_object>> released;  // after the lock, which a dying root takes
  const holds_thread_storage holding;
  if (thread_storage == nullptr) return;
  for (auto& [data, thread] : *thread_storage) {
    if (thread != &this_thread()) continue;
    thread = nullptr;
    move_views_to_copy(*data, released);
  }
}

constinit os::thread_exit_hook thread_storage_hook{&leave_thread_storage};

MORTISE_AT_UNLOAD(102) void remove_thread_storage_hook() { thread_storage_hook.remove(); }

}  // namespace

MORTISE_COLD result<ref<data_object>> view_thread_storage(data_object& root) {
  if (!thread_storage_hook.watch())
    return fail(errc::limit_exceeded, "the system has no key left to watch this thread's exit");
  track(root, &this_thread());
  MORTISE_TRY_LET(view, make_view(whole(root)));
  view->has_bounds = root.has_bounds;
  return std::move(view);
}

void add_thread_storage_view(data_object& view) { track(view, nullptr); }

MORTISE_COLD void forget_thread_storage(data_object& dying) noexcept {
  const holds_thread_storage holding;
  thread_storage->erase(&dying);
  if (thread_storage->empty()) delete std::exchange(thread_storage, nullptr);
}

}  // namespace MORTISE_NAMESPACE::detail
