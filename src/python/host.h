// Python's values, as Mortise sees them, and the objects that hold C's.
#pragma once

#include "src/python/interpreter.h"

namespace mortise::python {

// Owns one reference, or is null. An array of PyObject* may be read as an array of these.
struct [[gnu::may_alias]] reference {
  explicit reference(PyObject* owned = nullptr) noexcept : held{owned} {}
  reference(const reference& other) noexcept : held{Py_XNewRef(other.held)} {}
  reference(reference&& other) noexcept : held{other.leak()} {}
  reference& operator=(reference other) noexcept {
    std::swap(held, other.held);
    return *this;
  }
  [[gnu::always_inline]] ~reference() {
    sleeping_if_ended([own = held] { Py_XDECREF(own); });
  }
  operator PyObject*() const noexcept { return held; }
  PyObject* leak() noexcept { return std::exchange(held, nullptr); }

  PyObject* held;
};
using references = std::span<const reference>;
inline reference share(PyObject* borrowed) noexcept { return reference{Py_NewRef(borrowed)}; }
inline references borrow(PyObject* const* first, Py_ssize_t count) noexcept {
  return {reinterpret_cast<const reference*>(first), static_cast<std::size_t>(count)};
}
inline const reference& borrow(PyObject* const& held) noexcept { return borrow(&held, 1)[0]; }
inline references items_of(PyObject* tuple) {
  return borrow(PySequence_Fast_ITEMS(tuple), Py_SIZE(tuple));
}

using context = interpreter_link*;
using outcome = result<reference>;

struct cdata_object : PyObject {
  value held;
  context in;
  PyObject* weak_references;
};
// One whose value owns something, and so may be in a cycle.
struct traced_object : cdata_object {
  traced_object *older, *newer;
  Py_hash_t old_hash;                       // set by ffi.release()
  std::uintptr_t stands_for_count, owners;  // 0, but in a stand-in; see collector.cc
};
inline cdata_object& as_cdata(PyObject* self) { return *static_cast<cdata_object*>(self); }
void free_cdata(PyObject* self);
inline bool is_cdata(PyObject* any) { return Py_TYPE(any)->tp_dealloc == &free_cdata; }

error caught(context in);  // takes Python's current exception
error fail_as(context in, const char* class_name, const error& failure);
void raise(context in, const error& failure);
[[gnu::always_inline]] inline outcome checked(context in, PyObject* made) {
  return made != nullptr ? outcome{reference{made}} : caught(in);
}
outcome call_helper(context in, const char* name, const char* format, auto... arguments) {
  return checked(in, PyObject_CallMethod(in->helpers, name, format, arguments...));
}

// Runs `work()`, and gives its result as CPython wants it: an object or null, or else 0 or -1.
[[gnu::always_inline]] inline auto answer(context in, auto work) {
  constexpr bool is_status = std::is_same_v<decltype(work()), result<void>>;
  try {
    if (auto done = work(); !done) [[unlikely]]
      raise(in, done.error());
    else if constexpr (is_status)
      return 0;
    else
      return done->leak();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  }
  return std::get<is_status>(std::pair<PyObject*, int>{nullptr, -1});
}

[[gnu::always_inline]] inline bool is_small_integer(PyObject* given, std::int64_t& number) {
#if PY_VERSION_HEX >= 0x030c0000
  const auto* const digits = reinterpret_cast<PyLongObject*>(given);
  if (!PyLong_CheckExact(given) || PyUnstable_Long_IsCompact(digits) == 0) return false;
  return number = PyUnstable_Long_CompactValue(digits), true;
#else
  int overflow = 1;
  if (PyLong_CheckExact(given)) number = PyLong_AsLongLongAndOverflow(given, &overflow);
  return overflow == 0;
#endif
}

[[gnu::always_inline]] inline result<std::string_view> text_in(context in, PyObject* given) {
  if (PyUnicode_CheckExact(given) && PyUnicode_IS_COMPACT_ASCII(given)) [[likely]]
    return std::string_view(static_cast<char*>(PyUnicode_DATA(given)), PyUnicode_GET_LENGTH(given));
  if (!PyUnicode_Check(given))
    return fail(errc::type_mismatch, "expected a str, not ", Py_TYPE(given)->tp_name);
  Py_ssize_t size = 0;
  const char* const letters = PyUnicode_AsUTF8AndSize(given, &size);
  return letters ? result<std::string_view>{std::string_view(letters, size)} : caught(in);
}

struct cpython {
  using context = python::context;
  using value = reference;
  // Any thread may destroy a pin.
  struct pin {
    pin(context link, PyObject* borrowed) noexcept : in{link}, held{Py_NewRef(borrowed)} {}
    pin(pin&& other) noexcept : in{other.in}, held{std::exchange(other.held, nullptr)} {}
    ~pin();
    context in;
    PyObject* held;
  };
  static constexpr bool has_character_strings = true;
  static constexpr bool passes_items_by_pointer = true;  // to const: C's writes would be lost

