// The module mortise._core, and the methods of FFI objects.
#include "src/python/methods.h"

namespace mortise::python {
namespace {

// A CType or a Library has its C value, a type object or a library object, as `_c_value`.
datum c_value_of(PyObject* any) {
  const reference found{is_cdata(any) ? Py_NewRef(any) : PyObject_GetAttrString(any, "_c_value")};
  if (found == nullptr) PyErr_Clear();
  const bool is_kept = found != nullptr && is_cdata(found) && Py_REFCNT(found.operator PyObject*()) > 1;
  return is_kept ? as_cdata(found).held.inspect() : datum{};
}

struct cffi_adapter {
  using host = cpython;
  using invocation = python::invocation;
  static basic_ffi<cpython>& ffi(const invocation& call) { return *call.in->values; }
  static basic_ffi<cpython>& declaring_ffi(const invocation& call) { return *call.declared; }
  static interpreter_link* context(const invocation& call) { return call.in; }
  static constexpr auto lasting_context = &context;
  static const library* library_in(const reference& any) { return mortise::library_in(c_value_of(any)); }
  static result<const ctype&> type(const invocation& call, bool or_value) {
    if (PyUnicode_Check(call.given[0])) {
      MORTISE_TRY_LET(name, call.text(0));
      const result<const ctype&> found = call.declared->type(name);
      return found || found.error().code() != errc::not_found ? found : error{errc::invalid_argument, found.error().message()};
    }
    const ctype* found = or_value ? c_type_of(cpython::inspect(call.in, call[0])) : nullptr;
    if (or_value && is_cdata(call[0]) && as_cdata(call[0]).held.kind() == value_kind::real) found = &type_of<long double>();
    if (found == nullptr || type_in(cpython::inspect(call.in, call[0])) != nullptr) found = type_in(c_value_of(call[0]));
    if (found != nullptr) return *found;
    return fail(errc::type_mismatch, "expected a str or a ctype, not ", Py_TYPE(call.given[0])->tp_name);
  }
  static outcome as_buffer(const invocation& call, const reference& array) {
    return cpython::adopt(call.in, as_cdata(array).held, call.in->buffer_type);
  }
  static outcome as_list(const invocation& call, const reference& array) { return checked(call.in, PySequence_List(array)); }
  static error no_such_field(const invocation& call, const error& cause) { return fail_as(call.in, PyExc_KeyError, cause.message()); }
};

outcome none_after(const result<void>& done) { return done ? outcome{share(Py_None)} : done.error(); }

outcome declare(const invocation& call) {
  MORTISE_TRY_LET(text, call.text(0));
  MORTISE_TRY_LET(pack, call.count(1));
  return none_after(call.declared->declare(text, {static_cast<std::size_t>(pack), {}, call[2] == Py_True}));
}

// Each argument is a list of bytes.
outcome import_headers(const invocation& call) {
  std::vector<std::string> lists[3];
  for (std::size_t index = 0; index < std::size(lists); ++index) {
    MORTISE_TRY(cpython::for_each(call.in, call[index], [&](std::string_view /*name*/, const reference& item) {
      return lists[index].emplace_back(cpython::inspect(call.in, item).string.view()), result<void>{};
    }));
  }
  return none_after(call.declared->import_headers(lists[0], {lists[1], lists[2]}));
}

// Returns a dict from each declared name to the number of its declaration_kind.
outcome declared_names(const invocation& call) {
  MORTISE_TRY_LET(all, checked(call.in, PyDict_New()));
  for (const declaration* const each : call.declared->parsed()->all()) {
    if (PyDict_SetItemString(all, std::string{each->name}.c_str(), reference{PyLong_FromLong(static_cast<int>(each->kind))}) != 0)
      return caught(call.in);
  }
  return all;
}

// The reference that is leaked keeps the library loaded, unless ffi.dlclose() releases it.
outcome open_library(const invocation& call) {
  MORTISE_TRY_LET(flags, call.count(1));
  MORTISE_TRY_LET(options, options_for_dlopen(flags));
  options.can_unload = true;
  const datum name = cpython::inspect(call.in, call[0]);
  MORTISE_TRY_LET(opened, name.is_string() ? library::open(name.string.view(), options)
                          : name.kind == value_kind::pointer ? library::adopt(name.pointer.address, options) : library::open());
  MORTISE_TRY_LET(made, cpython::adopt(call.in, library_object(opened)));
  return checked(call.in, Py_BuildValue("Oy", made.leak(), opened.path().c_str()));
}

// Returns the symbol, and whether it can change. With a third argument, sets it instead.
outcome use_symbol(const invocation& call) {
  const library* const opened = cffi_adapter::library_in(call[0]);
  if (opened == nullptr) return error{errc::invalid_argument, "this library has been closed"};
  MORTISE_TRY_LET(name, call.text(1));
  const outcome found = call.has(2) ? none_after(call.declared->set_symbol(*opened, name, call[2], call.in))
                                    : call.declared->symbol(*opened, name, call.in);
  if (found) return checked(call.in, Py_BuildValue("Oi", found->operator PyObject*(), int{call.declared->is_variable(name)}));
  const bool is_absent = found.error().code() == errc::not_found || !call.declared->find(name);
  return is_absent ? fail_as(call.in, PyExc_AttributeError, found.error().message()) : found.error();
}

// Returns a number that is the same for each spelling of the type; or, for an array whose length was
// chosen at run time, 0.
outcome type_identity(const invocation& call) {
  MORTISE_TRY_LET(type, cffi_adapter::type(call, true));
  const bool is_passing = type.has_elements() && !call.declared->is_lasting(type);
  return checked(call.in, PyLong_FromVoidPtr(is_passing ? nullptr : const_cast<ctype*>(&call.declared->intern(type))));
}

// Returns a type's fields, its enumerators and its parameters, after the facts of CType.__init__.
outcome describe_type(const invocation& call) {
  MORTISE_TRY_LET(type, cffi_adapter::type(call, true));
  const auto object_for = [&](const ctype& part) { return answer(call.in, [&] { return cpython::adopt(call.in, type_object(part)); }); };
  const ctype& signature = is_function_pointer(type) ? type.element() : type;
  MORTISE_TRY_LET(parts, checked(call.in, PyList_New(0)));
  const auto add = [&](PyObject* part) { return part != nullptr && PyList_Append(parts, reference{part}) == 0; };
  bool is_whole = true;
  for (const field_info& each : type.fields()) {
    const bit_place place = place_of(each);
    is_whole = is_whole && add(Py_BuildValue("s#Nnnn", each.name.data(), std::ssize(each.name), object_for(*each.type), place.offset,
                          each.is_bit_field ? place.first_bit : -1, each.is_bit_field ? each.bit_width : -1));
  }
  for (const enumerator& each : type.enumerators()) {
    MORTISE_TRY_LET(number, cpython::make(call.in, datum::of(each.value)));
    is_whole = is_whole && add(Py_BuildValue("s#N", each.name.data(), std::ssize(each.name), number.leak()));
  }
  for (const ctype* const each : signature.parameters()) is_whole = is_whole && add(object_for(*each));
  if (!is_whole) return caught(call.in);
  return checked(call.in, Py_BuildValue("NssKNniiN", object_for(type), std::string{kind_name(type)}.c_str(), type.declaration("&").c_str(),
                 static_cast<unsigned long long>(type_hash(type)), object_for(signature.element()), type.length(),
                 int{type.is_complete()}, int{signature.is_variadic()}, parts.leak()));
}

outcome is_same_type(const invocation& call) {
  const ctype *const first = type_in(c_value_of(call[0])), *const second = type_in(c_value_of(call[1]));
  return share(first != nullptr && second != nullptr && compatible(*first, *second) ? Py_True : Py_False);
}

outcome make_callback(const invocation& call) {
  MORTISE_TRY_LET(type, cffi_adapter::type(call, false));
  return call.in->values->callback(type, call[1], {call[2] == Py_None ? nullptr : &call[2], call[3] == Py_True}, call.in);
}

// `rules` is a list of (parameter, direction, default or length).
outcome wrap_function(const invocation& call) {
  const c_function* const named = function_in(call[0]);
  if (named != nullptr && named->address() == nullptr)
    return fail(errc::type_mismatch, named->name(), " is a macro, which has no parameters to wrap");
  MORTISE_TRY_LET(called, c_operations::function_at(call[0], call.in, named != nullptr ? named->name() : "function"));
  wrapping_rules<cpython> rules{called};
  if (PyObject* const names = call[1]; PyTuple_Check(names))
    MORTISE_TRY(rules.rename({&borrow(*PySequence_Fast_ITEMS(names)), static_cast<std::size_t>(PyTuple_GET_SIZE(names))}, call.in));
  MORTISE_TRY(cpython::for_each(call.in, call[2], [&](std::string_view /*name*/, const reference& rule) -> result<void> {
    PyObject *key{}, *item{};
    int way = 0;
    if (PyArg_ParseTuple(rule, "OiO", &key, &way, &item) == 0) return caught(call.in);
    return rules.set(borrow(key), static_cast<direction>(way), &borrow(item), call.in);
  }));
  MORTISE_TRY_LET(wrapped, rules.finish(call.in));
  if (call[3] == Py_None) return checked(call.in, Py_BuildValue("Ni", answer(call.in, [&] { return function_object(call.in, called, wrapped, call[4] == Py_True); }), 0));
  MORTISE_TRY_LET(name, call.text(3));
  MORTISE_TRY_LET(check, find_check(name, called.type().element()));
  MORTISE_TRY_LET(made, function_object(call.in, called, wrapped.with_errcheck(check.judge), call[4] == Py_True));
  return checked(call.in, Py_BuildValue("Ni", made.leak(), int{check.reports_errno}));
}

outcome release(const invocation& call) {
  if (!is_cdata(call[0]) || Py_TYPE(call.given[0]) == call.in->buffer_type)
    return fail(errc::type_mismatch, "expected a cdata, not ", Py_TYPE(call.given[0])->tp_name);
  return release_cdata(as_cdata(call[0])), share(Py_None);
}

// Returns errno and Windows' last error, and then sets errno if there is an argument.
outcome error_numbers(const invocation& call) {
  MORTISE_TRY_LET(number, value::of(call.has(0) ? cpython::inspect(call.in, call[0]) : datum::of(saved_errno())).as<int>());
  return checked(call.in, Py_BuildValue("iI", basic_ffi<cpython>::exchange_errno(number), saved_last_error()));
}

outcome error_message(const invocation& call) {
  MORTISE_TRY_LET(code, call.count(0));
  return cpython::make(call.in, value{last_error_message(static_cast<std::uint32_t>(code))}.inspect());
}

constexpr method own_methods[] = {
    {"release", "x", &release},
    {"_callback", "type function error leaves_c", &make_callback},
    {"_declare", "text pack overrides", &declare},
    {"_declared_names", "", &declared_names},
    {"_describe_type", "type", &describe_type},
    {"_error_message", "code", &error_message},
    {"_error_numbers", "errno?", &error_numbers},
    {"_import_headers", "names folders definitions", &import_headers},
    {"_is_same_type", "first second", &is_same_type},
    {"_open_library", "name flags", &open_library},
    {"_type_identity", "type", &type_identity},
    {"_use_symbol", "library name item?", &use_symbol},
    {"_wrap", "function names rules check keeps_gil", &wrap_function}};
constexpr auto& cffi_methods = cffi_functions<cffi_adapter>::all<method>;
constexpr std::size_t method_count = std::size(own_methods) + std::size(cffi_methods);
constexpr const method& method_at(std::size_t index) {
  return index < std::size(own_methods) ? own_methods[index] : cffi_methods[index - std::size(own_methods)];
}

[[gnu::noinline]] result<void> bind_keywords(invocation& call, const method& called, PyObject* const* values, PyObject* names) {
  const parameter_list& wanted = called.parameters;
  for (Py_ssize_t index = 0; names != nullptr && index < PyTuple_GET_SIZE(names); ++index) {
    MORTISE_TRY_LET(name, cpython::text_in(call.in, PyTuple_GET_ITEM(names, index)));
    const auto place = std::find(wanted.names + wanted.nameless, wanted.names + wanted.count, name) - wanted.names;
    if (place == wanted.count || call.has(place))
      return fail(errc::argument_count, called.name, "() got an unexpected or repeated argument '", name, '\'');
    call.given[place] = values[index];
  }
  for (std::size_t index = 0; index < wanted.required; ++index) {
    if (!call.has(index)) return fail(errc::argument_count, called.name, "() needs the argument '", wanted.names[index], '\'');
  }
  return {};
}

template <std::size_t Index>
PyObject* call_method(invocation&& call, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
  static constexpr const method& called = method_at(Index);
  return answer(call.in, [&]() -> outcome {
    const Py_ssize_t listed = std::min<Py_ssize_t>(count, called.parameters.positional);
    if (count != listed && !called.parameters.takes_rest)
      return fail(errc::argument_count, called.name, "() takes at most ", counted(listed, "argument"));
    for (Py_ssize_t index = 0; index < called.parameters.positional; ++index)
      call.given[index] = index < count ? arguments[index] : nullptr;
    call.rest = {reinterpret_cast<const reference*>(arguments) + listed, static_cast<std::size_t>(count - listed)};
    if (names != nullptr || count < called.parameters.required) MORTISE_TRY(bind_keywords(call, called, arguments + count, names));
    return called.run(call);
  });
}

template <std::size_t Index>
PyObject* call_on_ffi(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* names) {
  const ffi_object& ffi = *reinterpret_cast<ffi_object*>(self);
  return call_method<Index>({ffi.in, ffi.declared}, arguments, count, names);
}

context& link_in(void* state) { return *static_cast<context*>(state); }

// As in cffi, ffi.buffer is the type of buffers.
PyObject* new_buffer(PyObject* type, PyObject* const* arguments, std::size_t count, PyObject* names) {
  constexpr auto index = std::ranges::find(cffi_methods, std::string_view{"buffer"}, &method::name) - cffi_methods;
  return call_method<std::size(own_methods) + index>({link_in(PyType_GetModuleState(reinterpret_cast<PyTypeObject*>(type))), nullptr},
                                                     arguments, PyVectorcall_NARGS(count), names);
}

// install(FFI, documentation, CheckError, plainer_value, store_bytes) gives the
// package's own class the methods, since CPython calls a method fastest on the type that defines it.
PyObject* install(PyObject* module, PyObject* arguments) {
  interpreter_link* const in = link_in(PyModule_GetState(module));
  PyObject *type{}, *documentation{};
  if (PyArg_ParseTuple(arguments, "O!O!OOO", &PyType_Type, &type, &PyDict_Type, &documentation,
                       &in->check_error, &in->plainer_value, &in->store_bytes) == 0 || PyModule_AddObjectRef(module, "_installed", arguments) != 0)
    return nullptr;
  const auto entries = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{reinterpret_cast<void (*)()>(&call_on_ffi<Index>)...};
  }(std::make_index_sequence<method_count>{});
  for (std::size_t index = 0; index < method_count; ++index) {
    const char* const name = method_at(index).name;
    PyObject* const text = PyDict_GetItemString(documentation, name);
    in->methods.push_back({name, reinterpret_cast<PyCFunction>(entries[index]), METH_FASTCALL | METH_KEYWORDS,
                           text != nullptr ? PyUnicode_AsUTF8(text) : nullptr});
    const reference made{PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type), &in->methods.back())};
    if (made == nullptr || PyObject_SetAttrString(type, name, made) != 0) return nullptr;
  }
  Py_RETURN_NONE;
}

