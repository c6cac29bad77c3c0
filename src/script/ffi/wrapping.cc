// ffi.wrap(): a C function with names, defaults and outputs for its parameters, and a check.
#include "src/script/call_log.h"
#include "src/script/ffi/ffi.h"

namespace MORTISE_NAMESPACE::script {
namespace {

using wrapped_type = basic_wrapped_function<script_host>;

// It holds the function as it was given, and a script's check or None.
struct wrapper : holder<2> {
  template <class Each>
  void visit(Each each) const {
    holder::visit(each);
    for (const ref<region>& pin : checked.wrapped.default_pins())
      each(value{ref<object>::share(pin.get())});
  }
  static result<value> on_call(runtime& in, const value& given, const call_arguments& arguments) {
    const wrapper& self = *as<wrapper>(given);
    return call_log::around(self.is_logged, self.called.name(), arguments,
                            [&] { return self.call(in, arguments); });
  }
  static result<value> on_get_attribute(runtime& /*in*/, const value& self,
                                        std::string_view wanted) {
    return wanted == "__name__" ? result<value>{as<wrapper>(self)->called.name()}
                                : missing_attribute(self, wanted);
  }

  result<value> call(runtime& in, const call_arguments& arguments) const {
    const jump_safe<std::vector<wrapped_type::named_argument>> named;
    for (const value& keyword : arguments.names)
      named->emplace_back(bytes_of(keyword), arguments.keywords()[named->size()]);
    result<std::vector<value>> all = checked.call(arguments.positional(), *named, &in);
    if (!all)
      return all.error().code() == errc::call_failed ? failed_check(in, all.error()) : all.error();
    if (!is_none(held[1])) {
      MORTISE_TRY_LET(given, copy_of(arguments.all));
      MORTISE_TRY_LET(replaced,
                      in(held[1], all->front(), held[0], tuple::make(in, std::move(given))));
      all->front() = replaced;
    }
    if (all->size() == 1) return all->front();
    MORTISE_TRY_LET(items, copy_of(*all));
    return tuple::make(in, std::move(items));
  }

  error failed_check(runtime& in, const error& failure) const {
    if (checked.check != nullptr && checked.check->reports_errno && failure.number() != 0)
      return os_error(in, static_cast<int>(failure.number()), called.name() + "()");
    const value parts[] = {failure.number(), concat(called.name(), ' ', failure.message())};
    value raised = exception::make(in, OSError, parts);
    as<exception>(raised)->kind = OSError;  // A status is no errno.
    return raise(raised);
  }

  static constexpr bool is_native = true;
  static constexpr const char* name = "builtin_function_or_method";
  static const object_type type;
  c_function called;
  checked_wrapper<script_host> checked;
  bool is_logged;
};
constexpr object_type wrapper::type = type_for<wrapper>();

// `keys` names parameters. If it is a dict, its items are their defaults or their lengths.
result<void> apply(runtime& in, wrapping_rules<script_host>& rules, const value& keys,
                   direction way) {
  if (is_none(keys)) return {};
  const dict* const items = as<dict>(keys);
  if (is_string(keys) || integer_of(keys) || (way == direction::in && items == nullptr))
    return fail(TypeError, "wrap() needs a dict of defaults, and a list or a dict of outputs");
  return for_each(in, keys, [&](const value& key) {
    return rules.set(key, way, items != nullptr ? *items->find(key) : nullptr, &in);
  });
}

}  // namespace

result<value> wrap_function(const invocation& call) {
  const native_function* const native = as<native_function>(call[0]);
  if (native != nullptr && is_none(native->as_pointer()))
    return fail(TypeError, native->name, " is not a C function; a macro has no parameters to wrap");
  MORTISE_TRY_LET(called, c_operations::function_at(
                              call[0], &call.in,
                              native != nullptr ? std::string_view{native->name} : "function"));
  if (is_true(call[6])) called = called.keeping_lock();
  const value& errcheck = call[5];
  const bool is_named = !is_none(errcheck) && !is_callable(errcheck);

  wrapping_rules<script_host> rules{called};
  if (!is_none(call[1])) {
    if (is_text(call[1])) return fail(TypeError, "names must be a list of str");
    MORTISE_TRY_LET(names, items_of(call.in, call[1]));
    MORTISE_TRY(rules.rename(names, &call.in));
  }
  MORTISE_TRY(apply(call.in, rules, call[2], direction::in));
  MORTISE_TRY(apply(call.in, rules, call[3], direction::out));
  MORTISE_TRY(apply(call.in, rules, call[4], direction::inout));
  MORTISE_TRY_LET(wrapped, rules.finish(is_named ? &errcheck : nullptr, &call.in));
  MORTISE_TRY_LET(state, session_state::current());
  return make_holder<wrapper>(call.in, {call[0], is_named ? value{} : errcheck}, called,
                              std::move(wrapped), state.chosen.logs_foreign_calls);
}

}  // namespace MORTISE_NAMESPACE::script
