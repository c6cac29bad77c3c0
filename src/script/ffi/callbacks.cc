// Where C's side runs a script's function: callbacks, and destructors.
#include <cerrno>

#include "src/script/builtins/streams.h"
#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {
namespace {

// The callback pins the callee, and runs only inside the runtime's interpreter.
struct script_handler {
  // ffi.errno is C's own meanwhile.
  result<value> operator()(std::span<const value> arguments) const {
    int& number = errno;
    const int outer = std::exchange(c::this_thread.saved_errno, number);
    result<value> returned = call(arguments);
    number = std::exchange(c::this_thread.saved_errno, outer);
    return returned;
  }

  result<value> call(std::span<const value> arguments) const {
    result<value> returned =
        takes_characters ? call_adapted(arguments) : in->call(*callee, {arguments});
    if (returned) [[likely]]
      return words_of(*returned).tag == tag::other && returns_data ? to_c(*returned)
                                                                   : std::move(returned);
    if (c::enclosing_call() != nullptr || returned.error().code() == errc::closed) return returned;
    // No call will return it, so it is only printed.
    const std::string text = traceback_text(returned.error());
    return error{errc::callback_failed, concat('\n', text.substr(0, text.size() - 1))};
  }

  result<value> call_adapted(std::span<const value> arguments) const {
    const jump_safe<value_array> room;
    value_array& adapted = *room;
    for (const value& each : arguments) {
      MORTISE_TRY_LET(made, from_c(*parameters[adapted.size()], each));
      MORTISE_TRY(adapted.push_back(std::move(made)));
    }
    return in->call(*callee, {adapted});
  }

  runtime* in;
  const value* callee;
  std::span<const ctype* const> parameters;
  bool takes_characters;
  bool returns_data;
};

void destroy_now(const value& destructor, const value& pointer) {
  const c::immediate_destruction at_once;
  const int errno_before = saved_errno();
  const result<runtime&> in = runtime::current();
  const result<value> done = in ? (*in)(destructor, pointer) : value{};
  if (!done && done.error().code() != errc::closed)
    write_diagnostic("Exception ignored in a destructor of ffi.gc():\n" +
                     traceback_text(done.error()));
  set_saved_errno(errno_before);
}

struct script_deleter : c::deleter {
  script_deleter(value called, value given)
      : deleter{table}, destructor{std::move(called)}, pointer{std::move(given)} {
    run = [](deleter& self, void* /*address*/) { static_cast<script_deleter&>(self).destroy(); };
  }

  // Any thread may drop the last pointer.
  void destroy() const {
    if (is_none(destructor)) return;
    if (current_interpreter_id() == interpreter_id) return destroy_now(destructor, pointer);
    if (const result<interpreter> owner = interpreter::find(interpreter_id))
      (void)owner->add_pending_call(
          [called = destructor, given = pointer] { destroy_now(called, given); });
  }

  static void visit(const object& holder, object_visitor each, void* state) {
    const auto& self = static_cast<const script_deleter&>(holder);
    for (const value* held : {&self.destructor, &self.pointer}) {
      if (object* const target = held->heap_object()) each(*target, state);
    }
  }
  static constexpr object_operations table{"deleter", &c::delete_object<script_deleter>, &visit,
                                           nullptr};

  value destructor;
  const value pointer;
  const std::uint64_t interpreter_id = *current_interpreter_id();
};

}  // namespace

result<value> make_callback(const invocation& call) {
  MORTISE_TRY_LET(named, ffi_state::of(call).type_named(call[0]));
  const ctype& signature = c::function_in(named);
  if (signature.kind() != type_kind::function)
    return fail(TypeError, "expected a function ctype, got '", named.name(), '\'');
  if (!is_callable(call[1]))
    return fail(TypeError, "expected a callable object, not ", type_name(call[1]));
  using adapter = c::host_adapter<builtin_host>;
  MORTISE_TRY_LET(pin, adapter::erase({}, &call[1]).pin());
  MORTISE_TRY_LET(fallback, to_c(call[2]));
  const script_handler handler{
      &call.in, adapter::pin_in(*pin), signature.parameters(),
      std::ranges::any_of(signature.parameters(),
                          [](const ctype* each) { return is_character(*each); }),
      signature.element().kind() != type_kind::void_type};
  MORTISE_TRY_LET(
      made, runtime_callback::make(signature, handler, is_none(fallback) ? nullptr : &fallback));
  if (is_true(call[3])) made.leave_c_on_failure();
  static_cast<c::callback_body*>(made.inspect().pointer.owner)->pinned = std::move(pin);
  return made;
}

result<value> with_destructor(const invocation& call) {
  if (call[0].kind() != value_kind::pointer)
    return fail(TypeError, "gc() needs a pointer, not ", repr(call[0]).value_or({}));
  if (call[0].is_null() && is_none(call[1])) return nullptr;
  if (is_none(call[1])) {
    c::deleter* const own = c::deleter_of(call[0].inspect());
    if (own == nullptr || own->operations != &script_deleter::table)
      return fail(TypeError,
                  "Can remove destructor only on a object previously returned by ffi.gc()");
    static_cast<script_deleter*>(own)->destructor = {};
    return nullptr;
  }
  if (!is_callable(call[1]))
    return fail(TypeError, "expected a callable object, not ", type_name(call[1]));
  return pointer_value(c::guarded(*c::pointer_in(call[0].inspect()),
                                  ref<c::deleter>::adopt(new script_deleter{call[1], call[0]})));
}

}  // namespace MORTISE_NAMESPACE::script
