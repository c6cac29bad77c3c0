// Calls of C functions, and callbacks.
#include "src/script/call_log.h"
#include "src/script/ffi/ffi.h"
#include "src/script/sys/sys.h"

namespace MORTISE_NAMESPACE::script {
namespace {

// `call_c()` makes the plain call of a function of this signature.
template <class Call>
result<value> call_in_full(bool is_logged, std::string_view name, const ctype& signature,
                           const call_arguments& arguments, Call call_c) {
  return call_log::around(is_logged, name, arguments, [&]() -> result<value> {
    if (!arguments.names.empty())
      return fail(TypeError, name, "() takes no keyword arguments; ffi.wrap() can name them");
    MORTISE_TRY_LET(returned, call_c());
    return c_operations::from_c(signature.element(), std::move(returned), nullptr);
  });
}

struct foreign_function final : native_function {
  foreign_function(c_function bound, value address, bool logs)
      : native_function{bound.name()},
        called{std::move(bound)},
        pointer{std::move(address)},
        is_logged{logs} {
    if (is_logged || is_character(called.type().element())) return;
    thunk = [](const native_function& self, const value* arguments, std::size_t given) {
      return thunk_result(static_cast<const foreign_function&>(self).called.call(
          std::span{arguments, given}, nullptr));
    };
  }

  result<value> call(runtime& /*in*/, const call_arguments& arguments) override {
    if (thunk != nullptr && arguments.names.empty()) return called.call(arguments.all, nullptr);
    return call_in_full(is_logged, name, called.type(), arguments,
                        [&] { return called.call(arguments.all, nullptr); });
  }
  value as_pointer() const override { return pointer; }

  const c_function called;
  const value pointer;
  const bool is_logged;
};

// It holds a callback's function, its `onerror`, and what C gets if that returns None.
struct with_error_handler : holder<3> {
  static result<value> on_call(runtime& in, const value& self, const call_arguments& arguments) {
    const auto& [function, handler, fallback] = as<with_error_handler>(self)->held;
    result<value> returned = in.call(function, arguments);
    if (returned || !is_raised(returned.error(), Exception)) return returned;
    const value raised = to_exception(in, returned.error());
    returned =
        in(handler, class_value(as<exception>(raised)->kind), raised, make_traceback(in, raised));
    return returned && is_none(*returned) ? fallback : returned;
  }

  static constexpr const char* name = "function";
  static const object_type type;
};
constexpr object_type with_error_handler::type = type_for<with_error_handler>();

}  // namespace

result<value> native_for(c_function called) {
  MORTISE_TRY_LET(state, session_state::current());
  const auto pointer = called.pointer();  // A macro has none.
  return adopt(new foreign_function{std::move(called),
                                    pointer ? value::of(pointer->inspect()) : value{},
                                    state.chosen.logs_foreign_calls});
}

bool is_function_pointer(const value& given) noexcept {
  const ctype* const type = c_type_of(given.inspect());
  return type != nullptr && mortise::is_function_pointer(*type);
}

result<value> call_pointer(runtime& in, const value& pointer, const call_arguments& arguments) {
  if (pointer.is_null()) return c_operations::function_at(pointer, &in).error();
  MORTISE_TRY_LET(state, session_state::current());
  if (is_none(state.pointer_caller)) state.pointer_caller = make_holder<ffi_state>(in, {});
  basic_ffi<script_host>& ffi = as<ffi_state>(state.pointer_caller)->ffi;
  const jump_safe<value> kept{pointer};  // A callback may drop the caller's reference.
  return call_in_full(state.chosen.logs_foreign_calls, "function",
                      c_type_of(kept->inspect())->element(), arguments,
                      [&] { return ffi.call(*kept, arguments.all, nullptr); });
}

result<value> make_callback(const invocation& call) {
  MORTISE_TRY_LET(type, type_argument(call));
  value callee = call[1];
  if (!is_none(call[3]) && is_callable(callee)) {
    if (!is_callable(call[3])) return fail(TypeError, "onerror must be callable");
    const ctype& returns = (type.kind() == type_kind::pointer ? type.element() : type).element();
    const result<cdata> zero = cdata::make(returns);
    callee = make_holder<with_error_handler>(
        call.in, {callee, call[3], is_none(call[2]) && zero ? *zero->load() : call[2]});
  }
  return ffi_state::of(call).callback(
      type, callee, {is_none(call[2]) ? nullptr : &call[2], is_true(call[4])}, &call.in);
}

}  // namespace MORTISE_NAMESPACE::script
