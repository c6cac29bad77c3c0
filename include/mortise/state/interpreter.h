// An interpreter: a lock, the threads that take it, and the tables that they share.
//
// This is a handle. Copies share one interpreter, and may go to any thread. It closes at close(),
// or when the last handle, attach() scope and callback that was made in it have gone.
//
// The members under "Any thread" need no attachment. The rest give errc::not_attached unless the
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

// How many calls from signal handlers can wait at once.
inline constexpr std::size_t max_signal_calls = 32;

struct interpreter_options {
  // If so, it runs in parallel with all others. If not, it shares the main interpreter's lock.
  bool has_own_lock = false;
};

// A result that a caller may well have no use for.
class ignorable_result : public result<void> {
 public:
  ignorable_result(result<void> outcome) noexcept : result<void>{std::move(outcome)} {}
};

namespace detail {

enum class table_role : std::uint8_t { modules, builtins, dictionary, unused };

using task = callable<void>;
using importer = callable<ref<object>, std::string_view>;

class interpreter_handle {
 public:
  // Takes over one count.
  explicit interpreter_handle(interpreter_core& core) noexcept : core_{&core} {}
  interpreter_handle(const interpreter_handle& other) noexcept;
  interpreter_handle& operator=(const interpreter_handle& other) noexcept;
  ~interpreter_handle();

  bool operator==(const interpreter_handle& other) const noexcept = default;

  // Any thread.

  // From 0 up, and never used again.
  std::uint64_t id() const noexcept;
  // The first that shared the main lock, or the first since the last main one closed.
  bool is_main() const noexcept;
  bool has_own_lock() const noexcept;
  // True from the moment that close() begins.
  bool is_closed() const noexcept;
  // The ids of its thread states, newest first.
  std::vector<std::uint64_t> thread_ids() const;

  // Makes attach() and late callbacks fail, then takes the lock to run the pending calls and the
  // exit handlers, and gives the first error of those. Threads that are inside get errc::closed
  // from their next checkpoint or foreign call; the last to leave frees the interpreter's values.
  // A second close() does nothing, and does not wait for the first.
  ignorable_result close() const;

  // errc::not_found for a thread that this interpreter lacks.
  ignorable_result cancel_async_exception(std::uint64_t thread_id) const;

  // `call` runs once, at a checkpoint of any attached thread, which returns its error.
  template <class Call>
  result<void> add_pending_call(Call call) const {
    return add_task(task::of(std::move(call)));
  }
  // The same, without allocating or locking. False if too many wait, or after close().
  bool add_pending_call_from_signal(result<void> (*call)(void* argument) noexcept,
                                    void* argument) const noexcept;

  // How long a thread waits before it asks the holder to hand over. It belongs to the lock.
  std::chrono::nanoseconds switch_interval() const;
  result<void> set_switch_interval(std::chrono::nanoseconds interval) const;

  // A thread may be exactly this deep. A limit must be above the calling thread's depth.
  std::size_t recursion_limit() const noexcept;
  result<void> set_recursion_limit(std::size_t limit) const;

  // Attached threads.

  result<codec_registry> codecs() const;
  // Counts the changes to all its tables, so that a VM can check what it has cached with one load.
  result<const std::uint64_t&> table_changes() const;
  // Handlers run at close(), newest first, and may still use the interpreter.
  template <class Handler>
  result<void> add_exit_handler(Handler handler) const {
    return add_exit_task(task::of(std::move(handler)));
  }
  // Of any thread of this interpreter.
  result<frame_ref> top_frame(std::uint64_t thread_id) const;
  // Over all its threads, with those that have exited.
  result<collector_counters> counters() const;
  // Says whether it was there.
  result<bool> remove_module(const module_key& definition) const;

 protected:
  static result<interpreter_handle> create(const host_table& host, interpreter_options options);
  static result<interpreter_handle> main(const host_table& host);
  static result<interpreter_handle> find(const host_table& host, std::uint64_t id);
  static std::vector<interpreter_handle> all(const host_table& host);

