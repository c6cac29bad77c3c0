// One OS thread's view of one interpreter: its frames, pending error and hooks.
//
// A thread gets a thread state when it first attaches, and keeps the state until the thread exits
// or the interpreter closes. Only that thread may use the state, and only while attached. Other
// threads call the interpreter's members, passing the state's id.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <mortise/base/stack.h>
#include <mortise/state/fiber.h>
#include <mortise/state/frame.h>
#include <mortise/state/name_table.h>
#include <mortise/value/jumps.h>

namespace MORTISE_NAMESPACE {

// Extra levels allowed beyond the recursion limit after a recursion error, so that the error's
// handler can run.
inline constexpr std::size_t recursion_headroom = 50;

// The values are the same as CPython's.
enum class trace_event : std::uint8_t {
  call,
  exception,
  line,
  return_,
  c_call,
  c_exception,
  c_return,
  opcode,
};

// The host increments these for each thread, and the interpreter reports their sums.
struct collector_counters {
  std::uint64_t allocations = 0;
  std::uint64_t deallocations = 0;
};

template <state_host Host>
class basic_interpreter;

namespace detail {

class interpreter_core;
class interpreter_handle;
struct host_table;
struct os_thread;

enum class hook_kind : std::uint8_t { trace, profile };

struct hook {
  void (*function)() = nullptr;  // the host's hook_function
  ref<object> subject;
};

class thread_core {
 public:
  thread_core(const thread_core&) = delete;
  thread_core& operator=(const thread_core&) = delete;

  // Unique over the whole process, and larger for each new thread state.
  std::uint64_t id() const noexcept { return id_; }
  std::uint64_t interpreter_id() const noexcept { return interpreter_id_; }
  // Whether the calling thread is attached through this thread state and holds the lock.
  bool is_current() const noexcept;
  // How many attach() scopes and callbacks the thread is inside.
  std::size_t attach_depth() const noexcept { return attach_depth_; }

  // Runs pending calls, hands the lock over if another thread has waited long enough, and then
  // delivers any asynchronous exception: the result is errc::interrupted, and the exception becomes
  // the pending error. Once the interpreter is closing, always fails with errc::closed.
  MORTISE_ALWAYS_INLINE result<void> checkpoint() {
    if (!is_checkpoint_due()) [[likely]]
      return {};
    return run_checkpoint();
  }
  bool is_checkpoint_due() const noexcept { return due_->load(std::memory_order_relaxed) != 0; }
  // The flag that is_checkpoint_due() reads. A dispatch loop can keep the reference to save a load.
  const std::atomic<std::uint32_t>& checkpoint_flag() const noexcept { return *due_; }

  // Match each success with one leave_recursion(). Returns errc::recursion past the interpreter's
  // limit, or near the end of the native stack.
  MORTISE_ALWAYS_INLINE result<void> enter_recursion() {
    result<void> entered = increase_depth();
    if (entered) [[likely]]
      ++stack_levels_;
    return entered;
  }
  void leave_recursion() noexcept {
    --stack_levels_;
    decrease_depth();
  }
  std::size_t recursion_depth() const noexcept { return depth_; }

  // A pushed frame also counts as one level of recursion.
  MORTISE_ALWAYS_INLINE result<void> push_frame(frame& pushed) {
    result<void> entered = push_heap_frame(pushed);
    if (entered) [[likely]]
      ++stack_levels_;
    return entered;
  }
  MORTISE_ALWAYS_INLINE void pop_frame() noexcept {
    if (top_ == nullptr) [[unlikely]]
      return;
    --stack_levels_;
    pop_heap_frame(*top_);
  }
  // Like push_frame() and pop_frame(), for a frame that survives a longjmp, and whose owner pops it
  // even after one. With fibers, the popped frame need not be the top frame.
  MORTISE_ALWAYS_INLINE result<void> push_heap_frame(frame& pushed) {
    if (result<void> entered = increase_depth(); !entered) [[unlikely]]
      return entered;
    pushed.back_ = std::exchange(top_, &pushed);
    return {};
  }
  MORTISE_ALWAYS_INLINE void pop_heap_frame(frame& popped) noexcept {
    if (&popped != top_ || &popped == handed_out_frame_) [[unlikely]]
      return remove_frame(popped);
    top_ = popped.back_;
    decrease_depth();
  }
  // After a longjmp, restore_frames() forgets the frames and recursion levels added since
  // save_frames(). If only heap frames were added, it does nothing and returns false.
  attachment::frame_position save_frames() const noexcept { return {top_, depth_, stack_levels_}; }
  bool restore_frames(const attachment::frame_position& saved) noexcept;

