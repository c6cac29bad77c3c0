// An interpreter: a lock, the threads that take the lock, and the tables that those threads share.
//
// The class is a handle. Copies refer to the same interpreter, and may be passed to any thread. The
// interpreter closes at close(), or once no handle, attach() scope or callback made in the
// interpreter remains.
//
// The members under "Any thread" need no attachment. The rest return errc::not_attached unless the
// calling thread is attached to this interpreter.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <mortise/state/codecs.h>
#include <mortise/state/module_definition.h>
#include <mortise/state/scopes.h>
#include <mortise/state/thread_state.h>

namespace MORTISE_NAMESPACE {

// How many calls from signal handlers can be pending at once.
inline constexpr std::size_t max_signal_calls = 32;

struct interpreter_options {
  // If true, the interpreter runs in parallel with all others. If false, it shares the main
  // interpreter's lock.
  bool has_own_lock = false;
};

// A result<void> that the caller may discard without a compiler warning.
class ignorable_result : public result<void> {
 public:
  ignorable_result(result<void> outcome) noexcept : result<void>{std::move(outcome)} {}
};

namespace detail {

enum class table_role : std::uint8_t { modules, builtins, dictionary, unassigned };

using task = callable<void>;
using importer = callable<ref<object>, std::string_view>;

class interpreter_handle {
 public:
  // Takes over one of the caller's references to `core`.
  explicit interpreter_handle(interpreter_core& core) noexcept : core_{&core} {}
  interpreter_handle(const interpreter_handle& other) noexcept;
  interpreter_handle& operator=(const interpreter_handle& other) noexcept;
  ~interpreter_handle();

  bool operator==(const interpreter_handle& other) const noexcept = default;

  // Any thread.

  // Ids count up from 0 and are never reused.
  std::uint64_t id() const noexcept;
  // The main interpreter is the first one created with the shared lock. After it closes, the next
  // one created with that lock becomes the main interpreter.
  bool is_main() const noexcept;
  bool has_own_lock() const noexcept;
  // True from the moment that close() begins.
  bool is_closed() const noexcept;
  // The ids of its thread states, newest first.
  std::vector<std::uint64_t> thread_ids() const;

  // Makes attach() and later callbacks fail. Then takes the lock, runs the pending calls and the
  // exit handlers, and returns the first error from them. Threads that are still inside the
  // interpreter get errc::closed from their next checkpoint or foreign call, and the last thread to
  // leave frees the interpreter's values.
  // A second close() does nothing, and does not wait for the first to finish.
  ignorable_result close() const;

  // Returns errc::not_found if this interpreter has no such thread.
  ignorable_result cancel_async_exception(std::uint64_t thread_id) const;

  // `call` runs once, at the next checkpoint of any attached thread. That checkpoint returns any
  // error from `call`.
  template <class Call>
  result<void> add_pending_call(Call call) const {
    return add_task(task::of(std::move(call)));
  }
  // Like add_pending_call(), but safe in a signal handler: it neither allocates nor locks. Returns
  // false if `max_signal_calls` calls are already pending, or after close().
  bool add_pending_call_from_signal(result<void> (*call)(void* argument) noexcept,
                                    void* argument) const noexcept;

  // How long a thread waits for the lock before asking the holder to hand it over. Interpreters
  // that share a lock share this setting.
  std::chrono::nanoseconds switch_interval() const;
  result<void> set_switch_interval(std::chrono::nanoseconds interval) const;

  // A thread's depth may reach the limit but not exceed it. A new limit must be above the calling
  // thread's current depth.
  std::size_t recursion_limit() const noexcept;
  result<void> set_recursion_limit(std::size_t limit) const;

  // Attached threads.

  result<codec_registry> codecs() const;
  // A counter of the changes to all the interpreter's tables. With one load of it, a VM can check
  // that a cached lookup is still valid.
  result<const std::uint64_t&> table_changes() const;
  // Handlers run at close(), newest first, and may still use the interpreter.
  template <class Handler>
  result<void> add_exit_handler(Handler handler) const {
    return add_exit_task(task::of(std::move(handler)));
  }
  // The top frame of any thread of this interpreter.
  result<frame_ref> top_frame(std::uint64_t thread_id) const;
  // The sums over all the interpreter's threads, including those that have exited.
  result<collector_counters> counters() const;
  // Returns whether the module was present.
  result<bool> remove_module(const module_key& definition) const;

 protected:
  static result<interpreter_handle> create(const host_table& host, interpreter_options options);
  static result<interpreter_handle> main(const host_table& host);
  static result<interpreter_handle> find(const host_table& host, std::uint64_t id);
  static std::vector<interpreter_handle> all(const host_table& host);

