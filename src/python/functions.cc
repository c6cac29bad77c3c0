// Calls of C functions, of wrapped functions, and through pointers.
#include "src/python/host.h"

namespace mortise::python {
namespace {

using wrapped_function = basic_wrapped_function<cpython>;

// What a built-in function's `self`, a cdata_object, holds.
struct bound_function : object {
  static const bound_function& in(PyObject* self) {
    return static_cast<const bound_function&>(*as_cdata(self).held.heap_object());
  }
  static void visit(const object& holder, object_visitor each, void* state) {
    const std::optional<wrapped_function>& rules = static_cast<const bound_function&>(holder).wrapped;
    for (const ref<region>& pin : rules ? rules->default_pins() : std::span<const ref<region>>{}) {
      if (pin) each(*pin, state);
    }
  }
  static void destroy(object& dead) noexcept { delete static_cast<bound_function*>(&dead); }
  static constexpr object_operations table{"function", &destroy, &visit, nullptr};

  c_function called;
  std::optional<wrapped_function> wrapped;
  bool keeps_gil;
  value pointer{};
  std::string declaration{};
  PyMethodDef definition{};
};

// Runs `call_c()`, and then whatever had to wait for the GIL or for a safe point.
template <class Scope = dropping_gil>
[[gnu::always_inline]] inline outcome in_c(context in, auto call_c) {
  outcome returned = [&]() __attribute__((always_inline)) {
    Scope scope;
    return call_c();
  }();
  if (in->deferred.has_disposals()) [[unlikely]] in->deferred.run_disposals();
  if (in->deferred.has_signals() && returned) [[unlikely]] MORTISE_TRY(in->deferred.run_signal_handlers());
  return returned;
}

template <bool ReturnsCharacter>
PyObject* call_function(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
  interpreter_link* const in = as_cdata(self).in;
  const c_function& called = bound_function::in(self).called;
  return answer(in, [&]() __attribute__((always_inline)) {
    return in_c(in, [&]() __attribute__((always_inline)) -> outcome {
      const std::span given{reinterpret_cast<const reference*>(arguments), static_cast<std::size_t>(count)};
      if constexpr (!ReturnsCharacter) return called.call(given, in);
      MORTISE_TRY_LET(code, called.call(given, in));
      return c_operations::from_c(called.type().element(), code, in);
    });
  });
}

// Returns a list of C's result and the outputs.
PyObject* call_wrapped(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
  interpreter_link* const in = as_cdata(self).in;
  const bound_function& function = bound_function::in(self);
  const auto call = [&]() -> outcome {
    std::vector<wrapped_function::named_argument> named;
    for (Py_ssize_t index = 0; names != nullptr && index < PyTuple_GET_SIZE(names); ++index) {
      MORTISE_TRY_LET(name, cpython::text_in(in, PyTuple_GET_ITEM(names, index)));
      named.emplace_back(name, share(arguments[count + index]));
    }
    const std::span given{reinterpret_cast<const reference*>(arguments), static_cast<std::size_t>(count)};
    MORTISE_TRY_LET(done, function.wrapped->call(given, named, in));
    done.outputs.insert(done.outputs.begin(), done.returned);
    MORTISE_TRY_LET(all, checked(in, PyList_New(0)));
    for (std::size_t index = 0; const ctype* const type : function.wrapped->result_types()) {
      MORTISE_TRY_LET(next, c_operations::from_c(*type, done.outputs[index++], in));
      if (PyList_Append(all, next) != 0) return caught(in);
    }
    return all;
  };
  return answer(in, [&] { return function.keeps_gil ? in_c<keeping_gil>(in, call) : in_c(in, call); });
}

const bound_function* bound_in(PyObject* any) {
  PyObject* const self = PyCFunction_Check(any) ? PyCFunction_GET_SELF(any) : nullptr;
  const object* const held = self != nullptr && is_cdata(self) ? as_cdata(self).held.heap_object() : nullptr;
  return held != nullptr && held->operations == &bound_function::table ? &bound_function::in(self) : nullptr;
}

}  // namespace

outcome function_object(context in, c_function called, std::optional<wrapped_function> wrapped, bool keeps_gil) {
  auto* const made = new bound_function{object{bound_function::table}, std::move(called), std::move(wrapped), keeps_gil};
  MORTISE_TRY_LET(self, cpython::adopt(in, value{ref<object>::adopt(made)}));
  const std::string& name = made->called.name();
  if (const auto pointer = made->called.pointer()) made->pointer = value::of(pointer->inspect());
  made->declaration = made->called.address() != nullptr ? made->called.type().declaration(name) : "#define " + name;
  const auto erased = [](auto* code) { return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(code)); };
  const auto plain = is_character(made->called.type().element()) ? &call_function<true> : &call_function<false>;
  made->definition = {name.c_str(), made->wrapped ? erased(&call_wrapped) : erased(plain),
                      METH_FASTCALL | (made->wrapped ? METH_KEYWORDS : 0), made->declaration.c_str()};
  return checked(in, PyCFunction_New(&made->definition, self));
}

const c_function* function_in(PyObject* any) {
  return bound_in(any) != nullptr ? &bound_in(any)->called : nullptr;
}

const value* pointer_to_function(PyObject* any) {
  return bound_in(any) != nullptr && !bound_in(any)->pointer.is_null() ? &bound_in(any)->pointer : nullptr;
}

PyObject* call_pointer(PyObject* self, PyObject* arguments, PyObject* keywords) {
  interpreter_link* const in = as_cdata(self).in;
  return answer(in, [&]() -> outcome {
    if (keywords != nullptr && PyDict_GET_SIZE(keywords) != 0)
      return error{errc::argument_count, "a C function takes no keyword arguments; ffi.wrap() can name them"};
    const value callee = as_cdata(self).held;  // A callback may release `self`.
    const std::span given{reinterpret_cast<const reference*>(PySequence_Fast_ITEMS(arguments)),
                          static_cast<std::size_t>(PyTuple_GET_SIZE(arguments))};
    if (callee.is_null()) return cpython::about_part(in, {errc::invalid_argument, "cannot call a null pointer"});
    MORTISE_TRY_LET(returned, in_c(in, [&] { return in->values->call(borrow(self), given, in); }));
    return c_operations::from_c(c_type_of(callee.inspect())->element().element(), returned, in);
  });
}

}  // namespace mortise::python
