// Calls of C functions, of wrapped functions, and through pointers. A function is a built-in one,
// since CPython calls those fastest.
#include "src/python/host.h"

namespace mortise::python {
namespace {

// What a built-in function's `self`, a cdata_object, holds.
struct bound_function : object {
  explicit bound_function(c_function bound) : object{table}, called{std::move(bound)} {}
  static const bound_function& in(PyObject* self) {
    return static_cast<const bound_function&>(*as_cdata(self).held.heap_object());
  }
  static void visit(const object& holder, object_visitor each, void* state) {
    if (const auto& rules = static_cast<const bound_function&>(holder).wrapper)
      for (const ref<region>& pin : rules->wrapped.default_pins()) pin ? each(*pin, state) : void();
  }
  static void destroy(object& dead) noexcept { delete static_cast<bound_function*>(&dead); }
  static constexpr object_operations table{"function", &destroy, &visit, nullptr};

  c_function called;
  std::optional<checked_wrapper<cpython>> wrapper;
  value pointer = called.pointer() ? value::of(called.pointer()->inspect()) : value{};
  std::string declaration =
      pointer.is_null() ? "A macro." : called.type().declaration(called.name());
  PyMethodDef definition{};
};

template <class Scope>
[[gnu::always_inline]] inline auto in_c(context in, auto call_c) {
  return in->catch_up([&] [[gnu::flatten]] { return Scope{}, call_c(); }());
}

template <bool ReturnsCharacter>
[[gnu::flatten]] PyObject* call_function(PyObject* self, PyObject* const* given, Py_ssize_t count) {
  interpreter_link* const in = as_cdata(self).in;
  const c_function& called = bound_function::in(self).called;
  return answer(in, [&] {
    outcome done = in_c<dropping_gil>(in, [&] { return called.call(borrow(given, count), in); });
    if (ReturnsCharacter && done) done = c_operations::from_c(called.type().element(), *done, in);
    return done;
  });
}

// Returns C's result or, if there are outputs, a tuple of that and the outputs.
template <class Scope>
PyObject* call_wrapped(PyObject* self, PyObject* const* given, Py_ssize_t count, PyObject* names) {
  interpreter_link* const in = as_cdata(self).in;
  const checked_wrapper<cpython>& wrapper = *bound_function::in(self).wrapper;
  return answer(in, [&]() -> outcome {
    std::vector<std::pair<std::string_view, reference>> named;
    for (const reference& name : names != nullptr ? items_of(names) : references{})
      named.emplace_back(text_in(in, name).value_or(""), share(given[count + named.size()]));
    auto done = in_c<Scope>(in, [&] { return wrapper.call(borrow(given, count), named, in); });
    if (!done && (done.error().code() != errc::call_failed || !wrapper.check)) return done.error();
    if (!done) {
      return call_helper(in, "raise_os_error", "sLsi", bound_function::in(self).definition.ml_name,
                         static_cast<long long>(done.error().number()),
                         done.error().message().c_str(), wrapper.check->reports_errno);
    }
    if (done->size() == 1) return std::move(done->front());
    MORTISE_TRY_LET(all, checked(in, PyTuple_New(std::ssize(*done))));
    for (int index = 0; auto& each : *done) PyTuple_SET_ITEM(all.held, index++, each.leak());
    return all;
  });
}

}  // namespace

outcome function_object(context in, const c_function& called,
                        const checked_wrapper<cpython>* wrapper, bool keeps_gil) {
  auto* const made = new bound_function{called};
  if (wrapper != nullptr) made->wrapper = *wrapper;
  MORTISE_TRY_LET(self, cpython::adopt(in, value{ref<object>::adopt(made)}));
  const auto plain =
      is_character(called.type().element()) ? &call_function<true> : &call_function<false>;
  const auto wrapped = keeps_gil ? &call_wrapped<keeping_gil> : &call_wrapped<dropping_gil>;
  made->definition = {called.name().c_str(), wrapper ? as_method(wrapped) : as_method(plain),
                      METH_FASTCALL | (wrapper ? METH_KEYWORDS : 0), made->declaration.c_str()};
  return checked(in, PyCFunction_New(&made->definition, self));
}

const value* pointer_to_function(PyObject* any) {
  PyObject* const self = PyCFunction_Check(any) ? PyCFunction_GET_SELF(any) : nullptr;
  const object* const held = self && is_cdata(self) ? as_cdata(self).held.heap_object() : nullptr;
  if (held == nullptr || held->operations != &bound_function::table) return nullptr;
  return bound_function::in(self).pointer.is_null() ? nullptr : &bound_function::in(self).pointer;
}

PyObject* call_pointer(PyObject* self, PyObject* arguments, PyObject* keywords) {
  interpreter_link* const in = as_cdata(self).in;
  const value callee = as_cdata(self).held;  // A callback may release `self`.
  return answer(in, [&]() -> outcome {
    if (keywords != nullptr && PyDict_GET_SIZE(keywords) != 0)
      return error{errc::argument_count, "a C function takes no keywords, but ffi.wrap()'s do"};
    if (callee.is_null()) return c_operations::function_at(borrow(self), in).error();
    const auto call = [&] { return in->values->call(borrow(self), items_of(arguments), in); };
    MORTISE_TRY_LET(returned, in_c<dropping_gil>(in, call));
    return c_operations::from_c(c_type_of(callee.inspect())->element().element(), returned, in);
  });
}

}  // namespace mortise::python
