// The runtime's lifetime, and its entry points from C++.
#include <algorithm>

#include "src/eval/machine.h"

namespace MORTISE_NAMESPACE::eval {
namespace {

// Owns the runtime, as a module's state. A closing interpreter frees its values in rounds, and a
// value that a destructor adds is freed in the next round. The holder therefore adds itself again
// once, so that the runtime outlives every value that may use it or keep its cycles alive. While
// the runtime is being deleted, a `non_owning` holder lets runtime::current() still find it.
struct runtime_holder {
  enum class stage : std::uint8_t { open, last, non_owning };

  runtime_holder(runtime* of, stage at) noexcept : held{of}, current_stage{at} {}
  runtime_holder(const runtime_holder&) = delete;
  ~runtime_holder();

  runtime* held;
  stage current_stage;
};
constinit module_definition<runtime_holder> definition{"mortise.eval"};

runtime_holder::~runtime_holder() {
  if (current_stage == stage::non_owning) return;
  const interpreter owner = *interpreter::current();
  (void)owner.add_module(definition, {}, held,
                         current_stage == stage::open ? stage::last : stage::non_owning);
  if (current_stage == stage::open) return;
  const mortise::detail::immediate_destruction destroy_at_once;
  delete held;
  (void)owner.remove_module(definition);
}

result<thread_state&> thread_in(const runtime& wanted) {
  auto* const caller = mortise::detail::attached_thread();
  if (caller != nullptr && caller->interpreter_id() == wanted.parts().containers->interpreter_id)
    return static_cast<thread_state&>(*caller);
  return error{errc::not_attached, "this thread is not attached to the runtime's interpreter"};
}

result<module*> module_in(runtime& in, const value& given) {
  MORTISE_TRY(thread_in(in));
  MORTISE_TRY(in.admit(given));
  if (module* const found_module = as<module>(given)) return found_module;
  return fail(TypeError, "expected a module, not ", type_name(given));
}

}  // namespace

result<runtime&> runtime::current() {
  MORTISE_TRY_LET(owner, interpreter::current());
  if (const runtime_holder* const known = *owner.module_state(definition)) return *known->held;
  auto* const made = new runtime{new runtime_parts{new heap{owner.id()}, &*owner.table_changes()}};
  made->parts().renew_reserve();
  return *owner.add_module(definition, {}, made, runtime_holder::stage::open)->held;
}

runtime::~runtime() {
  parts_->containers->close();
  delete parts_;
}

result<value> runtime::make_module(std::string_view name, const value& extension) {
  MORTISE_TRY(thread_in(*this));
  MORTISE_TRY_LET(own, admit(extension));
  value made = adopt(new module{*this, name, own});
  MORTISE_TRY(define(made, "__name__", name));
  return made;
}

result<void> runtime::define(const value& module, std::string_view name, const value& item) {
  MORTISE_TRY_LET(found_module, module_in(*this, module));
  MORTISE_TRY_LET(own, admit(item));
  const std::size_t slot = found_module->slot_of(name);
  put(found_module->globals[slot], value_access::leak(std::move(own)));
  return {};
}

void runtime::set_dialect(const dialect& rules) noexcept { parts_->rules = &rules; }

const value* extension_of(const value& given) noexcept {
  const module* const found_module = as<module>(given);
  return found_module != nullptr ? &found_module->extension : nullptr;
}

bool is_function(const value& given) noexcept { return as<function>(given) != nullptr; }

result<value> runtime::make_function(const code& body, const value& module) {
  MORTISE_TRY_LET(found_module, module_in(*this, module));
  if (!body->captures.empty())
    return fail(TypeError, body->name, " is a closure, which only its parent can make");
  MORTISE_TRY_LET(linked, routine::link(*this, body, *found_module));
  return adopt(new function{*this, std::move(linked), *found_module});
}

result<value> runtime::run(const code& body, const value& module) {
  MORTISE_TRY_LET(made, make_function(body, module));
  const jump_safe<value> kept{std::move(made)};
  return call(*kept, {});
}

result<value> runtime::call(const value& callee, const call_arguments& arguments) {
  MORTISE_TRY_LET(thread, thread_in(*this));
  if (function* const called = as<function>(callee);
      called != nullptr && called->owner_heap == parts_->containers && arguments.names.empty() &&
      std::cmp_equal(arguments.all.size(), called->plain_argument_count) &&
      std::ranges::none_of(arguments.all, &needs_admission)) [[likely]]
    return machine{*this, thread}.call_plainly(*called, arguments.all);
  if (arguments.names.size() > arguments.all.size() ||
      !std::ranges::all_of(arguments.names, &is_text))
    return fail(TypeError, "a call's keywords must be text, each with an argument");
  MORTISE_TRY_LET(kept, admit(callee));
  call_arguments given = arguments;
  value_array admitted;
  if (std::ranges::any_of(arguments.all, &needs_admission)) {
    for (const value& each : arguments.all) {
      MORTISE_TRY_LET(own, admit(each));
      MORTISE_TRY(admitted.push_back(std::move(own)));
    }
    given.all = admitted;
  }
  if (function* const called = as<function>(kept)) {
    machine running{*this, thread};
    MORTISE_TRY_LET(first, running.enter(*called, given));
    // The machine now holds the callee and the arguments, and releases them even after a longjmp.
    kept = {};
    admitted = {};
    return running.run(first);
  }
  MORTISE_TRY(check_stack());
  if (admitted.size() == 0 && kept.heap_object() == callee.heap_object()) {
    kept = {};  // so that a longjmp leaks nothing
    return call_object(*this, callee, given);
  }
  const jump_safe<std::pair<value, value_array>> held{std::move(kept), std::move(admitted)};
  return call_object(*this, held->first, given);
}

result<value> runtime::admit(const value& given) {
  if (!needs_admission(given)) return given;
  if (given.kind() == value_kind::text) return value::of(given.inspect());
  if (given.kind() == value_kind::other) {
    const container* const held = as_container(given);
    if (held == nullptr || held->owner_heap == parts_->containers) return given;
    return fail(TypeError, "this ", type_name(given), " belongs to interpreter ",
                held->owner_heap->interpreter_id, ", and cannot be used in another");
  }
  MORTISE_TRY(thread_in(*this));
  MORTISE_TRY(check_stack());
  value_array items;
  for (const value& item : given.items()) {
    MORTISE_TRY_LET(own, admit(item));
    MORTISE_TRY(items.push_back(std::move(own)));
  }
  if (given.kind() == value_kind::list) return tuple::make(*this, std::move(items));
  return dict_of(*this, items);
}

bool runtime::owns(const value& given) const noexcept {
  const container* const held = as_container(given);
  return held != nullptr && held->owner_heap == parts_->containers;
}

std::size_t runtime::collect() {
  if (!thread_in(*this)) return 0;
  if (!parts_->reserve) parts_->renew_reserve();
  return parts_->containers->collect();
}

std::size_t runtime::container_count() const noexcept { return parts_->containers->size(); }

void runtime::watch(const datum& changed) {
  if (object* const root = mortise::detail::root_with_pins(changed);
      root != nullptr && thread_in(*this))
    parts_->containers->watch(*root);
}

}  // namespace MORTISE_NAMESPACE::eval
