// The conversions that are not inline, and errors in both directions.
#include "src/python/host.h"

namespace mortise::python {
namespace {

datum inspect_integer(PyObject* given) {
  int overflow = 0;
  const std::int64_t small = PyLong_AsLongLongAndOverflow(given, &overflow);
  if (overflow == 0) return datum::of(small);
  // The type's own slot, since a subclass of int could run code here.
  const reference high{PyLong_Type.tp_as_number->nb_rshift(given, reference{PyLong_FromLong(64)})};
  const uint128 top = high == nullptr ? 0 : overflow > 0 ? PyLong_AsUnsignedLongLong(high) : PyLong_AsLongLong(high);
  if (PyErr_Occurred() != nullptr) return PyErr_Clear(), datum::of_other("int");
  const uint128 bits = top << 64 | PyLong_AsUnsignedLongLongMask(given);
  return overflow > 0 ? datum::of(bits) : datum::of(static_cast<int128>(bits));
}

// For an integer of more than 128 bits, which only a real can hold.
result<datum> convert_huge(PyObject* given, const ctype& wanted) {
  const reference real{wanted.kind() == type_kind::real ? PyNumber_Float(given) : nullptr};
  if (real != nullptr && PyObject_RichCompareBool(real, given, Py_EQ) == 1) return datum::of(PyFloat_AsDouble(real));
  PyErr_Clear();
  return fail(errc::out_of_range, "this integer does not fit in ", wanted.name());
}

// The view is private, so nothing can end its export: a bytearray cannot move while C uses it.
result<value> convert_buffer(context in, const reference& view, const ctype& wanted) {
  const Py_buffer& exported = *PyMemoryView_GET_BUFFER(view.operator PyObject*());
  if (PyBuffer_IsContiguous(&exported, 'C') == 0)
    return error{errc::invalid_argument, "this buffer is not contiguous in C's order; pass a copy that is"};
  MORTISE_TRY_LET(keeper, c_operations::pin(view, in));
  return view_for(wanted, {{static_cast<std::byte*>(exported.buf), static_cast<std::size_t>(exported.len)},
       exported.format, static_cast<std::size_t>(exported.itemsize), exported.readonly != 0}, std::move(keeper));
}

PyObject* class_for(errc code) {
  using enum errc;
  switch (code) {
    case type_mismatch: case argument_count: case incomplete_type: case invalid_type:
    case read_only: return PyExc_TypeError;
    case out_of_range: return PyExc_OverflowError;
    case invalid_argument: case no_owner: return PyExc_ValueError;
    case not_found: return PyExc_LookupError;
    case syntax_error: return PyExc_SyntaxError;
    case load_failed: return PyExc_OSError;
    case unsupported: return PyExc_NotImplementedError;
    case out_of_memory: return PyExc_MemoryError;
    case recursion: return PyExc_RecursionError;
    case invalid_text: return PyExc_UnicodeError;
    default: return PyExc_RuntimeError;
  }
}

PyObject* decoded(std::string_view text, const char* errors) {
  return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), errors);
}

}  // namespace

cpython::pin::~pin() {
  if (held != nullptr) in->dispose([](void* owned) noexcept { reference{static_cast<PyObject*>(owned)}; }, held);
}

[[gnu::noinline]] datum cpython::inspect_other(PyObject* given) {
  if (given == Py_None) return {};
  if (PyBool_Check(given)) return datum::of(given == Py_True);
  if (PyLong_Check(given)) return inspect_integer(given);
  if (PyUnicode_Check(given)) {
    Py_ssize_t size = 0;
    if (const char* const letters = PyUnicode_AsUTF8AndSize(given, &size))
      return datum::of_string(value_kind::text, {letters, static_cast<std::size_t>(size), nullptr, false});
    PyErr_Clear();
  }
  if (PyList_Check(given) || PyTuple_Check(given) || PyDict_Check(given)) return datum::of_items(PyDict_Check(given));
  if (const mortise::value* const pointer = pointer_to_function(given)) return pointer->inspect();
  if (PyFloat_Check(given)) return datum::of(PyFloat_AS_DOUBLE(given));
  if (PyComplex_Check(given)) return datum::of_complex(PyComplex_RealAsDouble(given), PyComplex_ImagAsDouble(given));
  return datum::of_other(Py_TYPE(given)->tp_name);
}

