// Python's values, as Mortise sees them, and the objects that hold C's.
#pragma once

#include "src/python/interpreter.h"

namespace mortise::python {

using context = interpreter_link*;
using outcome = result<reference>;

struct cdata_object {
  PyObject header;
  value held;
  context in;
  PyObject* weak_references;
};
inline cdata_object& as_cdata(PyObject* self) { return *reinterpret_cast<cdata_object*>(self); }
// Every type whose objects are cdata_objects has this destructor.
void free_cdata(PyObject* self);
inline bool is_cdata(PyObject* any) { return Py_TYPE(any)->tp_dealloc == &free_cdata; }

// A cdata_object whose value owns something, and so may be in a cycle.
struct traced_object : cdata_object {
  traced_object *older, *newer;
  std::uintptr_t stands_for_count, references;  // 0, but in a stand-in; see collector.cc
};

// errors.cc. The first takes Python's current exception.
error caught(context in);
error fail_as(context in, PyObject* type, const std::string& message);
void raise(context in, const error& failure);
[[gnu::always_inline]] inline outcome checked(context in, PyObject* made) {
  return made != nullptr ? outcome{reference{made}} : caught(in);
}

// Runs `work()`, and gives its result as CPython wants it: an object or null, or else 0 or -1.
[[gnu::always_inline]] inline auto answer(context in, auto work) {
  constexpr bool is_status = std::is_same_v<decltype(work()), result<void>>;
  try {
    if (auto done = work(); !done) [[unlikely]] {
      raise(in, done.error());
    } else if constexpr (is_status) {
      return 0;
    } else {
      return done->leak();
    }
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  }
  if constexpr (is_status) return -1;
  else return static_cast<PyObject*>(nullptr);
}

[[gnu::always_inline]] inline bool is_small_integer(PyObject* given, std::int64_t& number) {
  if (!PyLong_CheckExact(given)) return false;
#if PY_VERSION_HEX >= 0x030c0000
  const auto* const digits = reinterpret_cast<PyLongObject*>(given);
  return PyUnstable_Long_IsCompact(digits) != 0 && (number = PyUnstable_Long_CompactValue(digits), true);
#else
  int overflow = 0;
  number = PyLong_AsLongLongAndOverflow(given, &overflow);
  return overflow == 0;
#endif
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

  [[gnu::always_inline]] static datum inspect(context /*in*/, const reference& held, value_kind likely = value_kind::other) {
    PyObject* const given = held;
    if (likely == value_kind::data && is_cdata(given)) [[likely]] return as_cdata(given).held.inspect();
    if (std::int64_t number = 0; is_small_integer(given, number)) {
      return datum::of(number);
    } else if (is_cdata(given)) {
      return as_cdata(given).held.inspect();
    } else if (PyFloat_CheckExact(given)) {
      return datum::of(PyFloat_AS_DOUBLE(given));
    } else if (PyBytes_Check(given)) {
      const auto size = static_cast<std::size_t>(PyBytes_GET_SIZE(given));
      return datum::of_string(value_kind::bytes, {PyBytes_AS_STRING(given), size, nullptr, false});
    }
    return inspect_other(given);
  }
  static datum inspect_other(PyObject* given);
  static result<datum> convert(context in, const reference& given, conversion_request& request);

  [[gnu::always_inline]] static outcome make(context in, const datum& given) {
    if (given.kind == value_kind::integer && !given.is_wide) return checked(in, PyLong_FromLongLong(given.integer));
    if (given.kind == value_kind::real && !given.is_wide) return checked(in, PyFloat_FromDouble(given.real));
    if (given.kind == value_kind::pointer || given.kind == value_kind::data) return adopt(in, mortise::value::of(given));
    return given.kind == value_kind::null ? share(Py_None) : make_other(in, given);
  }
  static outcome make_other(context in, const datum& given);
  static outcome adopt(context in, mortise::value held, PyTypeObject* traced_type = nullptr);
  static outcome make_function(context in, auto called);

  // Converting an item can run code that changes the list, so this goes through a copy.
  static result<void> for_each(context in, const reference& items, auto&& each) {
    const bool are_named = PyDict_Check(items.operator PyObject*());
    MORTISE_TRY_LET(copy, checked(in, are_named ? PyDict_Copy(items) : PySequence_Tuple(items)));
    PyObject *const all = copy, *name{}, *item{};
    for (Py_ssize_t index = 0; !are_named && index < PyTuple_GET_SIZE(all); ++index)
      MORTISE_TRY(each(std::string_view{}, borrow(item = PyTuple_GET_ITEM(all, index))));
    for (Py_ssize_t position = 0; are_named && PyDict_Next(all, &position, &name, &item) != 0;) {
      MORTISE_TRY_LET(text, text_in(in, name));
      MORTISE_TRY(each(text, borrow(item)));
    }
    return {};
  }
  [[gnu::always_inline]] static result<std::string_view> text_in(context in, PyObject* given) {
    if (PyUnicode_CheckExact(given) && PyUnicode_IS_COMPACT_ASCII(given)) [[likely]]
      return std::string_view(static_cast<char*>(PyUnicode_DATA(given)), PyUnicode_GET_LENGTH(given));
    if (!PyUnicode_Check(given)) return fail(errc::type_mismatch, "expected a str, not ", Py_TYPE(given)->tp_name);
    Py_ssize_t size = 0;
    const char* const letters = PyUnicode_AsUTF8AndSize(given, &size);
    return letters != nullptr ? result<std::string_view>{std::string_view(letters, size)} : caught(in);
  }

  static result<pin> make_pin(context in, const reference& kept) { return pin{in, kept}; }
  static outcome pinned_value(context in, const pin& kept) {
    if (kept.in == in) return share(kept.held);
    return error{errc::type_mismatch, "this object belongs to another interpreter"};
  }
  static void watch(context in, const datum& changed) { in->cycles.watch(changed); }
  static error about_part(context in, error failure);

  static bool is_callable(context /*in*/, const reference& any) { return PyCallable_Check(any) != 0; }
  static outcome call(context in, const reference& callee, std::span<const reference> arguments) {
    const auto* const first = reinterpret_cast<PyObject* const*>(arguments.data());
    return checked(in, sleeping_if_ended([&] { return PyObject_Vectorcall(callee, first, arguments.size(), nullptr); }));
  }
  [[gnu::always_inline]] static result<void> around_callback(context in, auto run) {
    const with_gil held{*in};
    if (!held.is_admitted()) return error{errc::closed, "Python is shutting down"};
    result<void> done = run(in);
    if (done || has_enclosing_call()) return done;
    finaliser_failed(in, done.error());
    return error{errc::callback_failed, ""};
  }
  static void finaliser_failed(context in, const error& failure);
};
// Has the handles, callbacks and finalisers of all FFI objects, since cdata passes between those.
struct shared_ffi : basic_ffi<cpython> {};
using c_operations = c_values<cpython>;
using c_function = basic_function<cpython>;

// functions.cc. A function is a built-in one, since CPython calls those fastest.
outcome function_object(context in, c_function called,
                        std::optional<basic_wrapped_function<cpython>> wrapped = {}, bool keeps_gil = false);
const c_function* function_in(PyObject* any);
const value* pointer_to_function(PyObject* any);  // null for a macro too
PyObject* call_pointer(PyObject* self, PyObject* arguments, PyObject* keywords);
outcome cpython::make_function(context in, auto called) { return function_object(in, std::move(called)); }

// cdata.cc
extern PyType_Spec cdata_spec, buffer_spec;
void release_cdata(cdata_object& self);

// collector.cc
extern PyType_Spec traced_spec;
int traverse_cdata(PyObject* self, visitproc visit, void* state);
int clear_cdata(PyObject* self);
void finalise_cdata(PyObject* self);
void before_collection(context in, bool is_full);
void after_collection(context in, bool is_full);

template <class Function>
PyType_Slot slot(int id, Function* function) noexcept { return {id, reinterpret_cast<void*>(function)}; }
inline constexpr unsigned sealed = Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE;

}  // namespace mortise::python
