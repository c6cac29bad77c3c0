#include <chrono>
#include <cmath>

#include "src/script/builtins/streams.h"
#include "src/script/python_names.h"
#include "src/script/sys/sys.h"

namespace MORTISE_NAMESPACE::script {
namespace {

// It stands behind the module, for what is not among its globals.
struct sys_extension : holder<1> {
  static result<value> on_get_attribute(runtime& /*in*/, const value& module,
                                        std::string_view wanted) {
    return is_among(python_sys_names, wanted) ? unsupported("sys.", wanted)
                                              : missing_attribute(module, wanted);
  }
  static result<void> on_set_attribute(runtime& in, const value& module, std::string_view changed,
                                       const value* item) {
    if (item == nullptr || (is_among(python_sys_names, changed) && changed != "argv") ||
        changed == "tracebacklimit")
      return unsupported("changing sys.", changed);
    return in.define(module, changed, *item);
  }

  static constexpr const char* name = "sys";
  static const object_type type;
};
constexpr object_type sys_extension::type = type_for<sys_extension>();

result<value> set_recursion_limit(const invocation& call) {
  MORTISE_TRY_LET(limit, call.integer(0));
  if (limit > INT32_MAX || limit < INT32_MIN)
    return fail(OverflowError, "Python int too large to convert to C int");
  if (limit < 1) return fail(ValueError, "recursion limit must be greater or equal than 1");
  const result<void> done =
      interpreter::current()->set_recursion_limit(static_cast<std::size_t>(limit));
  return done ? result<value>{nullptr} : fail(RecursionError, done.error().message());
}

// CPython keeps whole microseconds.
result<value> set_switch_interval(const invocation& call) {
  MORTISE_TRY_LET(seconds, to_real(call[0]));
  if (seconds <= 0) return fail(ValueError, "switch interval must be strictly positive");
  if (std::isnan(seconds) || seconds < 1e-6 || seconds > 86400)
    return unsupported("a switch interval below a microsecond or above a day");
  MORTISE_TRY(interpreter::current()->set_switch_interval(
      std::chrono::microseconds{static_cast<std::int64_t>(1e6 * seconds)}));
  return nullptr;
}

result<value> switch_interval(const invocation& /*call*/) {
  return 1e-6 * static_cast<double>(interpreter::current()->switch_interval() /
                                    std::chrono::microseconds{1});
}

// CPython takes a tuple for the exception's arguments, and None for none.
result<value> exit_function(const invocation& call) {
  const tuple* const several = as<tuple>(call[0]);
  const std::span<const value> alone{&call[0], is_none(call[0]) ? 0U : 1U};
  return raise(exception::make(call.in, SystemExit, several != nullptr ? several->items : alone));
}

constexpr builtin sys_builtins[] = {
    {"exit", "status? /", &exit_function},
    {"getrecursionlimit", "",
     [](const invocation& /*call*/) -> result<value> {
       return interpreter::current()->recursion_limit();
     }},
    {"getswitchinterval", "", &switch_interval},
    {"setrecursionlimit", "limit /", &set_recursion_limit},
    {"setswitchinterval", "interval /", &set_switch_interval},
};

}  // namespace

result<value> make_sys_module(runtime& in, const session_state& state) {
  MORTISE_TRY_LET(module, in.make_module("sys", make_holder<sys_extension>(in, {})));
  for (const builtin_table table : {builtin_table{sys_builtins}, frame_functions}) {
    for (const builtin& each : table) MORTISE_TRY(in.define(module, each.name, make_native(each)));
  }
  value_array arguments;
  for (const std::string& each : state.chosen.arguments) {
    MORTISE_TRY_LET(text, from_system_text(each));
    MORTISE_TRY(arguments.push_back(std::move(text)));
  }
  const std::pair<std::string_view, value> data[] = {{"argv", list::make(in, std::move(arguments))},
                                                     {"maxsize", INT64_MAX},
                                                     {"modules", make_module_table(in)},
                                                     {"stderr", make_stream(in, true)},
                                                     {"stdout", make_stream(in, false)}};
  for (const auto& [name, item] : data) MORTISE_TRY(in.define(module, name, item));
  return std::move(module);
}

}  // namespace MORTISE_NAMESPACE::script