// For gc.callbacks.
PyObject* on_collection(PyObject* module, PyObject* arguments) {
  const char* phase = nullptr;
  PyObject* facts = nullptr;
  if (PyArg_ParseTuple(arguments, "sO!", &phase, &PyDict_Type, &facts) == 0) return nullptr;
  const bool is_full = PyLong_AsLong(PyDict_GetItemString(facts, "generation")) == 2;
  interpreter_link* const in = link_in(PyModule_GetState(module));
  return answer(in, [&] { return (phase == std::string_view{"start"} ? before_collection : after_collection)(in, is_full), none_after({}); });
}

// For atexit.
PyObject* close(PyObject* module, PyObject* /*none*/) {
  interpreter_link* const in = link_in(PyModule_GetState(module));
  in->close();
  for (std::vector<PyObject*>& spares : in->spare_objects) {
    for (PyObject* const each : std::exchange(spares, {})) Py_TYPE(each)->tp_free(each);
  }
  Py_RETURN_NONE;
}

extern PyModuleDef definition;

PyObject* new_ffi(PyTypeObject* type, PyObject* /*arguments*/, PyObject* /*keywords*/) {
  interpreter_link* const in = link_in(PyModule_GetState(PyType_GetModuleByDef(type, &definition)));
  return answer(in, [&]() -> outcome {
    MORTISE_TRY_LET(made, checked(in, type->tp_alloc(type, 0)));
    ffi_object& ffi = *reinterpret_cast<ffi_object*>(made.operator PyObject*());
    std::tie(ffi.in, ffi.declared) = std::pair{in, new basic_ffi<cpython>};
    return made;
  });
}

