// What stands behind an `interpreter` handle, the threads that use it, and the registry of both.
//
// Two kinds of lock guard these. An interpreter's own lock guards what its host uses. The
// registry's mutex guards what outsiders reach, is taken last, and is never held while a host's
// code runs.
#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <mortise/state/interpreter.h>

#include "src/state/lock.h"
#include "src/state/signal_queue.h"

namespace MORTISE_NAMESPACE::detail {

// Who asks to enter, which decides what a closing interpreter answers.
enum class entry_purpose : std::uint8_t {
  scope,
  callback,
  closer,
  cleaner,  // takes the lock only if it is free
  leaver,   // exits, so it waits only briefly: the holder may be joining it
};

struct os_thread final : lock_user {
  struct scope {
    thread_core* thread;
    thread_core* outer_thread;  // that was current, if any
    attachment* outer_attachment;
    bool is_callback;
    bool has_ended;
    destruction_queue
        outer_dead;  // What dies in this scope must not wait for a destructor outside it.
  };

  // A vector would copy each new scope through memory, which stalls.
  class scope_stack {
   public:
    bool empty() const noexcept { return size_ == 0; }
    std::size_t size() const noexcept { return size_; }
    scope& operator[](std::size_t level) noexcept { return room_[level]; }
    const scope& back() const noexcept { return room_[size_ - 1]; }
    std::span<const scope> all() const noexcept { return {room_.data(), size_}; }
    bool is_full() const noexcept { return size_ == room_.size(); }
    void grow() { room_.resize(2 * size_ + 4); }
    scope& push() noexcept { return room_[size_++]; }
    void pop_back() noexcept { --size_; }

   private:
    std::vector<scope> room_;
    std::size_t size_ = 0;
  };

  // These are about the calling thread. A scope counts on its interpreter.
  // Its thread is null if that is closing.
  static attach_scope::place enter(interpreter_core& core, entry_purpose who) noexcept;
  static attach_scope::place enter_quickly(interpreter_core& core, entry_purpose who) noexcept;
  void end_scope(std::size_t level) noexcept;
  static void pop_ended() noexcept;
  // Gives up whatever the thread still has, as it exits, and this record too.
  void retire() noexcept;

  // These hold and drop the lock of a thread that is already inside.
  void resume(thread_core& thread) noexcept;
  void suspend() noexcept;
  void note_table_change() const noexcept;
  bool is_inside(const attachment* asked) const noexcept;
  // False, with nothing done, unless that was its innermost interpreter and all is quiet.
  bool resume_quickly(const attachment* left) noexcept;
  const std::shared_ptr<interpreter_lock>& innermost_lock() const noexcept;

  scope_stack scopes;
  bool has_ended_scopes = false;  // that had to outlast one inside them
  bool is_temporary = false;      // since the thread's own thread-local objects have gone
  const thread_core* importing_state =
      nullptr;                       // that waits for an import; under the registry's mutex
  std::vector<thread_core*> states;  // owned, by their interpreters' slots

 private:
  static bool is_attachment_of(const thread_core* thread, const attachment* asked) noexcept;
  thread_core* push(interpreter_core& core, entry_purpose who) noexcept;
  void begin_scope(interpreter_core& core, const scope& begun) noexcept;
  void pop() noexcept;
  thread_core* cached_state(const interpreter_core& core) const noexcept;
  thread_core& new_state(interpreter_core& core);
  void return_to(thread_core* thread, attachment* outer, interpreter_lock* held) noexcept;
};

extern constinit thread_local os_thread* this_os_thread;

inline thread_core* current_thread_or_null() noexcept {
  return this_os_thread != nullptr ? this_os_thread->current : nullptr;
}
// The calling thread's state, if it is attached to that interpreter.
result<thread_core&> attached_to(std::uint64_t interpreter_id);

struct running_import {
  std::string name;
  const thread_core* thread;
};

class interpreter_core final : public attachment {
 public:
  interpreter_core(const host_table& of_host, std::shared_ptr<interpreter_lock> shared)
      : host{of_host}, lock{std::move(shared)} {}
  ~interpreter_core() = default;