  [[gnu::always_inline]] static datum inspect(context /*in*/, const reference& held,
                                              value_kind likely = value_kind::other) {
    PyObject* const given = held;
    if (std::int64_t number = 0; likely != value_kind::data && is_small_integer(given, number))
      return datum::of(number);
    if (is_cdata(given)) return as_cdata(given).held.inspect();
    if (PyFloat_CheckExact(given)) return datum::of(PyFloat_AS_DOUBLE(given));
    if (!PyBytes_Check(given)) return inspect_other(given);
    const auto size = static_cast<std::size_t>(PyBytes_GET_SIZE(given));
    return datum::of_string(value_kind::bytes, {PyBytes_AS_STRING(given), size, nullptr, false});
  }
  static datum inspect_other(PyObject* given);
  static result<datum> convert(context in, const reference& held, conversion_request& request);
  [[gnu::always_inline]] static outcome make(context in, const datum& given) {
    if (given.kind == value_kind::integer && !given.is_wide)
      return checked(in, PyLong_FromLongLong(given.integer));
    if (given.kind == value_kind::real && !given.is_wide)
      return checked(in, PyFloat_FromDouble(given.real));
    return given.kind == value_kind::null ? share(Py_None) : make_other(in, given);
  }
  static outcome make_other(context in, const datum& given);
  static outcome adopt(context in, mortise::value held, PyTypeObject* traced_type = nullptr);
  static outcome make_function(context in, const auto& bound);

  // Converting an item can run code that changes the list, so this goes through a copy.
  static result<void> for_each(context in, const reference& items, auto&& each) {
    const bool are_named = PyDict_Check(items.held);
    MORTISE_TRY_LET(copy, checked(in, are_named ? PyDict_Items(items) : PySequence_Tuple(items)));
    for (const reference& item : items_of(copy)) {
      MORTISE_TRY_LET(name, are_named ? text_in(in, items_of(item)[0]) : std::string_view{});
      MORTISE_TRY(each(name, are_named ? items_of(item)[1] : item));
    }
    return {};
  }
  static result<pin> make_pin(context in, const reference& kept) { return pin{in, kept}; }
  static outcome pinned_value(context in, const pin& kept) {
    return kept.in == in ? outcome{share(kept.held)}
                         : error{errc::type_mismatch, "another interpreter's object"};
  }
  static void watch(context in, const datum& changed) { in->cycles.watch(changed); }
  static error about_part(context in, const error& failure) {
    return fail_as(in, python_class_for(failure.code(), true), failure);
  }

  static bool is_callable(context /*in*/, const reference& any) { return PyCallable_Check(any); }
  static outcome call(context in, const reference& callee, references given) {
    const auto* const first = reinterpret_cast<PyObject* const*>(given.data());
    const auto run = [&] { return PyObject_Vectorcall(callee, first, given.size(), nullptr); };
    return checked(in, sleeping_if_ended(run));
  }
  [[gnu::always_inline]] static result<void> around_callback(context in, auto run) {
    const with_gil held{*in};
    if (held.way == with_gil::refused) return error{errc::closed, "Python is shutting down"};
    result<void> done = run(in);
    if (done || has_enclosing_call()) return done;
    return finaliser_failed(in, done.error()), error{errc::callback_failed, ""};
  }
  static void finaliser_failed(context in, const error& failure);
};
// Has the handles, callbacks and finalisers of all FFI objects, since cdata passes between those.
struct shared_ffi : basic_ffi<cpython> {};
using c_operations = c_values<cpython>;
using c_function = basic_function<cpython>;

// functions.cc
outcome function_object(context in, const c_function& called,
                        const checked_wrapper<cpython>* wrapper = {}, bool keeps_gil = false);
outcome cpython::make_function(context in, const auto& bound) { return function_object(in, bound); }
const value* pointer_to_function(PyObject* any);  // null unless it is a C function
PyObject* call_pointer(PyObject* self, PyObject* arguments, PyObject* keywords);

// cdata.cc and collector.cc
extern PyType_Spec cdata_spec, traced_spec, buffer_spec;
int traverse_cdata(PyObject* self, visitproc visit, void* state);
int clear_cdata(PyObject* self);
void finalise_cdata(PyObject* self);
void before_collection(context in, bool is_full);
void after_collection(context in, bool is_full);

inline PyCFunction as_method(auto* code) { return PyCFunction(reinterpret_cast<void*>(code)); }
inline PyType_Slot slot(int id, auto* code) noexcept { return {id, reinterpret_cast<void*>(code)}; }

}  // namespace mortise::python