  // The result's `thread` is null if the interpreter is closing.
  attach_scope::place enter() const noexcept;
  MORTISE_COLD error closed_error() const;
  result<void> interrupt(std::uint64_t thread_id, ref<object> raised) const;
  result<void> add_task(ref<task> call) const;
  result<void> add_exit_task(ref<task> handler) const;
  result<ref<object>> table(table_role role) const;
  result<void> replace_table(table_role role, const ref<object>& table) const;
  result<void> replace_importer(ref<importer> find) const;
  result<ref<object>> import_held(std::string_view name) const;
  result<void> check_new_module(const module_key& definition) const;
  result<void> insert_module(const module_key& definition, ref<loaded_module> added) const;
  result<loaded_module*> loaded(const module_key& definition) const;
  result<void> set_all_hooks(hook_kind kind, const hook& installed) const;
  result<void> visit_held(void (*on_value)(held_value& held, void* state),
                          void (*on_frame)(frame& running, void* state), void* state) const;

 private:
  interpreter_core* core_;
};

}  // namespace detail

// Keeps a thread attached to an interpreter. It must be destroyed on that thread, and nested scopes
// end in reverse order.
template <state_host Host>
class basic_attached {
 public:
  explicit basic_attached(detail::attach_scope scope) noexcept : scope_{std::move(scope)} {}

  basic_thread_state<Host>& thread() const noexcept {
    return static_cast<basic_thread_state<Host>&>(scope_.thread());
  }

 private:
  detail::attach_scope scope_;
};

template <state_host Host>
class basic_interpreter : public detail::interpreter_handle {
  using values = detail::host_values<Host>;
  using thread_type = basic_thread_state<Host>;

 public:
  using context = typename values::context;
  using value_type = typename Host::value;
  using table_type = basic_name_table<Host>;
  using hook_function = typename thread_type::hook_function;

  // Any thread. The lookups find only open interpreters of this host.

  static result<basic_interpreter> create(interpreter_options options = {}) {
    return typed(interpreter_handle::create(thread_type::host_table, options));
  }
  static result<basic_interpreter> main() {
    return typed(interpreter_handle::main(thread_type::host_table));
  }
  static result<basic_interpreter> find(std::uint64_t id) {
    return typed(interpreter_handle::find(thread_type::host_table, id));
  }
  // Newest first. The handles stay valid while other threads create and close interpreters.
  static std::vector<basic_interpreter> all() {
    std::vector<basic_interpreter> found;
    for (const interpreter_handle& next : interpreter_handle::all(thread_type::host_table))
      found.push_back(basic_interpreter{next});
    return found;
  }
  static result<basic_interpreter> current() {
    result<thread_type&> thread = thread_type::current();
    if (!thread) return std::move(thread).error();
    return thread->interpreter();
  }

  // Waits for the interpreter's lock. The thread first releases any other interpreter's lock that
  // it holds, and retakes that lock when the scope ends. Returns errc::closed once close() has
  // begun.
  MORTISE_ALWAYS_INLINE result<basic_attached<Host>> attach() const {
    const detail::attach_scope::place entered = enter();
    if (entered.thread == nullptr) [[unlikely]]
      return closed_error();
    return basic_attached<Host>{detail::attach_scope{entered, entered.thread->id()}};
  }

  // Raises `raised` at the given thread's next checkpoint. Replaces any asynchronous exception that
  // the thread has not yet received.
  ignorable_result set_async_exception(std::uint64_t thread_id, const value_type& raised,
                                       context in = values::no_context()) const {
    result<ref<object>> held = values::keep(in, raised);
    return held ? interrupt(thread_id, *std::move(held)) : std::move(held).error();
  }

  // Attached threads.

  result<table_type> modules() const { return typed(detail::table_role::modules); }
  result<table_type> builtins() const { return typed(detail::table_role::builtins); }
  result<table_type> dictionary() const { return typed(detail::table_role::dictionary); }
  // Makes an empty table, to pass to set_modules() or set_builtins().
  result<table_type> make_table() const { return typed(detail::table_role::unassigned); }
  result<void> set_modules(const table_type& replacement) const {
    return replace_table(detail::table_role::modules, replacement.table());
  }
  result<void> set_builtins(const table_type& replacement) const {
    return replace_table(detail::table_role::builtins, replacement.table());
  }

  // `load(name)` is called for a module that is not in the module table, and returns the module or
  // an error. To allow circular imports, `load` should put the module in the table before running
  // the module's code. The context `in` is stored with `load`.
  template <class Load>
  result<void> set_importer(Load load, context in = values::no_context()) const {
    return replace_importer(detail::importer::of(
        [load = std::move(load), in](std::string_view name) mutable -> result<ref<object>> {
          const result<value_type> module = load(name);
          if (!module) return module.error();
          return values::keep(in, *module);
        }));
  }
  // If another thread is importing the same name, waits for that thread, unless waiting would
  // deadlock. A null value in the module table forbids the import.
  result<value_type> import_module(std::string_view name, context in = values::no_context()) const {
    result<value_type> module = values::value_of(in, import_held(name));
    if (!module || !values::is_none(in, *module)) return module;
    return error{errc::not_found, "the module table forbids importing '" + std::string{name} + "'"};
  }

