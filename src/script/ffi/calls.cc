// Calls of C functions.
#include <mortise/base/impl/utf8.h>

#include "src/script/builtins/streams.h"
#include "src/script/ffi/foreign_call.h"

namespace MORTISE_NAMESPACE::script {
namespace {

constexpr std::size_t longest_logged_value = 200;

std::string logged(const value& inspected) {
  std::string text = repr(inspected).value_or("...");
  if (text.size() <= longest_logged_value) return text;
  return concat(c::start_of(text, longest_logged_value), "...");
}

// Another call's line must not run on from one that is open.
void write_log(const void* open_after, std::string_view rest_of_own, std::string_view whole,
               const void* own) {
  const void* const open = std::exchange(session_state::current()->call_being_logged, open_after);
  write_diagnostic(open == own ? std::string{rest_of_own}
                               : concat(open != nullptr ? " ...\n" : "", whole));
}

class foreign_function final : public native_function {
 public:
  foreign_function(function called, bool is_logged)
      : native_function{called.name()}, called_{std::move(called)}, is_logged_{is_logged} {
    const auto takes_function = [](const ctype* each) {
      return each->element().kind() == type_kind::function;
    };
    if (is_logged || is_character(called_.type().element()) ||
        std::ranges::any_of(called_.type().parameters(), takes_function))
      return;
    thunk = [](const native_function& self, const value* arguments, std::size_t given) {
      const function& bound = static_cast<const foreign_function&>(self).called_;
      return c::pack<builtin_host>(bound.call(std::span{arguments, given}));
    };
  }

  result<value> call(runtime& /*in*/, const call_arguments& arguments) override {
    bool is_plain = thunk != nullptr && arguments.names.empty();
    for (const value& each : arguments.all) is_plain &= !needs_conversion(each);
    return is_plain ? called_.call(arguments.all) : call_in_full(arguments);
  }

  value as_pointer() const override { return *called_.pointer(); }

 private:
  MORTISE_NOINLINE result<value> call_in_full(const call_arguments& arguments) const {
    if (!is_logged_) return convert_and_call(arguments);
    const call_log line{name, arguments};
    result<value> outcome = convert_and_call(arguments);
    line.finish(outcome);
    return outcome;
  }

  result<value> convert_and_call(const call_arguments& arguments) const {
    if (!arguments.names.empty())
      return fail(TypeError, name, "() takes no keyword arguments; ffi.wrap() can name them");
    const std::span<const ctype* const> parameters = called_.type().parameters();
    const jump_safe<value_array> room;
    value_array& converted = *room;
    for (const value& each : arguments.all) {
      const std::size_t index = converted.size();
      result<value> made =
          argument_for(index < parameters.size() ? parameters[index] : nullptr, each);
      if (!made)
        return made.error().code() == errc::raised ? made : about_argument(index, made.error());
      MORTISE_TRY(converted.push_back(*std::move(made)));
    }
    MORTISE_TRY_LET(returned, called_.call(converted));
    return from_c(called_.type().element(), std::move(returned));
  }

  const function called_;
  const bool is_logged_;
};

}  // namespace

call_log::call_log(std::string_view name, const call_arguments& arguments)
    : start_{concat(name, '(')} {
  const std::size_t positional = arguments.positional().size();
  for (std::size_t index = 0; index < arguments.all.size(); ++index) {
    start_ +=
        concat(index != 0 ? ", " : "",
               index < positional ? "" : concat(bytes_of(arguments.names[index - positional]), '='),
               logged(arguments.all[index]));
  }
  start_ += ')';
  write_log(this, {}, start_, this);
}

void call_log::finish(const result<value>& outcome) const {
  const std::string end =
      outcome ? concat(" = ", logged(*outcome), '\n')
              : concat(" failed: ", mortise::detail::first_line(outcome.error().message()), '\n');
  write_log(nullptr, end, start_ + end, this);
}

result<value> argument_for(const ctype* parameter, const value& given) {
  const bool wants_pointer = parameter != nullptr && parameter->kind() == type_kind::pointer;
  if (wants_pointer && is_function(given))
    return error{errc::type_mismatch,
                 "C cannot call a script's function; pass an ffi.callback() of it"};
  MORTISE_TRY_LET(made, wants_pointer ? to_c(given, *parameter) : to_c(given));
  if (!wants_pointer || made.kind() != value_kind::list || !parameter->element().is_const())
    return std::move(made);
  MORTISE_TRY_LET(type, array_of(parameter->element(), made.items().size()));
  MORTISE_TRY_LET(array, cdata::make(*type, made));
  return array;
}

result<value> make_foreign_function(function called) {
  MORTISE_TRY_LET(state, session_state::current());
  return adopt(new foreign_function{std::move(called), state.chosen.logs_foreign_calls});
}

bool is_function_pointer(const value& given) noexcept {
  const ctype* const type = c_type_of(given);
  return type != nullptr && type->kind() == type_kind::pointer &&
         type->element().kind() == type_kind::function;
}

result<value> call_pointer(runtime& in, const value& pointer, const call_arguments& arguments) {
  if (pointer.is_null()) return fail(RuntimeError, "cannot call a null pointer");
  const auto bind = [&]() -> result<value> {
    MORTISE_TRY_LET(target, pointer.as<cpointer>());
    MORTISE_TRY_LET(bound, function::from_pointer(target));
    return make_foreign_function(std::move(bound));
  };
  MORTISE_TRY_LET(native, bind());
  const jump_safe<value> kept{std::move(native)};
  return as<native_function>(*kept)->call(in, arguments);
}

}  // namespace MORTISE_NAMESPACE::script