void free_ffi(PyObject* self) {
  const reference type{reinterpret_cast<PyObject*>(Py_TYPE(self))};
  delete reinterpret_cast<ffi_object*>(self)->declared;
  Py_TYPE(self)->tp_free(self);
}

int start_module(PyObject* module) {
#ifdef Py_GIL_DISABLED
  return PyErr_SetString(PyExc_ImportError, "mortise does not support free-threaded builds of CPython"), -1;
#endif
  interpreter_link* const in = link_in(PyModule_GetState(module)) = new interpreter_link;
  in->values = new shared_ffi;
  for (std::vector<PyObject*>& spares : in->spare_objects) spares.reserve(16);
  in->values->set_attachment(*in, in);
  PyType_Slot ffi_slots[] = {slot(Py_tp_new, &new_ffi), slot(Py_tp_dealloc, &free_ffi), {}};
  PyType_Spec ffi_spec{"mortise._core.FFIBase", sizeof(ffi_object), 0, Py_TPFLAGS_BASETYPE, ffi_slots};
  // The module's dict owns the types, and each cdata keeps its own type alive.
  const auto add_type = [module](PyType_Spec& spec, PyTypeObject* base = nullptr) {
    const reference made{PyErr_Occurred() == nullptr ? PyType_FromModuleAndSpec(module, &spec, reinterpret_cast<PyObject*>(base)) : nullptr};
    auto* const type = reinterpret_cast<PyTypeObject*>(made.operator PyObject*());
    return type != nullptr && PyModule_AddType(module, type) == 0 ? type : nullptr;
  };
  in->cdata_type = add_type(cdata_spec);
  in->traced_type = add_type(traced_spec, in->cdata_type);
  in->buffer_type = add_type(buffer_spec);
  if (add_type(ffi_spec) == nullptr) return -1;
  in->buffer_type->tp_vectorcall = &new_buffer;
  for (const auto& [name, bits] : dlopen_flags()) PyModule_AddIntConstant(module, std::string{name}.c_str(), bits);
  return PyErr_Occurred() == nullptr ? 0 : -1;
}

PyMethodDef functions[] = {
    {"install", &install, METH_VARARGS, nullptr},
    {"on_collection", &on_collection, METH_VARARGS, nullptr},
    {"close", &close, METH_NOARGS, nullptr},
    {}};

PyModuleDef_Slot module_slots[] = {{Py_mod_exec, reinterpret_cast<void*>(&start_module)},
#ifdef Py_mod_multiple_interpreters
                                   {Py_mod_multiple_interpreters, Py_MOD_PER_INTERPRETER_GIL_SUPPORTED},
#endif
                                   {}};

PyModuleDef definition{PyModuleDef_HEAD_INIT, "mortise._core", nullptr, sizeof(context), functions, module_slots, nullptr, nullptr,
                       [](void* module) {
                         if (interpreter_link* const in = link_in(PyModule_GetState(static_cast<PyObject*>(module)))) in->is_freed = true;
                       }};

}  // namespace
}  // namespace mortise::python

PyMODINIT_FUNC PyInit__core() { return PyModuleDef_Init(&mortise::python::definition); }