  // Exchanges the thread's frames, recursion depth and stack bounds with those in `other`. Call
  // this just before switching to a fiber's stack, and again once the fiber has switched back.
  void swap_fiber(fiber_state& other) noexcept;

  // The top frame, or null. The pointer is valid until the frame is popped.
  frame* running_frame() const noexcept { return top_; }
  // The top frame, as a handle that can be kept. Empty unless is_current().
  frame_ref top_frame();

  bool has_error() const noexcept { return static_cast<bool>(error_); }
  void clear_error() noexcept { error_ = {}; }

  // Whether fire() could call a hook. If not, a host can skip building the event's argument.
  bool is_traced() const noexcept { return has_hooks_ && !is_in_hook_; }

  collector_counters& counters() noexcept { return counters_; }

 protected:
  thread_core() noexcept = default;
  ~thread_core() = default;

  result<void> require_current() const;
  result<ref<object>> dictionary_table();
  result<void> set_hook(hook_kind kind, hook installed);
  bool hook_wants(hook_kind kind, trace_event event) const noexcept;
  result<interpreter_handle> owner() const;

  ref<object> error_;
  hook hooks_[2];
  bool is_in_hook_ = false;

 private:
  friend class interpreter_core;
  friend class interpreter_handle;
  friend struct os_thread;
  friend result<thread_core&> current_thread(const host_table& host);

  MORTISE_ALWAYS_INLINE result<void> increase_depth() {
    if (depth_ >= limit_.load(std::memory_order_relaxed) ||
        stack_is_below(stack_end_, stack_margin_)) [[unlikely]] {
      return enter_near_limit();
    }
    ++depth_;
    return {};
  }
  void decrease_depth() noexcept {
    if (--depth_ < recovery_depth_) [[unlikely]]
      recovery_depth_ = 0;
  }

  result<void> run_checkpoint();
  result<void> enter_near_limit();
  frame_ref hand_out_frames();
  void remove_frame(frame& popped) noexcept;
  // Returns the hook that was replaced.
  hook install_hook(hook_kind kind, hook installed) noexcept;

  // Points to the flag in the interpreter's lock, so nothing has to move when the lock changes
  // hands.
  const std::atomic<std::uint32_t>* due_ = nullptr;
  frame* top_ = nullptr;
  const frame* handed_out_frame_ = nullptr;  // the frame that `top_record_` describes
  std::size_t depth_ = 0;
  std::size_t stack_levels_ = 0;       // the part of `depth_` that a longjmp would discard
  std::atomic<std::size_t> limit_{0};  // a copy of the interpreter's recursion limit
  // Nonzero while `recursion_headroom` is granted. Unwinding below this depth withdraws it.
  std::size_t recovery_depth_ = 0;
  std::uintptr_t stack_end_ = 0;
  std::size_t stack_margin_ = 0;
  bool has_hooks_ = false;
  // True while this thread runs the exit handlers or frees the values of a closing interpreter.
  bool is_finalising_ = false;
  std::size_t attach_depth_ = 0;
  interpreter_core* interpreter_ = nullptr;  // null once the interpreter has closed
  std::uint64_t interpreter_id_ = 0;
  std::uint64_t id_ = 0;
  // The record of the newest frame that has one. Every older frame has a record too.
  ref<frame_record> top_record_;
  ref<object> dictionary_;
  collector_counters counters_;

  // Guarded by the registry's mutex.
  thread_core* older_ = nullptr;
  thread_core* newer_ = nullptr;
  const os_thread* owner_ = nullptr;  // null once the OS thread has exited
  ref<object> async_exception_;
  std::atomic<bool> is_interrupted_{false};
  const thread_core* awaited_importer_ = nullptr;
  void (*destroy_)(thread_core* dead) noexcept = nullptr;
};

// Creates and destroys one host's thread states. The table's address identifies the host.
struct host_table {
  thread_core* (*make_thread)();
  void (*destroy_thread)(thread_core* dead) noexcept;
};

result<thread_core&> current_thread(const host_table& host);
// The calling thread's current state, whatever its host. Null if the thread is not attached.
thread_core* attached_thread() noexcept;

}  // namespace detail

// The id of the interpreter that the calling thread is attached to, whatever its host.
inline std::optional<std::uint64_t> current_interpreter_id() noexcept {
  const detail::thread_core* const caller = detail::attached_thread();
  return caller != nullptr ? std::optional{caller->interpreter_id()} : std::nullopt;
}

template <state_host Host>
class basic_thread_state : public detail::thread_core {
  using values = detail::host_values<Host>;

