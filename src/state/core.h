// The state layer's internals: the object behind an `interpreter` handle, the record of each OS
// thread, and the registry of interpreters and thread states.
//
// There are two kinds of lock. An interpreter's lock guards the data that its host uses. The
// registry's mutex guards the data that unattached threads can reach. The mutex is always taken
// last, and is never held while a host's code runs.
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
#include "src/state/roots.h"
#include "src/state/signal_queue.h"

namespace MORTISE_NAMESPACE::detail {

// Why a thread enters an interpreter. A closing interpreter refuses `attach` and most callbacks,
// but admits `close` and the purposes after it.
enum class entry_purpose : std::uint8_t {
  attach,
  callback,
  close,
  dispose,      // to destroy a callback's handler; takes the lock only if it is free
  thread_exit,  // waits only briefly, because the lock's holder may be joining this thread
};

// One OS thread's record: its stack of scopes, and its thread state in each interpreter.
struct os_thread final : lock_user {
  struct scope {
    thread_core* thread;
    thread_core* outer_thread;  // the thread state that was current before, if any
    attachment* outer_attachment;
    bool is_callback;
    bool has_ended;
    // The enclosing code's destruction queue. It is set aside so that objects released in this
    // scope are destroyed here, without waiting for a destructor outside the scope to finish.
    destruction_queue outer_destructions;
  };

  // Used in place of std::vector, whose push_back() copies each new scope through memory and so
  // stalls the processor.
  class scope_stack {
   public:
    bool empty() const noexcept { return size_ == 0; }
    std::size_t size() const noexcept { return size_; }
    scope& operator[](std::size_t level) noexcept { return storage_[level]; }
    const scope& back() const noexcept { return storage_[size_ - 1]; }
    std::span<const scope> all() const noexcept { return {storage_.data(), size_}; }
    bool is_full() const noexcept { return size_ == storage_.size(); }
    void grow() { storage_.resize(2 * size_ + 4); }
    scope& push() noexcept { return storage_[size_++]; }
    void pop_back() noexcept { --size_; }

   private:
    std::vector<scope> storage_;
    std::size_t size_ = 0;
  };

  // These act on the calling thread. Each scope holds a reference to its interpreter. The result's
  // `thread` is null if entry was refused, as by a closing interpreter.
  static attach_scope::place enter(interpreter_core& core, entry_purpose purpose) noexcept;
  static attach_scope::place enter_quickly(interpreter_core& core, entry_purpose purpose) noexcept;
  void end_scope(std::size_t level) noexcept;
  static void pop_ended() noexcept;
  // Called as the thread exits. Releases the thread's lock, its thread states and this record.
  void retire() noexcept;

  // resume() retakes and suspend() releases the lock, for a thread that already has a scope.
  void resume(thread_core& thread) noexcept;
  void suspend() noexcept;
  void note_table_change() const noexcept;
  bool is_inside(const attachment* asked) const noexcept;
  // The fast path of resume(). Does nothing and returns false unless `left` is the innermost
  // scope's interpreter, the lock is biased to this thread, and no other work is pending.
  bool resume_quickly(const attachment* left) noexcept;
  const std::shared_ptr<interpreter_lock>& innermost_lock() const noexcept;

  scope_stack scopes;
  // Some scope ended before a scope nested in it, and has yet to be popped.
  bool has_ended_scopes = false;
  // The record was made after the thread's thread-local objects were destroyed, so it retires when
  // its last scope ends.
  bool is_temporary = false;
  // The thread state that is waiting for an import, if any. Guarded by the registry's mutex.
  const thread_core* state_awaiting_import = nullptr;
  std::vector<thread_core*> states;  // owned; indexed by interpreter_core::slot

