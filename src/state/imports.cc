// Imports. The module table is searched before the importer is called, and only one thread at a
// time imports each name.
#include <algorithm>

#include <mortise/base/impl/failure.h>
#include <mortise/value/jumps.h>

#include "src/state/core.h"
#include "src/state/name_table.h"
#include "src/state/uncancellable_wait.h"

namespace MORTISE_NAMESPACE::detail {

result<void> interpreter_handle::replace_importer(ref<importer> find) const {
  MORTISE_TRY(attached_to(core_->id));
  core_->load_module = std::move(find);
  return {};
}

result<ref<object>> interpreter_handle::import_held(std::string_view name) const {
  MORTISE_TRY_LET(thread, attached_to(core_->id));
  return core_->import(thread, name);
}

result<ref<object>> interpreter_core::import(thread_core& thread, std::string_view name) {
  const auto in_progress = [&] { return std::ranges::find(imports, name, &running_import::name); };
  while (in_progress() != imports.end() && wait_for_import(thread, *in_progress()->thread)) {
    MORTISE_TRY(thread.checkpoint());
    if (has_dead_threads) free_dead_threads();
  }
  if (ref<object> found = find_in(*table(table_role::modules), name)) return found;
  if (in_progress() != imports.end()) {
    return fail(errc::conflict, "the import of '", name,
                "' is circular, and the importer has not put that module in the table yet");
  }
  if (!load_module)
    return fail(errc::not_found, "there is no module '", name, "', and no importer");

  MORTISE_TRY(thread.enter_recursion());
  imports.push_back({std::string{name}, &thread});
  result<ref<object>> loaded = run_importer(thread, name);
  // A module may replace its own entry in the table, and then that entry is the result.
  const ref<object> modules = table(table_role::modules);
  if (!loaded) {
    erase_from(*modules, name);
  } else if (ref<object> entered = find_in(*modules, name)) {
    loaded = std::move(entered);
  } else {
    set_in(*modules, name, *loaded);
  }
  thread.leave_recursion();
  end_import(thread, name);
  return loaded;
}

// If a longjmp leaves the importer, the import is cleaned up as if it had failed.
result<ref<object>> interpreter_core::run_importer(thread_core& thread, std::string_view name) {
  struct attempt {
    ~attempt() {
      if (has_returned) return;
      erase_from(*core.table(table_role::modules), name);
      core.end_import(thread, name);
    }

    interpreter_core& core;
    thread_core& thread;
    std::string name;
    ref<importer> load;
    bool has_returned = false;
  };
  const jump_safe<attempt> running{*this, thread, std::string{name}, load_module};
  result<ref<object>> loaded = (*running->load)(name);
  running->has_returned = true;
  return loaded;
}

void interpreter_core::end_import(const thread_core& thread, std::string_view name) {
  std::erase_if(imports, [name](const running_import& each) { return each.name == name; });
  const std::scoped_lock held{registry::instance().mutex};
  wake_importers(thread);
}

bool interpreter_core::wait_for_import(thread_core& thread, const thread_core& importing) {
  registry& all = registry::instance();
  std::unique_lock held{all.mutex};
  // Looks for a deadlock. The chain of waits is followed by OS thread, because an importing thread
  // may be waiting in another interpreter.
  for (const thread_core* next = &importing; next != nullptr && next->owner_ != nullptr;) {
    if (next->owner_ == thread.owner_) return false;
    const thread_core* const waiting = next->owner_->state_awaiting_import;
    next = waiting != nullptr ? waiting->awaited_importer_ : nullptr;
  }
  if (thread.is_finalising_) return false;
  if (importing.owner_ == nullptr) return true;
  thread.awaited_importer_ = &importing;
  this_os_thread()->state_awaiting_import = &thread;
  ++import_waiters;
  held.unlock();

  const uncancellable_wait guard;
  this_os_thread()->suspend();
  held.lock();
  all.import_ended.wait(held, [&] {
    return thread.awaited_importer_ == nullptr || is_closing || thread.is_interrupted_;
  });
  thread.awaited_importer_ = nullptr;
  this_os_thread()->state_awaiting_import = nullptr;
  --import_waiters;
  held.unlock();
  this_os_thread()->resume(thread);
  return true;
}

void interpreter_core::wake_importers(const thread_core& awaited) noexcept {
  if (import_waiters == 0) return;
  for (thread_core* next = newest_thread; next != nullptr; next = next->older_) {
    if (next->awaited_importer_ == &awaited) next->awaited_importer_ = nullptr;
  }
  registry::instance().import_ended.notify_all();
}

// Removes the modules that an exited thread was importing, so that no other thread finds a
// half-initialised module.
void interpreter_core::abandon_imports(const thread_core& exited) {
  for (auto next = imports.end();
       (next = std::ranges::find(imports, &exited, &running_import::thread)) != imports.end();) {
    const std::string name = std::move(next->name);
    imports.erase(next);
    erase_from(*table(table_role::modules), name);
  }
}

}  // namespace MORTISE_NAMESPACE::detail