 public:
  using context = typename values::context;
  using value_type = typename Host::value;
  // `argument` may be null. If the hook returns an error, the code that fired the event raises it.
  using hook_function = result<void> (*)(const value_type& subject, const frame_ref& where,
                                         trace_event event, const value_type* argument);

  // Returns errc::not_attached if the calling thread is not attached.
  static result<basic_thread_state&> current() {
    result<thread_core&> found = detail::current_thread(host_table);
    if (!found) return std::move(found).error();
    return static_cast<basic_thread_state&>(*found);
  }

  result<basic_interpreter<Host>> interpreter() const;

  result<basic_name_table<Host>> dictionary() {
    result<ref<object>> table = dictionary_table();
    if (!table) return std::move(table).error();
    return basic_name_table<Host>{*std::move(table)};
  }

  result<void> set_error(const value_type& raised, context in = values::no_context()) {
    if (result<void> current = require_current(); !current) return current;
    result<ref<object>> held = values::keep(in, raised);
    if (!held) return std::move(held).error();
    error_ = *std::move(held);
    return {};
  }
  // Returns errc::not_found if no error is pending.
  result<value_type> pending_error(context in = values::no_context()) const {
    if (result<void> current = require_current(); !current) return std::move(current).error();
    if (!error_) return error{errc::not_found, "no error is pending"};
    return values::value_of(in, *error_);
  }
  result<value_type> take_error(context in = values::no_context()) {
    result<value_type> taken = pending_error(in);
    if (taken) clear_error();
    return taken;
  }

  // Sets the hook for this thread only. A null function removes the hook.
  result<void> set_trace(hook_function call, const value_type& subject,
                         context in = values::no_context()) {
    return install(detail::hook_kind::trace, call, subject, in);
  }
  result<void> set_profile(hook_function call, const value_type& subject,
                           context in = values::no_context()) {
    return install(detail::hook_kind::profile, call, subject, in);
  }

  // Reports an event in the top frame to the trace hook, then to the profile hook. Each hook gets
  // only the events that it would get in CPython, and nothing fires from inside a hook. The pending
  // error is set aside while a hook runs, and is restored unless the hook fails.
  MORTISE_ALWAYS_INLINE result<void> fire(trace_event event, const value_type* argument = nullptr,
                                          context in = values::no_context()) {
    if (!is_traced()) [[likely]]
      return {};
    return call_hooks(event, argument, in);
  }

 private:
  friend class basic_interpreter<Host>;

  basic_thread_state() noexcept = default;

  static result<detail::hook> make_hook(hook_function call, const value_type& subject, context in) {
    if (call == nullptr) return detail::hook{};
    result<ref<object>> held = values::keep(in, subject);
    if (!held) return std::move(held).error();
    return detail::hook{reinterpret_cast<void (*)()>(call), *std::move(held)};
  }
  result<void> install(detail::hook_kind kind, hook_function call, const value_type& subject,
                       context in) {
    result<detail::hook> made = make_hook(call, subject, in);
    if (!made) return std::move(made).error();
    return set_hook(kind, *std::move(made));
  }

  MORTISE_DETAIL_MAY_THROW MORTISE_NOINLINE result<void> call_hooks(trace_event event,
                                                                    const value_type* argument,
                                                                    context in) {
    if (result<void> current = require_current(); !current) return current;
    for (const auto kind : {detail::hook_kind::trace, detail::hook_kind::profile}) {
      if (!hook_wants(kind, event)) continue;
      // Copied, because the hook may replace itself.
      const detail::hook called = hooks_[static_cast<std::size_t>(kind)];
      ref<object> earlier = std::exchange(error_, {});
      is_in_hook_ = true;
      const jump_guard guard{[](void* flag) noexcept { *static_cast<bool*>(flag) = false; },
                             &is_in_hook_};
      result<void> done =
          detail::without_exceptions([&]() MORTISE_DETAIL_ANY_TARGET -> result<void> {
            const result<value_type> subject = values::value_of(in, *called.subject);
            if (!subject) return subject.error();
            return reinterpret_cast<hook_function>(called.function)(*subject, top_frame(), event,
                                                                    argument);
          });
      is_in_hook_ = false;
      if (!done) return done;
      error_ = std::move(earlier);
    }
    return {};
  }

  static constexpr detail::host_table host_table{
      []() -> thread_core* { return new basic_thread_state; },
      [](thread_core* dead) noexcept { delete static_cast<basic_thread_state*>(dead); }};
};

using thread_state = basic_thread_state<builtin_host>;

}  // namespace MORTISE_NAMESPACE