  // Constructs the module's State from `arguments`. The State lives until remove_module(), or until
  // the last thread has left the closed interpreter. Returns errc::conflict if the module has
  // already been added.
  template <class State, class... Arguments>
  result<State&> add_module(const module_definition<State>& definition, const value_type& module,
                            Arguments&&... arguments) const {
    return add_module(values::no_context(), definition, module,
                      std::forward<Arguments>(arguments)...);
  }
  template <class State, class... Arguments>
  result<State&> add_module(context in, const module_definition<State>& definition,
                            const value_type& module, Arguments&&... arguments) const {
    if (result<void> is_new = check_new_module(definition); !is_new)
      return std::move(is_new).error();
    result<ref<object>> held = values::keep(in, module);
    if (!held) return std::move(held).error();
    const auto added = ref<detail::module_with<State>>::adopt(
        new detail::module_with<State>(std::forward<Arguments>(arguments)...));
    added->module = *std::move(held);
    if (result<void> done = insert_module(definition, added); !done) return std::move(done).error();
    return added->state;
  }
  // Returns null if the module has not been added.
  template <class State>
  result<State*> module_state(const module_definition<State>& definition) const {
    result<detail::loaded_module*> found = loaded(definition);
    if (!found) return std::move(found).error();
    return *found ? &static_cast<detail::module_with<State>*>(*found)->state : nullptr;
  }
  // Returns errc::not_found if the module has not been added.
  result<value_type> find_module(const detail::module_key& definition,
                                 context in = values::no_context()) const {
    result<detail::loaded_module*> found = loaded(definition);
    if (!found) return std::move(found).error();
    if (*found != nullptr) return values::value_of(in, *(*found)->module);
    return error{errc::not_found,
                 "the module '" + std::string{definition.name()} + "' was not added"};
  }

  // For a tracing or moving collector. Calls `on_value(pin&)` once for every value that the
  // interpreter holds: in its tables, modules and hooks, and in each thread's pending error,
  // asynchronous exception, dictionary and hooks. For a host without pins, the pin is the value.
  // Then calls `on_frame(frame&)` for every frame of every thread. It allocates nothing. The
  // visitors may update what they are given, but must not use the interpreter.
  template <class OnValue, class OnFrame>
  result<void> visit_roots(OnValue on_value, OnFrame on_frame) const {
    std::pair<OnValue&, OnFrame&> visitors{on_value, on_frame};
    using both = decltype(visitors);
    return visit_held(
        [](detail::held_value& held, void* state) {
          static_cast<both*>(state)->first(values::pin_in(held));
        },
        [](frame& running, void* state) { static_cast<both*>(state)->second(running); }, &visitors);
  }
  template <class OnValue>
  result<void> visit_roots(OnValue on_value) const {
    return visit_roots(on_value, [](frame& /*running*/) {});
  }

  // Sets the hook for all the interpreter's threads, including those that attach later. A null
  // function removes the hook.
  result<void> set_trace(hook_function call, const value_type& subject,
                         context in = values::no_context()) const {
    return install(detail::hook_kind::trace, call, subject, in);
  }
  result<void> set_profile(hook_function call, const value_type& subject,
                           context in = values::no_context()) const {
    return install(detail::hook_kind::profile, call, subject, in);
  }

 private:
  friend class basic_thread_state<Host>;

  explicit basic_interpreter(const interpreter_handle& handle) noexcept
      : interpreter_handle{handle} {}

  static result<basic_interpreter> typed(result<interpreter_handle> handle) {
    if (!handle) return std::move(handle).error();
    return basic_interpreter{*handle};
  }
  result<table_type> typed(detail::table_role role) const {
    result<ref<object>> found = table(role);
    if (!found) return std::move(found).error();
    return table_type{*std::move(found)};
  }
  result<void> install(detail::hook_kind kind, hook_function call, const value_type& subject,
                       context in) const {
    const result<detail::hook> made = thread_type::make_hook(call, subject, in);
    if (!made) return made.error();
    return set_all_hooks(kind, *made);
  }
};

template <state_host Host>
result<basic_interpreter<Host>> basic_thread_state<Host>::interpreter() const {
  return basic_interpreter<Host>::typed(owner());
}

using interpreter = basic_interpreter<builtin_host>;
using attached = basic_attached<builtin_host>;

}  // namespace MORTISE_NAMESPACE
