// The module mortise._core, with the FFI's compiled methods. mortise/_core.pyi describes them.
#include "src/python/host.h"

namespace mortise::python {
namespace {

struct ffi_object : PyObject {
  context in;
  basic_ffi<cpython>* declared;  // owned
};

// The arguments of one call, bound to the method's parameters.
struct invocation {
  bool has(std::size_t index) const noexcept { return given[index] != nullptr; }
  const reference& operator[](std::size_t index) const noexcept {
    static PyObject* const none = Py_None;
    return has(index) ? *given[index] : borrow(none);
  }
  result<std::int64_t> count(std::size_t index, std::int64_t otherwise = 0) const {
    const auto number =
        has(index) ? PyNumber_AsSsize_t(*given[index], PyExc_OverflowError) : otherwise;
    return number != -1 || PyErr_Occurred() == nullptr ? result<std::int64_t>{number} : caught(in);
  }
  datum inspect(std::size_t index) const { return cpython::inspect(in, (*this)[index]); }
  std::string_view text(std::size_t at) const { return text_in(in, (*this)[at]).value_or(""); }

  context in;
  basic_ffi<cpython>* declared;
  const reference* given[python_parameters::most]{};
  references rest{};
};

// A CType or a Library keeps its type object or library object as `_c_value`.
datum c_value_of(context in, PyObject* any) {
  const reference own{is_cdata(any) ? Py_NewRef(any) : PyObject_GetAttr(any, in->c_value_name)};
  if (own == nullptr) PyErr_Clear();
  return own && is_cdata(own) && Py_REFCNT(own.held) > 1 ? as_cdata(own).held.inspect() : datum{};
}

struct adapter {
  using host = cpython;
  using invocation = python::invocation;
  using call_ref = const invocation&;
  static basic_ffi<cpython>& ffi(call_ref call) { return *call.in->values; }
  static basic_ffi<cpython>& declaring_ffi(call_ref call) { return *call.declared; }
  static interpreter_link* context(call_ref call) { return call.in; }
  static constexpr auto lasting_context = &context;
  static const library* library_in(call_ref call) {
    return mortise::library_in(c_value_of(call.in, call[0]));
  }
  static result<const ctype&> type(call_ref call, bool or_value) {
    if (PyUnicode_Check(call[0].held)) return type_by_name(*call.declared, call.text(0));
    if (const ctype* const named = type_in(c_value_of(call.in, call[0]))) return *named;
    if (const ctype* const own = or_value ? c_type_of(call.inspect(0)) : nullptr) return *own;
    if (or_value && is_cdata(call[0]) && number_in(call.inspect(0))) return type_of<long double>();
    return fail(errc::type_mismatch, "expected a str or a ctype, not ", describe(call.inspect(0)));
  }
  static outcome as_buffer(call_ref call, PyObject* array) {
    return cpython::adopt(call.in, as_cdata(array).held, call.in->buffer_type);
  }
  [[gnu::flatten]] static outcome as_list(call_ref call, const reference& array) {
    MORTISE_TRY_LET(all, checked(call.in, PyList_New(PyObject_Size(array))));
    const auto put = [&](auto at, reference item) { PyList_SET_ITEM(all.held, at, item.leak()); };
    MORTISE_TRY(c_operations::for_each_element(array, put, call.in));
    return all;
  }
  static error no_such_field(call_ref call, const error& cause) {
    return fail_as(call.in, "KeyError", cause);
  }
};

outcome from_builtin(context in, const result<value>& given) {
  MORTISE_TRY(given);
  if (given->kind() != value_kind::list) return cpython::make(in, given->inspect());
  MORTISE_TRY_LET(all, checked(in, PyList_New(0)));
  for (const value& each : given->items()) {
    MORTISE_TRY_LET(item, from_builtin(in, each));
    if (PyList_Append(all, item) != 0) return caught(in);
  }
  return all;
}
outcome none_or(const result<void>& done) { return done ? outcome{share(Py_None)} : done.error(); }

outcome declare(const invocation& call) {
  MORTISE_TRY_LET(text, text_in(call.in, call[0]));
  MORTISE_TRY_LET(pack, call.count(1));
  return none_or(call.declared->declare(text, {std::size_t(pack), {}, call[2] == Py_True}));
}

outcome import_headers(const invocation& call) {
  std::vector<std::string> lists[3];
  for (std::size_t index = 0; index < std::size(lists); ++index)
    for (const reference& bytes : items_of(call[index]))
      lists[index].emplace_back(cpython::inspect(call.in, bytes).string.view());
  return none_or(call.declared->import_headers(lists[0], {lists[1], lists[2]}));
}

outcome declared_names(const invocation& call) {
  std::vector<value> all;
  for (const declaration* each : call.declared->parsed()->all())
    all.push_back(value::list({each->name, each->kind}));
  return from_builtin(call.in, value::list(all));
}

// The reference that is leaked keeps the library loaded, unless ffi.dlclose() releases it.
outcome open_library(const invocation& call) {
  MORTISE_TRY_LET(flags, call.count(1));
  MORTISE_TRY_LET(opened, open_for_dlopen(call.inspect(0), flags));
  MORTISE_TRY_LET(made, cpython::adopt(call.in, library_object(opened)));
  return checked(call.in, Py_BuildValue("Oy", made.leak(), opened.path().c_str()));
}

outcome use_symbol(const invocation& call) {
  const library* const opened = adapter::library_in(call);
  if (opened == nullptr) return error{errc::invalid_argument, "this library has been closed"};
  basic_ffi<cpython>& ffi = *call.declared;
  const std::string_view name = call.text(1);
  const outcome found = call.has(2) ? none_or(ffi.set_symbol(*opened, name, call[2], call.in))
                                    : ffi.symbol(*opened, name, call.in);
  if (found) return checked(call.in, Py_BuildValue("Oi", found->held, int{ffi.is_variable(name)}));
  const bool is_absent = found.error().code() == errc::not_found || !ffi.find(name);
  return is_absent ? fail_as(call.in, "AttributeError", found.error()) : found.error();
}

outcome type_fact(const invocation& call) {
  MORTISE_TRY_LET(type, adapter::type(call, true));
  const std::string_view name = call.text(1);
  const bool is_passing = type.has_elements() && !call.declared->is_lasting(type);
  const ctype* const other = call.has(2) ? type_in(c_value_of(call.in, call[2])) : nullptr;
  return from_builtin(
      call.in,
      name == "identity" ? value{is_passing ? 0 : std::uintptr_t(&call.declared->intern(type))}
      : name == "parts"  ? value::list({type_object(type), type.declaration("&"), type_hash(type)})
      : other != nullptr ? value{compatible(type, *other)}
                         : type_attribute(type, name));
}

outcome make_callback(const invocation& call) {
  MORTISE_TRY_LET(type, adapter::type(call, false));
  const shared_ffi::callback_options options{call[2] == Py_None ? nullptr : &call[2],
                                             call[3] == Py_True};
  return call.in->values->callback(type, call[1], options, call.in);
}

outcome wrap_function(const invocation& call) {
  MORTISE_TRY_LET(called, c_operations::function_at(call[0], call.in, call.text(1)));
  wrapping_rules<cpython> rules{called};
  if (call[2] != Py_None) MORTISE_TRY(rules.rename(items_of(call[2]), call.in));
  for (const reference& rule : items_of(call[3])) {
    const references parts = items_of(rule);
    MORTISE_TRY(rules.set(parts[0], direction(PyLong_AsLong(parts[1])), &parts[2], call.in));
  }
  MORTISE_TRY_LET(wrapper, rules.finish(call[4] == Py_None ? nullptr : &call[4], call.in));
  return function_object(call.in, called, &wrapper, call[5] == Py_True);
}

// Any later use is an error, where cffi would use freed memory.
outcome release(const invocation& call) {
  if (!PyObject_TypeCheck(call[0].held, call.in->cdata_type))
    return error{errc::type_mismatch, "release() needs a cdata"};
  auto& own = *static_cast<traced_object*>(call[0].held);
  if (!own.held.heap_object() || own.held.kind() == value_kind::other) return share(Py_None);
  own.old_hash = PyObject_Hash(&own);
  return std::exchange(own.held, released_cdata()), share(Py_None);
}

outcome error_numbers(const invocation& call) {
  MORTISE_TRY_LET(to, call.has(0) ? value::of(call.inspect(0)).as<int>() : saved_errno());
  return checked(call.in, Py_BuildValue("iI", shared_ffi::exchange_errno(to), saved_last_error()));
}

// It is compiled, since an exception in Python's code would be lost here, KeyboardInterrupt too.
outcome on_event(const invocation& call) {
  if (call.text(0) == "exit") return call.in->shut_down(), share(Py_None);
  if (call.text(0) == "fork") return call.in->forget_visitors(), share(Py_None);
  const bool is_full = PyLong_AsLong(PyDict_GetItemString(call[1], "generation")) == 2;
  (call.text(0) == "start" ? before_collection : after_collection)(call.in, is_full);
  return share(Py_None);
}

struct method {
  const char* name;
  python_parameters parameters;
  outcome (*run)(const invocation& call);
};
constexpr auto methods = []<std::size_t... Index>(std::index_sequence<Index...>) {
  return std::to_array<method>(
      {{"release", "x", &release},
       {"_callback", "type function error leaves_c", &make_callback},
       {"_declare", "text pack overrides", &declare},
       {"_declared_names", "", &declared_names},
       {"_error_numbers", "errno?", &error_numbers},
       {"_import_headers", "names folders definitions", &import_headers},
       {"_on_event", "event facts?", &on_event},
       {"_open_library", "name flags", &open_library},
       {"_type_fact", "type name other?", &type_fact},
       {"_use_symbol", "library name item?", &use_symbol},
       {"_wrap", "function name names rules check keeps_gil", &wrap_function},
       cffi_functions<adapter>::all<method>[Index]...});
}(std::make_index_sequence<std::size(cffi_functions<adapter>::all<method>)>{});

template <std::size_t Index>
PyObject* call_method(PyObject* self, PyObject* const* given, Py_ssize_t count, PyObject* names) {
  invocation call{static_cast<ffi_object*>(self)->in, static_cast<ffi_object*>(self)->declared};
  const auto named = names != nullptr ? PyTuple_GET_SIZE(names) : 0;
  const auto name_at = [&](auto at) { return text_in(call.in, items_of(names)[at]).value_or(""); };
  return answer(call.in, [&]() -> outcome {
    const auto& [name, parameters, run] = methods[Index];
    MORTISE_TRY_LET(
        rest, parameters.bind(name, borrow(given, count + named), named, name_at, call.given));
    return call.rest = rest, run(call);
  });
}

context& link_of(PyObject* module) { return *static_cast<context*>(PyModule_GetState(module)); }

// ffi.buffer is a type, as in cffi.
PyObject* new_buffer(PyObject* type, PyObject* const* given, std::size_t count, PyObject* names) {
  constexpr std::size_t index = 13;
  static_assert(methods[index].name == std::string_view{"buffer"});
  ffi_object any{{}, link_of(PyType_GetModule(reinterpret_cast<PyTypeObject*>(type))), nullptr};
  return call_method<index>(&any, given, PyVectorcall_NARGS(count), names);
}

// CPython calls a method fastest on the very type that has it. Like the link, `own` is never freed.
PyObject* install(PyObject* module, PyObject* arguments) {
  PyTypeObject* type = nullptr;
  PyObject* texts = nullptr;
  if (!PyArg_ParseTuple(arguments, "O!OO", &PyType_Type, &type, &link_of(module)->helpers,
                        &texts) ||
      PyModule_AddObjectRef(module, "_installed", arguments) != 0)
    return nullptr;
  const auto add = [&](const char* name, auto* code) {
    PyObject* const text = PyDict_GetItemString(texts, name);
    auto* const own = new PyMethodDef{name, as_method(code), METH_FASTCALL | METH_KEYWORDS,
                                      text != nullptr ? PyUnicode_AsUTF8(text) : nullptr};
    const reference made{PyDescr_NewMethod(type, own)};
    return made && PyObject_SetAttrString(reinterpret_cast<PyObject*>(type), name, made) == 0;
  };
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return (add(methods[Index].name, &call_method<Index>) && ...) ? Py_NewRef(Py_None) : nullptr;
  }(std::make_index_sequence<methods.size()>{});
}

extern PyModuleDef definition;
PyObject* new_ffi(PyTypeObject* type, PyObject* /*arguments*/, PyObject* /*keywords*/) {
  auto* const made = static_cast<ffi_object*>(type->tp_alloc(type, 0));
  if (made != nullptr) made->in = link_of(PyType_GetModuleByDef(type, &definition));
  if (made != nullptr) made->declared = new basic_ffi<cpython>;
  return made;
}

void free_ffi(PyObject* self) {
  const reference type{reinterpret_cast<PyObject*>(Py_TYPE(self))};
  delete static_cast<ffi_object*>(self)->declared;
  Py_TYPE(self)->tp_free(self);
}

// The module's dict owns the types, and each cdata keeps its own type alive.
int start_module(PyObject* module) {
  interpreter_link* const in = link_of(module) = new interpreter_link;
  in->values = new shared_ffi;
  in->values->set_attachment(*in, in);
  for (std::vector<PyObject*>& spares : in->spare_objects) spares.reserve(16);
  const auto add_type = [module](PyType_Spec spec, PyTypeObject* base = nullptr) {
    const reference made{
        PyType_FromModuleAndSpec(module, &spec, reinterpret_cast<PyObject*>(base))};
    auto* const type = reinterpret_cast<PyTypeObject*>(made.held);
    return type != nullptr && PyModule_AddType(module, type) == 0 ? type : nullptr;
  };
  PyType_Slot ffi_slots[] = {slot(Py_tp_new, &new_ffi), slot(Py_tp_dealloc, &free_ffi), {}};
  for (const auto& [name, bits] : dlopen_flags()) PyModule_AddIntConstant(module, name, bits);
  in->cdata_type = add_type(cdata_spec);
  in->traced_type = add_type(traced_spec, in->cdata_type);
  in->buffer_type = add_type(buffer_spec);
  if (in->buffer_type != nullptr) in->buffer_type->tp_vectorcall = &new_buffer;
  add_type({"mortise._core.FFIBase", sizeof(ffi_object), 0, Py_TPFLAGS_BASETYPE, ffi_slots});
  return PyErr_Occurred() == nullptr ? 0 : -1;
}

void free_module(void* module) {
  if (interpreter_link* const in = link_of(static_cast<PyObject*>(module))) in->is_freed = true;
}

PyMethodDef functions[] = {{"install", &install, METH_VARARGS, nullptr}, {}};
PyModuleDef_Slot steps[] = {{Py_mod_exec, reinterpret_cast<void*>(&start_module)},
#ifdef Py_mod_multiple_interpreters
                            {Py_mod_multiple_interpreters, Py_MOD_PER_INTERPRETER_GIL_SUPPORTED},
#endif
                            {}};
PyModuleDef definition{
    PyModuleDef_HEAD_INIT, "mortise._core", {}, sizeof(context), functions, steps, {}, {},
    &free_module};

}  // namespace
}  // namespace mortise::python

// NOLINTNEXTLINE(bugprone-reserved-identifier): CPython makes the name from the module's.
PyMODINIT_FUNC PyInit__core() { return PyModuleDef_Init(&mortise::python::definition); }
