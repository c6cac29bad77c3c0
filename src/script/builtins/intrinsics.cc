#include "src/script/builtins/intrinsics.h"

#include <mortise/state/interpreter.h>

#include "src/script/builtins/builtin.h"
#include "src/script/builtins/formatting.h"
#include "src/script/builtins/streams.h"

namespace MORTISE_NAMESPACE::script {
namespace {

result<value> display(const invocation& call) {
  if (is_none(call[0])) return nullptr;
  MORTISE_TRY_LET(text, repr(call[0]));
  MORTISE_TRY(write_output(call.in, text + '\n'));
  MORTISE_TRY(interpreter::current()->builtins()->set("_", call[0]));
  return nullptr;
}

constinit callable_object formats{intrinsic_operations,
                                  {"format", "value specification", &format_function}};
constinit callable_object to_repr{intrinsic_operations, {"repr", "value", &convert<'r'>}};
constinit callable_object to_str{intrinsic_operations, {"str", "value", &convert<'s'>}};
constinit callable_object to_ascii{intrinsic_operations, {"ascii", "value", &convert<'a'>}};
constinit callable_object displays{intrinsic_operations, {"display", "value", &display}};
constinit callable_object overflows{
    intrinsic_operations,
    {"overflow", "", [](const invocation& /*call*/) { return make_integer(int128{1} << 64); }}};

}  // namespace

constexpr object_operations intrinsic_operations{"intrinsic", nullptr, nullptr, nullptr};

value format_intrinsic() { return formats.as_value(); }

value conversion_intrinsic(char letter) {
  return (letter == 'r' ? to_repr : letter == 's' ? to_str : to_ascii).as_value();
}

value display_intrinsic() { return displays.as_value(); }

value overflow_intrinsic() { return overflows.as_value(); }

}  // namespace MORTISE_NAMESPACE::script