result<datum> cpython::convert(context in, const reference& held, conversion_request& request) {
  PyObject* const given = held;
  const ctype& wanted = request.wanted();
  datum plain = ignoring_inner_const(inspect(in, held), wanted);
  if (plain.kind != value_kind::other || is_cdata(given)) return plain;
  if (PyLong_Check(given)) return convert_huge(given, wanted);
  const keeping_gil scope;
  if (!wanted.is_arithmetic() && PyObject_CheckBuffer(given) != 0) {
    MORTISE_TRY_LET(view, checked(in, PyMemoryView_FromObject(given)));
    // numpy's numbers are buffers too.
    if (PyMemoryView_GET_BUFFER(view.operator PyObject*())->ndim != 0 || wanted.kind() != type_kind::void_type) {
      MORTISE_TRY_LET(data, convert_buffer(in, view, wanted));
      return request.hold(std::move(data));
    }
  }
  MORTISE_TRY_LET(plainer, checked(in, PyIndex_Check(given) != 0 && wanted.is_integral() ? PyNumber_Index(given)
          : PyObject_CallFunction(in->plainer_value, "Os", given, (wanted.kind() == type_kind::pointer ? wanted.element().canonical() : wanted).name().c_str())));
  if (plainer == Py_NotImplemented && is_function_pointer(wanted) && PyCallable_Check(given) != 0)
    return error{errc::type_mismatch, "C cannot call a Python function; pass an ffi.callback() of it"};
  if (plainer == Py_NotImplemented) return plain;
  plain = inspect(in, plainer);
  return plain.kind == value_kind::other ? convert_huge(plainer, wanted) : request.hold(mortise::value::of(plain));
}

outcome cpython::make_other(context in, const datum& given) {
  const auto is_double = [](long double part) { return part != part || part == static_cast<double>(part); };
  switch (given.kind) {
    case value_kind::boolean: return share(given.integer != 0 ? Py_True : Py_False);
    case value_kind::bytes: return checked(in, PyBytes_FromStringAndSize(given.string.data, std::ssize(given.string.view())));
    case value_kind::text: return checked(in, decoded(given.string.view(), "surrogatepass"));
    case value_kind::integer:
      if (given.wide_integer.fits(64, false))
        return checked(in, PyLong_FromUnsignedLongLong(static_cast<std::uint64_t>(given.wide_integer.bits)));
      return checked(in, PyLong_FromString(mortise::value::of(given).to_string().c_str(), nullptr, 10));
    case value_kind::complex:
      if (is_double(given.complex.real) && is_double(given.complex.imaginary))
        return checked(in, PyComplex_FromDoubles(static_cast<double>(given.complex.real), static_cast<double>(given.complex.imaginary)));
      [[fallthrough]];
    default: return adopt(in, mortise::value::of(given));
  }
}

error cpython::about_part(context in, error failure) {
  switch (failure.code()) {
    case errc::out_of_range: return fail_as(in, PyExc_IndexError, failure.message());
    case errc::not_found: return fail_as(in, PyExc_AttributeError, failure.message());
    case errc::invalid_argument: return fail_as(in, PyExc_RuntimeError, failure.message());  // null, as in cffi
    default: return failure;
  }
}

void cpython::finaliser_failed(context in, const error& failure) {
  if (failure.code() == errc::closed || failure.message().empty()) return;
  raise(in, failure);
  sleeping_if_ended([] { PyErr_WriteUnraisable(nullptr); });
}

[[gnu::noinline]] error caught(context in) {
  PyObject *type{}, *raised{}, *traceback{};
  PyErr_Fetch(&type, &raised, &traceback);
  PyErr_NormalizeException(&type, &raised, &traceback);
  const reference owned[] = {reference{raised}, reference{type}, reference{traceback}};
  if (traceback != nullptr) PyException_SetTraceback(raised, traceback);
  return basic_ffi<cpython>::with_exception({errc::raised, Py_TYPE(raised)->tp_name}, owned[0], in);
}

error fail_as(context in, PyObject* type, const std::string& message) {
  if (const reference text{decoded(message, "replace")}; text != nullptr) PyErr_SetObject(type, text);
  return caught(in);
}

[[gnu::noinline]] void raise(context in, const error& failure) {
  if (const outcome own = basic_ffi<cpython>::exception_in(failure, in)) {
    PyErr_Restore(PyObject_Type(*own), Py_NewRef(own->operator PyObject*()), PyException_GetTraceback(*own));
  } else if (failure.code() == errc::call_failed) {
    PyErr_SetObject(in->check_error, reference{Py_BuildValue("Ls", static_cast<long long>(failure.number()), failure.message().c_str())});
  } else {
    raise(in, fail_as(in, class_for(failure.code()), failure.message()));
  }
}

}  // namespace mortise::python