 private:
  static bool is_attachment_of(const thread_core* thread, const attachment* asked) noexcept;
  thread_core* push(interpreter_core& core, entry_purpose purpose) noexcept;
  void begin_scope(interpreter_core& core, const scope& begun) noexcept;
  void pop() noexcept;
  thread_core* cached_state(const interpreter_core& core) const noexcept;
  thread_core& new_state(interpreter_core& core);
  void return_to(thread_core* thread, attachment* outer, interpreter_lock* held) noexcept;
};

extern constinit MORTISE_DETAIL_PER_THREAD per_thread<os_thread*> this_os_thread;

inline thread_core* current_thread_or_null() noexcept {
  return this_os_thread() != nullptr ? this_os_thread()->current : nullptr;
}
// The calling thread's state, if the thread is attached to the given interpreter.
result<thread_core&> attached_to(std::uint64_t interpreter_id);

// How near the end of the calling thread's stack a recursion error is first raised.
std::size_t stack_margin() noexcept;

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
  // The attachment to install for `thread`: this object, or `refusing_` once the interpreter is
  // closed to that thread. A callback that finds an attachment other than its own installed must
  // call enter(), which then refuses it.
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
      on_last_release();
  }
  // Closes the interpreter if it is still open, and otherwise deletes it.
  void on_last_release() noexcept;
  bool retain_if_open() noexcept;
  void link(thread_core& thread);
  // The next three need the registry's mutex.
  void unlink(thread_core& thread) noexcept;
  result<thread_core&> find_thread(std::uint64_t thread_id) const;
  // Queues the state of an exited thread for free_dead_threads(), because freeing the state's
  // values needs the interpreter's lock.
  void mark_dead(thread_core& thread);

  // closing.cc
  result<void> close() noexcept;
  bool is_closed_to(const thread_core& thread) const noexcept {
    return is_closing.load(std::memory_order_relaxed) && !thread.is_finalising_;
  }
  error closed_error() const;
  // Also destroys the callback handlers that dispose() had to defer.
  void free_dead_threads() noexcept;
  void tear_down_if_last(thread_core& leaving) noexcept;

  // checkpoint.cc. All users of a lock share its `due` flag, so a thread that starts to run sets
  // the flag again if work is pending for that thread.
  bool has_work_for(const thread_core& thread) const noexcept {
    return has_calls.load(std::memory_order_relaxed) ||
           has_dead_threads.load(std::memory_order_relaxed) ||
           is_closing.load(std::memory_order_relaxed) ||
           thread.is_interrupted_.load(std::memory_order_relaxed);
  }
  void request_checkpoint_if_needed(const thread_core& thread) noexcept {
    if (has_work_for(thread)) [[unlikely]]
      lock->due = 1;
  }
  result<void> run_pending_calls(thread_core& thread);
  bool add_signal_call(signal_queue::call added) noexcept;

  // imports.cc
  result<ref<object>> import(thread_core& thread, std::string_view name);
  result<ref<object>> run_importer(thread_core& thread, std::string_view name);
  void end_import(const thread_core& thread, std::string_view name);
  void abandon_imports(const thread_core& exited);
  void wake_importers(const thread_core& awaited) noexcept;  // needs the registry's mutex

  // modules.cc
  ref<object> table(table_role role);

  static interpreter_core& of(const thread_core& thread) noexcept { return *thread.interpreter_; }

  // fork.cc
  void continue_in_child(bool was_busy);

  const host_table& host;
  const std::shared_ptr<interpreter_lock> lock;
  const ref<root_list> roots = ref<root_list>::adopt(new root_list);
  std::uint64_t id = 0;
  std::size_t slot = 0;  // indexes os_thread::states; reused after this interpreter is deleted
  std::atomic<std::size_t> count{1};
  std::atomic<bool> is_closing{false};
  std::atomic<bool> has_calls{false};
  std::atomic<bool> has_dead_threads{false};  // also set for `deferred_handlers`
  std::atomic<std::size_t> recursion_limit{1000};
  signal_queue signal_calls;

  // Guarded by the interpreter's lock.
  std::size_t scopes_inside = 0;
  bool awaits_teardown = false;
  const thread_core* call_runner = nullptr;
  ref<object> tables[3];  // indexed by table_role; made at first use
  std::uint64_t table_changes = 0;
  ref<object> codecs;
  ref<importer> load_module;
  std::vector<running_import> imports;
  std::vector<ref<loaded_module>> modules_by_index;
  std::size_t modules_added = 0;
  std::vector<ref<task>> exit_handlers;
  hook hooks[2];
  collector_counters dead_threads_counters;

  // Guarded by the registry's mutex.
  bool is_broken_by_fork = false;  // another thread held the interpreter's lock during fork()
  bool is_torn_down = false;       // written only with both locks held
  std::vector<std::pair<void (*)(void*) noexcept, void*>> deferred_handlers;
  thread_core* newest_thread = nullptr;
  std::vector<thread_core*> dead_threads;  // owned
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

  // Moves the thread's values into `taken`, so that they can be released outside the registry's
  // mutex.
  static void take_values(thread_core& thread, std::vector<ref<object>>& taken);
  static void mark_frames_returned(thread_core& thread) noexcept;
  bool drop_values();
  result<void> reenter_slowly() noexcept;
  // Returns false, without waiting, if the wait would never end.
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
  core.request_checkpoint_if_needed(thread);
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
  if (&core != left || !core.lock->seems_biased_to(*this)) [[unlikely]]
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