  // Its thread is null if the interpreter is closing.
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

 private:
  interpreter_core* core_;
};

}  // namespace detail

// A thread's stay in an interpreter. It must end on that thread, and scopes end in reverse order.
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

  // Any thread. These see only this host's interpreters that are open.

  static result<basic_interpreter> create(interpreter_options options = {}) {
    return typed(interpreter_handle::create(thread_type::host_table, options));
  }
  static result<basic_interpreter> main() {
    return typed(interpreter_handle::main(thread_type::host_table));
  }
  static result<basic_interpreter> find(std::uint64_t id) {
    return typed(interpreter_handle::find(thread_type::host_table, id));
  }
  // Newest first. The handles stay good while others come and go.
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

  // Waits for the lock. Meanwhile the thread gives up any other lock that it holds, and takes that
  // back when the scope ends. errc::closed once close() has begun.
  MORTISE_ALWAYS_INLINE result<basic_attached<Host>> attach() const {
    const detail::attach_scope::place entered = enter();
    if (entered.thread == nullptr) [[unlikely]]
      return closed_error();
    return basic_attached<Host>{detail::attach_scope{entered, entered.thread->id()}};
  }

  // For that thread's next checkpoint, in place of any that it has not yet seen.
  ignorable_result set_async_exception(std::uint64_t thread_id, const value_type& raised,
                                       context in = values::no_context()) const {
    result<ref<object>> held = values::keep(in, raised);
    return held ? interrupt(thread_id, *std::move(held)) : std::move(held).error();
  }

  // Attached threads.

  result<table_type> modules() const { return typed(detail::table_role::modules); }
  result<table_type> builtins() const { return typed(detail::table_role::builtins); }
  result<table_type> dictionary() const { return typed(detail::table_role::dictionary); }
  // A new and empty one, for the next two.
  result<table_type> make_table() const { return typed(detail::table_role::unused); }
  result<void> set_modules(const table_type& replacement) const {
    return replace_table(detail::table_role::modules, replacement.table());
  }
  result<void> set_builtins(const table_type& replacement) const {
    return replace_table(detail::table_role::builtins, replacement.table());
  }

  // `load(name)` gives a module that the table lacks, or an error. To let imports be circular, it
  // puts the module in the table before it runs the module's code. `in` is kept.
  template <class Load>
  result<void> set_importer(Load load, context in = values::no_context()) const {
    return replace_importer(detail::importer::of(
        [load = std::move(load), in](std::string_view name) mutable -> result<ref<object>> {
          const result<value_type> module = load(name);
          if (!module) return module.error();
          return values::keep(in, *module);
        }));
  }
  // Waits for another thread that is importing the same name, unless that one waits for this.
  // A null value in the table forbids the import.
  result<value_type> import_module(std::string_view name, context in = values::no_context()) const {
    result<value_type> module = values::value_of(in, import_held(name));
    if (!module || !values::is_none(in, *module)) return module;
    return error{errc::not_found, "the module table forbids importing '" + std::string{name} + "'"};
  }

  // Makes the module's State from `arguments`. It lives until remove_module(), or until the last
  // thread has left the closed interpreter. errc::conflict if the module is there already.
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
  // Null if it was not added.
  template <class State>
  result<State*> module_state(const module_definition<State>& definition) const {
    result<detail::loaded_module*> found = loaded(definition);
    if (!found) return std::move(found).error();
    return *found ? &static_cast<detail::module_with<State>*>(*found)->state : nullptr;
  }
  // errc::not_found if it was not added.
  result<value_type> find_module(const detail::module_key& definition,
                                 context in = values::no_context()) const {
    result<detail::loaded_module*> found = loaded(definition);
    if (!found) return std::move(found).error();
    if (*found != nullptr) return values::value_of(in, *(*found)->module);
    return error{errc::not_found,
                 "the module '" + std::string{definition.name()} + "' was not added"};
  }

  // For all its threads, also those that attach later. A null function removes the hook.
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
