// Entering and leaving interpreters: by attach(), by a callback, for a foreign call, and at exit.
#include <algorithm>

#include <mortise/base/impl/errno_guard.h>
#include <mortise/base/impl/failure.h>
#include <mortise/base/impl/system.h>
#include <mortise/value/jumps.h>

#include "src/state/core.h"

namespace MORTISE_NAMESPACE {
namespace detail {

constinit MORTISE_DETAIL_PER_THREAD per_thread<os_thread*> this_os_thread;

namespace {

// Set once the thread has begun to exit. From then on, as in an atexit handler, each entry into an
// interpreter gets a temporary os_thread.
constinit MORTISE_DETAIL_PER_THREAD per_thread<bool> has_exited;

void on_thread_exit() noexcept {
  has_exited() = true;
  if (this_os_thread() != nullptr) this_os_thread()->retire();
}

constinit os::thread_exit_hook exit_hook{&on_thread_exit};

MORTISE_AT_UNLOAD(101) void remove_hook_of_plugin() {
  if (os::is_unloading()) exit_hook.remove();
}

interpreter_lock::clock::time_point deadline_for(entry_purpose purpose) {
  using clock = interpreter_lock::clock;
  if (purpose == entry_purpose::thread_exit) return clock::now() + std::chrono::milliseconds{250};
  return purpose == entry_purpose::dispose ? clock::time_point::min() : clock::time_point::max();
}

MORTISE_NOINLINE os_thread& make_os_thread() {
  const errno_guard guard;
  if (!has_exited()) {
    os::run_before_exit(&on_thread_exit);  // so that atexit handlers find the lock free
    exit_hook.watch();
  }
  measure_stack();
  this_os_thread() = new os_thread;
  this_os_thread()->is_temporary = has_exited();
  return *this_os_thread();
}

}  // namespace

inline thread_core* os_thread::cached_state(const interpreter_core& core) const noexcept {
  thread_core* const state = core.slot < states.size() ? states[core.slot] : nullptr;
  return state != nullptr && state->interpreter_id_ == core.id ? state : nullptr;
}

MORTISE_NOINLINE thread_core& os_thread::new_state(interpreter_core& core) {
  const errno_guard guard;
  if (core.slot >= states.size()) states.resize(core.slot + 1);
  thread_core*& made = states[core.slot];
  // A state already in this slot belongs to an interpreter that has been deleted.
  if (made != nullptr) made->destroy_(made);
  made = core.host.make_thread();
  made->destroy_ = core.host.destroy_thread;
  made->due_ = &core.lock->due;
  made->interpreter_ = &core;
  made->interpreter_id_ = core.id;
  made->owner_ = this;
  made->stack_end_ = this_thread().running_stack_end;
  made->stack_margin_ = stack_margin();
  made->install_hook(hook_kind::trace, core.hooks[0]);
  made->install_hook(hook_kind::profile, core.hooks[1]);
  core.link(*made);
  return *made;
}

MORTISE_ALWAYS_INLINE inline void os_thread::begin_scope(interpreter_core& core,
                                                         const scope& begun) noexcept {
  core.retain();
  ++core.scopes_inside;
  ++begun.thread->attach_depth_;
  scopes.push() = begun;
  current = begun.thread;
  exchange_attachment(&core);
}

thread_core* os_thread::push(interpreter_core& core, entry_purpose purpose) noexcept {
  thread_core* state = cached_state(core);
  // A closing interpreter admits callbacks on the finalising thread, because exit handlers may call
  // C code that calls back.
  const bool is_privileged =
      purpose >= entry_purpose::close ||
      (purpose == entry_purpose::callback && state != nullptr && state->is_finalising_);
  if (!is_privileged && core.is_closing) [[unlikely]]
    return nullptr;

  thread_core* const outer_thread = current;
  attachment* const outer = exchange_attachment(nullptr);
  if (outer != nullptr && !is_attachment_of(outer_thread, outer)) [[unlikely]]
    outer->leave();
  interpreter_lock& lock = *core.lock;
  bool is_held = outer_thread != nullptr && outer_thread->interpreter_->lock.get() == &lock;
  if (!is_held) {
    if (outer_thread != nullptr) suspend();
    is_held = lock.take_as_biased_owner(*this) ||
              lock.take(*this, {.cancel_flag = is_privileged ? nullptr : &core.is_closing,
                                .deadline = deadline_for(purpose)});
  }
  if (!is_held || (!is_privileged && core.is_closing) || core.is_torn_down) [[unlikely]] {
    return_to(outer_thread, outer, is_held ? &lock : nullptr);
    return nullptr;
  }

  if (state == nullptr) [[unlikely]]
    state = &new_state(core);
  if (scopes.is_full()) scopes.grow();
  begin_scope(core, {state, outer_thread, outer, purpose == entry_purpose::callback, false,
                     std::exchange(pending_destructions(), {})});
  if (core.has_dead_threads.load(std::memory_order_relaxed)) [[unlikely]]
    core.free_dead_threads();
  core.request_checkpoint_if_needed(*state);
  return state;
}

inline bool os_thread::is_attachment_of(const thread_core* thread,
                                        const attachment* asked) noexcept {
  return thread != nullptr && thread->interpreter_->has_attachment(asked);
}

// Restores the thread state and attachment that were current before a scope. `held` is the lock
// that the calling thread holds now, or null.
inline void os_thread::return_to(thread_core* thread, attachment* outer,
                                 interpreter_lock* held) noexcept {
  const bool keeps_lock = thread != nullptr && thread->interpreter_->lock.get() == held;
  current = keeps_lock ? thread : nullptr;
  if (!keeps_lock && held != nullptr) held->drop(*this);
  if (!keeps_lock && thread != nullptr) resume(*thread);
  if (thread != nullptr) thread->interpreter_->request_checkpoint_if_needed(*thread);
  const bool is_ours = is_attachment_of(thread, outer);
  exchange_attachment(is_ours ? &thread->interpreter_->attachment_for(*thread) : outer);
  if (!is_ours && outer != nullptr) [[unlikely]]
    (void)outer->reenter();  // On failure, the outer VM gets the error at its next call.
}

void os_thread::pop() noexcept {
  thread_core& state = *scopes.back().thread;
  interpreter_core& core = *state.interpreter_;
  // Cleared because destructors that run below may begin and end scopes nested in this scope.
  scopes[scopes.size() - 1].has_ended = false;
  if (core.awaits_teardown) [[unlikely]]
    core.tear_down_if_last(state);
  const scope ended = scopes.back();
  scopes.pop_back();
  pending_destructions() = ended.outer_destructions;
  --core.scopes_inside;
  --state.attach_depth_;
  return_to(ended.outer_thread, ended.outer_attachment, core.lock.get());
  if (is_temporary && scopes.empty()) [[unlikely]]
    retire();
  core.release();
}

MORTISE_ALWAYS_INLINE inline attach_scope::place os_thread::enter_quickly(
    interpreter_core& core, entry_purpose purpose) noexcept {
  os_thread* const self = this_os_thread();
  if (self == nullptr || self->current != nullptr || current_attachment() != nullptr ||
      pending_destructions().is_draining) [[unlikely]]
    return enter(core, purpose);
  thread_core* const state = self->cached_state(core);
  if (state == nullptr || self->scopes.is_full() || !core.lock->seems_biased_to(*self)) [[unlikely]]
    return enter(core, purpose);
  if (!core.lock->take_as_biased_owner(*self) || core.has_work_for(*state)) [[unlikely]] {
    core.lock->drop(*self);
    return enter(core, purpose);
  }
  const std::size_t level = self->scopes.size();
  self->begin_scope(core, {state, nullptr, nullptr, purpose == entry_purpose::callback, false, {}});
  return {state, level};
}

attach_scope::place os_thread::enter(interpreter_core& core, entry_purpose purpose) noexcept {
  os_thread& self = this_os_thread() != nullptr ? *this_os_thread() : make_os_thread();
  if (thread_core* const entered = self.push(core, purpose))
    return {entered, self.scopes.size() - 1};
  if (self.is_temporary && self.scopes.empty()) self.retire();
  return {};
}

MORTISE_ALWAYS_INLINE inline void os_thread::end_scope(std::size_t level) noexcept {
  scope& ending = scopes[level];
  thread_core& state = *ending.thread;
  interpreter_core& core = *state.interpreter_;
  const bool is_plain = level + 1 == scopes.size() && current == &state &&
                        ending.outer_thread == nullptr && ending.outer_attachment == nullptr &&
                        !ending.outer_destructions.is_draining && !core.awaits_teardown &&
                        !is_temporary && !has_ended_scopes;
  if (!is_plain) [[unlikely]] {
    ending.has_ended = has_ended_scopes = true;
    return pop_ended();
  }
  scopes.pop_back();
  --core.scopes_inside;
  --state.attach_depth_;
  exchange_attachment(nullptr);
  suspend();
  core.release();
}

// Pops the ended scopes at the top of the stack. A scope that ends before a scope nested in it
// stays on the stack until the nested scope ends too.
void os_thread::pop_ended() noexcept {
  for (os_thread* self = this_os_thread(); self != nullptr && !self->scopes.empty();
       self = this_os_thread()) {
    const scope& last = self->scopes.back();
    if (!last.has_ended || last.thread != self->current) break;
    self->pop();
  }
  if (os_thread* const self = this_os_thread(); self != nullptr && self->has_ended_scopes)
    self->has_ended_scopes = std::ranges::any_of(self->scopes.all(), &scope::has_ended);
}

void os_thread::retire() noexcept {
  const errno_guard guard;
  if (current != nullptr) {
    if (is_attachment_of(current, current_attachment())) exchange_attachment(nullptr);
    suspend();
  }
  std::vector<interpreter_core*> closing;
  {
    const std::scoped_lock held{registry::instance().mutex};
    for (const scope& open : scopes.all()) {
      if (open.thread->interpreter_->is_closing)
        closing.emplace_back(open.thread->interpreter_)->retain();
      if (open.is_callback) continue;
      // Never free this thread state: code that runs during exit() may still use it through a scope
      // that is static, or that will never be unwound.
      open.thread->destroy_ = [](thread_core* /*kept*/) noexcept {};
      registry::instance().kept_for_exit.push_back(open.thread);
    }
    for (thread_core* state : states) {
      if (state == nullptr) continue;
      if (state->interpreter_ != nullptr) {
        state->interpreter_->mark_dead(*state);
      } else {
        state->destroy_(state);
      }
    }
  }
  states = {};
  this_thread().inline_lock = nullptr;
  this_os_thread() = nullptr;
  release();
  // This thread may have been the last one inside a closing interpreter, which no other thread will
  // enter again. Entering and leaving once more runs the teardown.
  for (interpreter_core* core : closing) {
    if (const attach_scope::place entered = enter(*core, entry_purpose::thread_exit);
        entered.thread != nullptr)
      this_os_thread()->end_scope(entered.level);
    core->release();
  }
}

void interpreter_core::dispose(void (*destroy)(void*) noexcept, void* handler) noexcept {
  const errno_guard guard;
  const thread_core* const caller = current_thread_or_null();
  if (caller != nullptr && caller->interpreter_->lock == lock) return destroy(handler);
  // Enter only if the thread is attached to nothing. A thread that holds another lock may be in the
  // middle of any operation, so it must not release that lock.
  if (caller == nullptr && current_attachment() == nullptr) {
    if (const attach_scope::place entered = os_thread::enter(*this, entry_purpose::dispose);
        entered.thread != nullptr) {
      const attach_scope scope{entered, entered.thread->id_};
      return destroy(handler);
    }
  }
  std::unique_lock held{registry::instance().mutex};
  if (!is_torn_down) {
    deferred_handlers.emplace_back(destroy, handler);
    has_dead_threads = true;
    lock->due = 1;
    return;
  }
  held.unlock();
  destroy(handler);
}

void interpreter_core::leave() noexcept {
  if (current_thread_or_null() != nullptr) [[likely]]
    this_os_thread()->suspend();
}

result<void> interpreter_core::reenter() noexcept {
  os_thread& self = *this_os_thread();
  if (!self.resume_quickly(this)) [[unlikely]]
    return reenter_slowly();
  if (thread_block& thread = this_thread(); thread.attached == this) {
    thread.inline_lock = lock.get();
    thread.holder = &self;
    self.resumed = self.current;
    self.is_closing = &is_closing;
  }
  return {};
}

MORTISE_NOINLINE result<void> interpreter_core::reenter_slowly() noexcept {
  os_thread& self = *this_os_thread();
  if (self.scopes.empty()) {  // The call was made in a scope that a longjmp had abandoned.
    exchange_attachment(nullptr);
    return {};
  }
  thread_core& thread = *self.scopes.back().thread;
  self.resume(thread);
  if (!is_closed_to(thread)) [[likely]]
    return {};
  exchange_attachment(&refusing_);
  return closed_error();
}

result<void> interpreter_core::enter() noexcept {
  if (os_thread::enter_quickly(*this, entry_purpose::callback).thread == nullptr)
    return closed_error();
  return {};
}

void interpreter_core::exit() noexcept {
  // The callback's scope is the innermost one, unless a scope that the callback opened has outlived
  // the callback.
  os_thread& self = *this_os_thread();
  std::size_t level = self.scopes.size() - 1;
  while (!self.scopes[level].is_callback || self.scopes[level].has_ended) --level;
  self.end_scope(level);
}

attachment::frame_position interpreter_core::save_frames() noexcept {
  return this_os_thread()->current->save_frames();
}

void interpreter_core::restore_frames(const frame_position& saved) noexcept {
  if (thread_core* const thread = current_thread_or_null()) thread->restore_frames(saved);
}

attach_scope::place interpreter_handle::enter() const noexcept {
  return os_thread::enter_quickly(*core_, entry_purpose::attach);
}

void attach_scope::end(std::uint64_t thread_id, std::size_t level,
                       std::uintptr_t position) noexcept {
  if (const os_thread* const self = this_os_thread();
      self != nullptr && (self->current == nullptr || level + 1 != self->scopes.size()))
      [[unlikely]]
    end_abandoned(position);
  os_thread* const self = this_os_thread();
  if (self != nullptr && level < self->scopes.size() &&
      self->scopes[level].thread->id() == thread_id)
    self->end_scope(level);
}

result<thread_core&> current_thread(const host_table& host) {
  thread_core* const thread = current_thread_or_null();
  if (thread == nullptr)
    return fail(errc::not_attached, "this thread is not attached to any interpreter");
  if (&thread->interpreter_->host != &host)
    return fail(errc::type_mismatch, "this thread is attached to another host's interpreter");
  return *thread;
}

result<thread_core&> attached_to(std::uint64_t interpreter_id) {
  thread_core* const thread = current_thread_or_null();
  if (thread != nullptr && thread->interpreter_id() == interpreter_id) [[likely]]
    return *thread;
  return fail(errc::not_attached, "this thread is not attached to interpreter ", interpreter_id);
}

}  // namespace detail

detached::detached() noexcept : left_{exchange_attachment(nullptr)} {
  detail::os_thread* const self = detail::this_os_thread();
  if (self != nullptr && self->is_inside(left_)) [[likely]] {
    self->suspend();
  } else if (left_ != nullptr) {
    left_->leave();
  }
}

detached::~detached() {
  if (left_ == nullptr) return;
  exchange_attachment(left_);
  detail::os_thread* const self = detail::this_os_thread();
  if (self != nullptr && self->resume_quickly(left_)) [[likely]]
    return;
  (void)left_->reenter();
  detail::os_thread::pop_ended();
}

}  // namespace MORTISE_NAMESPACE
