// ffi.wrap(): a C function with names, defaults and outputs for its parameters, and a check.
#include "src/script/ffi/foreign_call.h"

namespace MORTISE_NAMESPACE::script {
namespace {

using parameter_rules = std::vector<wrapped_function::parameter>;

struct ready_check {
  std::string_view name;
  result_check judge;
  bool reports_errno;
};
constexpr ready_check ready_checks[] = {{"negative", &checks::negative, true},
                                        {"null", &checks::null, true},
                                        {"nonzero", &checks::nonzero, false},
                                        {"hresult", &checks::hresult, false}};

// It holds the function as it was given, and a script's check or None.
struct wrapper : holder<2> {
  template <class Each>
  void visit(Each each) const {
    holder::visit(each);
    for (const ref<region>& pin : wrapped.default_pins())
      each(value{ref<object>::share(pin.get())});
  }

  static result<value> on_call(runtime& in, const value& given, const call_arguments& arguments) {
    const wrapper& self = *as<wrapper>(given);
    if (!self.is_logged) return self.call(in, arguments);
    const call_log line{self.called.name(), arguments};
    result<value> outcome = self.call(in, arguments);
    line.finish(outcome);
    return outcome;
  }
  static result<value> on_get_attribute(runtime& /*in*/, const value& self,
                                        std::string_view wanted) {
    return wanted == "__name__" ? result<value>{as<wrapper>(self)->called.name()}
                                : missing_attribute(self, wanted);
  }

  result<value> call(runtime& in, const call_arguments& arguments) const {
    struct given {
      std::vector<wrapped_function::named_argument> named;
      value_array positional;
    };
    const jump_safe<given> room;
    auto& [named, positional] = *room;
    named.reserve(arguments.names.size());
    for (const value& keyword : arguments.names)
      named.emplace_back(bytes_of(keyword), arguments.keywords()[named.size()]);
    // The converters see only parameters, and not a variadic function's further arguments.
    MORTISE_TRY_LET(copied, copy_of(arguments.positional()));
    positional = std::move(copied);
    for (std::size_t index = called.type().parameters().size() - out_count;
         index < positional.size(); ++index) {
      MORTISE_TRY_LET(extra, argument_for(nullptr, positional[index]));
      positional[index] = std::move(extra);
    }
    if (check != nullptr) set_saved_errno(0);  // A stale errno would name a false cause.
    MORTISE_TRY_LET(outcome, wrapped.call(positional, named));
    MORTISE_TRY_LET(returned, checked(in, std::move(outcome.returned), arguments));
    if (outputs.empty()) return std::move(returned);
    value_array all;
    MORTISE_TRY(all.push_back(std::move(returned)));
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      value& output = outcome.outputs[index];
      MORTISE_TRY_LET(inspected, integer_of(output) ? from_c(*outputs[index], output) : output);
      MORTISE_TRY(all.push_back(std::move(inspected)));
    }
    return tuple::make(in, std::move(all));
  }

  result<value> checked(runtime& in, value returned, const call_arguments& arguments) const {
    if (const result<void> judged =
            check != nullptr
                ? check->judge(called.type().element(), returned.inspect(), saved_errno())
                : result<void>{};
        !judged) {
      const error& failure = judged.error();
      if (check->reports_errno && failure.number() != 0)
        return os_error(in, static_cast<int>(failure.number()), called.name() + "()");
      const value parts[] = {failure.number(), concat(called.name(), ' ', failure.message())};
      value raised = exception::make(in, OSError, parts);
      as<exception>(raised)->kind = OSError;  // A status is no errno.
      return raise(raised);
    }
    MORTISE_TRY_LET(inspected, from_c(called.type().element(), std::move(returned)));
    if (is_none(held[1])) return std::move(inspected);
    MORTISE_TRY_LET(given, copy_of(arguments.all));
    return in(held[1], inspected, held[0], tuple::make(in, std::move(given)));
  }