  // scopes.cc
  void leave() noexcept override;
  result<void> reenter() noexcept override;
  result<void> enter() noexcept override;
  void exit() noexcept override;
  frame_position save_frames() noexcept override;
  void restore_frames(const frame_position& saved) noexcept override;
  bool defer_from_signal(deferred_call run, void* argument) noexcept override;
  void dispose(void (*destroy)(void*) noexcept, void* handler) noexcept override;
  // What `thread` has as its attachment. Once that differs from a callback's home, the callback
  // must enter, and so is refused.
  attachment& attachment_for(const thread_core& thread) noexcept {
    return is_closed_to(thread) ? static_cast<attachment&>(refusing_) : *this;
  }
  bool has_attachment(const attachment* asked) const noexcept {
    return asked == this || asked == &refusing_;
  }

  // registry.cc
  void retain() noexcept override { count_up(count); }
  void release() noexcept override {
    if (count_down(count)) [[unlikely]]
      expire();
  }
  void expire() noexcept;
  bool retain_if_open() noexcept;
  void link(thread_core& thread);
  // These need the registry's mutex.
  void unlink(thread_core& thread) noexcept;
  result<thread_core&> find_thread(std::uint64_t thread_id) const;
  // Leaves a thread that is gone for free_dead_threads(), since freeing its values needs the lock.
  void mark_dead(thread_core& thread);

  // closing.cc
  result<void> close() noexcept;
  bool is_closed_to(const thread_core& thread) const noexcept {
    return is_closing.load(std::memory_order_relaxed) && !thread.is_finalising_;
  }
  error closed_error() const;
  // Also frees the handlers that dispose() could not.
  void free_dead_threads() noexcept;
  void tear_down_if_last(thread_core& leaving) noexcept;

  // checkpoint.cc. The lock's `due` is shared, so whoever starts to run sets it for its own work.
  bool has_work_for(const thread_core& thread) const noexcept {
    return has_calls.load(std::memory_order_relaxed) ||
           has_dead_threads.load(std::memory_order_relaxed) ||
           is_closing.load(std::memory_order_relaxed) ||
           thread.is_interrupted_.load(std::memory_order_relaxed);
  }
  void ring_if_due(const thread_core& thread) noexcept {
    if (has_work_for(thread)) [[unlikely]]
      lock->due = 1;
  }
  result<void> run_pending_calls(thread_core& thread);
  bool add_signal_call(signal_queue::call added) noexcept;

  // imports.cc
  result<ref<object>> import(thread_core& thread, std::string_view name);
  result<ref<object>> run_importer(thread_core& thread, std::string_view name);
  void end_import(const thread_core& thread, std::string_view name);
  void abandon_imports(const thread_core& gone);
  void wake_importers(const thread_core& awaited) noexcept;  // needs the registry's mutex

  // modules.cc
  ref<object> table(table_role role);

  // fork.cc
  void continue_in_child(bool was_torn);

  const host_table& host;
  const std::shared_ptr<interpreter_lock> lock;
  std::uint64_t id = 0;
  std::size_t slot = 0;  // a small number, used again once this is gone
  std::atomic<std::size_t> count{1};
  std::atomic<bool> is_closing{false};
  std::atomic<bool> has_calls{false};
  std::atomic<bool> has_dead_threads{false};
  std::atomic<std::size_t> recursion_limit{1000};
  signal_queue signal_calls;

  // Under the interpreter's lock.
  std::size_t scopes_inside = 0;
  bool awaits_teardown = false;
  const thread_core* call_runner = nullptr;
  ref<object> tables[3];  // by role, made at first use
  std::uint64_t table_changes = 0;
  ref<object> codecs;
  ref<importer> load_module;
  std::vector<running_import> imports;
  std::vector<ref<loaded_module>> modules_by_index;
  std::size_t modules_added = 0;
  std::vector<ref<task>> exit_handlers;
  hook hooks[2];
  collector_counters dead_threads_counters;

  // Under the registry's mutex.
  bool is_torn = false;       // by a fork
  bool is_torn_down = false;  // set under both locks
  std::vector<std::pair<void (*)(void*) noexcept, void*>> dead_handlers;
  thread_core* newest_thread = nullptr;
  std::vector<thread_core*> is_dead;  // owned
  std::list<ref<task>> calls;
  std::size_t import_waiters = 0;

 private:
  class refusing_attachment final : public attachment {
   public:
    explicit refusing_attachment(interpreter_core& of) noexcept : core_{of} {}
    ~refusing_attachment() = default;

    void leave() noexcept override { core_.leave(); }
    result<void> reenter() noexcept override { return core_.reenter(); }
    result<void> enter() noexcept override { return core_.closed_error(); }
    void exit() noexcept override {}
    bool defer_from_signal(deferred_call /*run*/, void* /*argument*/) noexcept override {
      return true;
    }
    void retain() noexcept override { core_.retain(); }
    void release() noexcept override { core_.release(); }
    void dispose(void (*destroy)(void*) noexcept, void* handler) noexcept override {
      core_.dispose(destroy, handler);
    }

   private:
    interpreter_core& core_;
  };

  // Gives the values that it had, to be dropped outside the registry's mutex.
  static void take_values(thread_core& thread, std::vector<ref<object>>& taken);
  static void end_records(thread_core& thread) noexcept;
  bool drop_values();
  result<void> reenter_slowly() noexcept;
  // False if waiting would never end.
  bool wait_for_import(thread_core& thread, const thread_core& importing);

  refusing_attachment refusing_{*this};
};

inline void os_thread::suspend() noexcept {
  std::exchange(current, nullptr)->interpreter_->lock->drop(*this);
}

inline void os_thread::resume(thread_core& thread) noexcept {
  interpreter_core& core = *thread.interpreter_;
  if (!core.lock->take_as_biased_owner(*this)) [[unlikely]]
    core.lock->take(*this, {});
  core.ring_if_due(thread);
  current = &thread;
}

inline void os_thread::note_table_change() const noexcept {
  ++current->interpreter_->table_changes;
}

inline bool os_thread::is_inside(const attachment* asked) const noexcept {
  return current != nullptr && current->interpreter_ == asked;
}

inline bool os_thread::resume_quickly(const attachment* left) noexcept {
  if (scopes.empty() || has_ended_scopes) [[unlikely]]
    return false;
  thread_core& thread = *scopes.back().thread;
  interpreter_core& core = *thread.interpreter_;
  if (&core != left || !core.lock->seems_to_favour(*this)) [[unlikely]]
    return false;
  if (!core.lock->take_as_biased_owner(*this) || core.has_work_for(thread)) [[unlikely]] {
    core.lock->drop(*this);
    return false;
  }
  current = &thread;
  return true;
}

inline const std::shared_ptr<interpreter_lock>& os_thread::innermost_lock() const noexcept {
  return scopes.back().thread->interpreter_->lock;
}

struct registry {
  static registry& instance();  // fork.cc

  std::mutex mutex;
  std::condition_variable import_ended;
  const std::shared_ptr<interpreter_lock> main_lock = std::make_shared<interpreter_lock>();
  interpreter_core* main = nullptr;
  std::unordered_map<std::uint64_t, interpreter_core*> interpreters;
  std::unordered_map<std::uint64_t, thread_core*> threads;
  std::vector<std::size_t> free_slots;
  std::uint64_t next_interpreter_id = 0;
  std::uint64_t next_thread_id = 1;
  std::vector<thread_core*> kept_for_exit;
};

}  // namespace MORTISE_NAMESPACE::detail