  static constexpr bool is_native = true;
  static constexpr const char* name = "builtin_function_or_method";
  static const object_type type;
  function called;
  wrapped_function wrapped;
  std::vector<const ctype*> outputs;
  std::size_t out_count;  // of the outputs that take no argument
  const ready_check* check;
  bool is_logged;
};
constexpr object_type wrapper::type = type_for<wrapper>();

result<wrapped_function::parameter&> parameter_at(parameter_rules& rules, const value& key) {
  const auto has_name = [&](const wrapped_function::parameter& each) {
    return !each.name.empty() && (each.name == bytes_of(key) || "__" + each.name == bytes_of(key));
  };
  const auto named = is_text(key) ? std::ranges::find_if(rules, has_name) : rules.end();
  if (named != rules.end()) return *named;
  const int128 index = integer_of(key).value_or(-1);
  if (index >= 0 && index < rules.size()) return rules[static_cast<std::size_t>(index)];
  return fail(ValueError, "the function has no parameter ", repr(key).value_or({}));
}

// `keys` names parameters. If it is a dict, `use` gets each one's item too.
template <class Use>
result<void> for_each_parameter(runtime& in, parameter_rules& rules, const value& keys, Use use) {
  if (is_none(keys)) return {};
  if (is_string(keys) || integer_of(keys))
    return fail(TypeError, "wrap() needs a list or a dict of parameters");
  return for_each(in, keys, [&](const value& key) -> result<void> {
    MORTISE_TRY_LET(rule, parameter_at(rules, key));
    return use(rule, as<dict>(keys) != nullptr ? *as<dict>(keys)->find(key) : nullptr);
  });
}

result<parameter_rules> read_rules(const invocation& call, const ctype& signature) {
  parameter_rules rules(signature.parameters().size());
  MORTISE_TRY_LET(names, is_none(call[1]) ? value_array{} : items_of(call.in, call[1]));
  if (!is_none(call[1]) &&
      (is_text(call[1]) || names.size() != rules.size() || !std::ranges::all_of(names, &is_text)))
    return fail(TypeError, "names must be a list of ", rules.size(), " str");
  for (std::size_t index = 0; index < rules.size(); ++index) {
    rules[index].name = is_none(call[1]) ? signature.traits().parameter(index).plain_name()
                                         : bytes_of(names[index]);
  }
  MORTISE_TRY(for_each_parameter(call.in, rules, call[2],
                                 [](auto& rule, const value* item) -> result<void> {
                                   if (item == nullptr)
                                     return fail(TypeError, "defaults must be a dict");
                                   MORTISE_TRY_LET(preset, to_c(*item));
                                   rule.default_value = preset;
                                   return {};
                                 }));
  for (const direction way : {direction::out, direction::inout}) {
    MORTISE_TRY(for_each_parameter(call.in, rules, call[way == direction::out ? 3 : 4],
                                   [way](auto& rule, const value* item) -> result<void> {
                                     MORTISE_TRY_LET(count, item != nullptr && !is_none(*item)
                                                                ? item->as<std::size_t>()
                                                                : std::size_t{0});
                                     rule.direction = way;
                                     rule.length = count;
                                     return {};
                                   }));
  }
  return rules;
}

}  // namespace

result<value> wrap_function(const invocation& call) {
  MORTISE_TRY_LET(pointer, to_c(call[0]));
  if (!is_function_pointer(pointer))
    return fail(TypeError, "wrap() needs a C function, not ", type_name(call[0]));
  const native_function* const native = as<native_function>(call[0]);
  MORTISE_TRY_LET(called,
                  function::from_address(pointer.inspect().pointer.address, *c_type_of(pointer),
                                         native != nullptr ? native->name : "function"));
  if (is_true(call[6])) called = called.keeping_lock();
  const value& errcheck = call[5];
  const auto* const check = std::ranges::find(
      ready_checks, is_text(errcheck) ? bytes_of(errcheck) : "", &ready_check::name);
  const bool is_ready = check != std::end(ready_checks);
  if (!is_ready && !is_none(errcheck) && !is_callable(errcheck))
    return fail(TypeError,
                "errcheck must be a function, 'negative', 'null', 'nonzero' or 'hresult'");

  const ctype& returns = called.type().element();
  if (is_ready && (check->judge == &checks::null
                       ? returns.kind() != type_kind::pointer
                       : !returns.is_integral() || returns.kind() == type_kind::boolean))
    return fail(TypeError, "errcheck='", check->name, "' cannot judge a result of type ",
                returns.name());

  MORTISE_TRY_LET(rules, read_rules(call, called.type()));
  MORTISE_TRY_LET(wrapped, wrapped_function{called}.with_parameters(rules));
  std::vector<const ctype*> outputs;
  for (std::size_t index = 0; index < rules.size(); ++index) {
    const ctype* const parameter = called.type().parameters()[index];
    const bool is_output = rules[index].direction != direction::in;
    if (is_output) outputs.push_back(&parameter->element());
    wrapped = *wrapped.with_converter(
        index, [type = is_output ? nullptr : parameter](const value& given, auto /*in*/) {
          return argument_for(type, given);
        });
  }
  MORTISE_TRY_LET(state, session_state::current());
  return make_holder<wrapper>(call.in, {call[0], is_ready ? value{} : errcheck}, called,
                              std::move(wrapped), std::move(outputs),
                              static_cast<std::size_t>(std::ranges::count(
                                  rules, direction::out, &wrapped_function::parameter::direction)),
                              is_ready ? check : nullptr, state.chosen.logs_foreign_calls);
}

}  // namespace MORTISE_NAMESPACE::script
