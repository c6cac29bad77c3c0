// The conversions that are not inline, and errors in both directions.
#include "src/python/host.h"

namespace mortise::python {
namespace {

// An integer of more than 128 bits is left to convert().
datum inspect_integer(PyObject* given) {
  int overflow = 0;
  const std::int64_t small = PyLong_AsLongLongAndOverflow(given, &overflow);
  if (overflow == 0) return datum::of(small);
  // The type's own slot, since a subclass of int could run code here.
  const reference high{PyLong_Type.tp_as_number->nb_rshift(given, reference{PyLong_FromLong(64)})};
  const uint128 top = overflow > 0 ? PyLong_AsUnsignedLongLong(high) : PyLong_AsLongLong(high);
  if (PyErr_Occurred() != nullptr) return PyErr_Clear(), datum::of_other("int");
  const uint128 bits = top << 64 | PyLong_AsUnsignedLongLongMask(given);
  return overflow > 0 ? datum::of(bits) : datum::of(static_cast<int128>(bits));
}

// The view is private, so nothing can end its export: a bytearray cannot move while C uses it.
result<value> convert_buffer(context in, const reference& view, const ctype& wanted) {
  const Py_buffer& own = *PyMemoryView_GET_BUFFER(view.held);
  if (PyBuffer_IsContiguous(&own, 'C') == 0)
    return error{errc::invalid_argument, "this buffer is not contiguous in C's order; pass a copy"};
  MORTISE_TRY_LET(keeper, c_operations::pin(view, in));
  const std::span memory(static_cast<std::byte*>(own.buf), own.len);
  return view_for(wanted, {memory, own.format, std::size_t(own.itemsize), own.readonly != 0},
                  keeper);
}

}  // namespace

cpython::pin::~pin() {
  const auto release = [](void* own) noexcept { reference{static_cast<PyObject*>(own)}; };
  if (held != nullptr) in->dispose(release, held);
}

[[gnu::noinline]] datum cpython::inspect_other(PyObject* given) {
  if (given == Py_None) return {};
  if (PyBool_Check(given)) return datum::of(given == Py_True);
  if (PyLong_Check(given)) return inspect_integer(given);
  if (Py_ssize_t size = 0; PyUnicode_Check(given)) {
    if (const char* const letters = PyUnicode_AsUTF8AndSize(given, &size))
      return datum::of_string(value_kind::text, {letters, std::size_t(size), nullptr, false});
    PyErr_Clear();
  }
  if (PyList_Check(given) || PyTuple_Check(given)) return datum::of_items(false);
  if (PyDict_Check(given)) return datum::of_items(true);
  if (const mortise::value* const pointer = pointer_to_function(given)) return pointer->inspect();
  if (PyFloat_Check(given)) return datum::of(PyFloat_AS_DOUBLE(given));
  if (!PyComplex_Check(given)) return datum::of_other(Py_TYPE(given)->tp_name);
  return datum::of_complex(PyComplex_RealAsDouble(given), PyComplex_ImagAsDouble(given));
}

result<datum> cpython::convert(context in, const reference& held, conversion_request& request) {
  const ctype& wanted = request.wanted();
  const datum plain = as_cffi_allows(inspect(in, held), wanted);
  if (plain.kind != value_kind::other || is_cdata(held)) return plain;
  const keeping_gil scope;
  if (!wanted.is_arithmetic() && PyObject_CheckBuffer(held) != 0) {
    MORTISE_TRY_LET(view, checked(in, PyMemoryView_FromObject(held)));
    const Py_buffer& own = *PyMemoryView_GET_BUFFER(view.held);  // numpy's numbers have one too.
    if (own.ndim != 0 || !own.readonly || wanted.kind() == type_kind::pointer ||
        wanted.is_record()) {
      MORTISE_TRY_LET(data, convert_buffer(in, view, wanted));
      return request.hold(std::move(data));
    }
  }
  if (is_function_pointer(wanted) && is_callable(in, held))
    return error{errc::type_mismatch, "C cannot call Python; pass an ffi.callback() of this"};
  const bool is_index = wanted.is_integral() && !PyLong_Check(held.held) && PyIndex_Check(held);
  const ctype& unit = (wanted.is_arithmetic() ? wanted : wanted.element()).canonical();
  MORTISE_TRY_LET(plainer, is_index ? checked(in, PyNumber_Index(held))
                                    : call_helper(in, "plainer_value", "Osi", held.held,
                                                  unit.name().c_str(), wanted.is_arithmetic()));
  const datum found = inspect(in, plainer);
  if (found.kind != value_kind::other) return request.hold(mortise::value::of(found));
  if (!PyLong_Check(plainer.held)) return plain;
  return fail(errc::out_of_range, "this integer does not fit in ", wanted.name());
}

outcome cpython::make_other(context in, const datum& given) {
  const Py_ssize_t size = given.is_string() ? Py_ssize_t(given.string.size) : 0;
  if (given.kind == value_kind::bytes)
    return checked(in, PyBytes_FromStringAndSize(given.string.data, size));
  if (given.kind == value_kind::text)
    return checked(in, PyUnicode_DecodeUTF8(given.string.data, size, "surrogatepass"));
  if (given.kind == value_kind::boolean) return share(given.integer != 0 ? Py_True : Py_False);
  if (given.kind == value_kind::integer && given.wide_integer.fits(64, false))
    return checked(in, PyLong_FromUnsignedLongLong(std::uint64_t(given.wide_integer.bits)));
  mortise::value held = mortise::value::of(given);
  if (given.kind == value_kind::integer)
    return checked(in, PyLong_FromString(held.to_string().c_str(), nullptr, 10));
  if (given.kind != value_kind::complex) return adopt(in, std::move(held));
  const auto [real, imaginary] = given.complex;  // It stays a cdata if it would lose bits.
  if (std::islessgreater(real, double(real)) || std::islessgreater(imaginary, double(imaginary)))
    return adopt(in, std::move(held));
  return checked(in, PyComplex_FromDoubles(double(real), double(imaginary)));
}

void cpython::finaliser_failed(context in, const error& failure) {
  if (failure.code() == errc::closed || failure.message().empty()) return;
  raise(in, failure);
  sleeping_if_ended([] { PyErr_WriteUnraisable(nullptr); });
}

[[gnu::noinline]] error caught(context in) {
  reference type, raised, traceback;
  PyErr_Fetch(&type.held, &raised.held, &traceback.held);
  PyErr_NormalizeException(&type.held, &raised.held, &traceback.held);
  if (traceback != nullptr) PyException_SetTraceback(raised, traceback);
  return shared_ffi::with_exception({errc::raised, Py_TYPE(raised.held)->tp_name}, raised, in);
}

[[gnu::noinline]] error fail_as(context in, const char* class_name, const error& failure) {
  if (shared_ffi::exception_in(failure, in)) return failure;
  PyObject* const type = PyDict_GetItemString(PyEval_GetBuiltins(), class_name);
  PyErr_Format(type != nullptr ? type : PyExc_RuntimeError, "%s", failure.message().c_str());
  return caught(in);
}

[[gnu::noinline]] void raise(context in, const error& failure) {
  reference own =
      *shared_ffi::exception_in(fail_as(in, python_class_for(failure.code()), failure), in);
  PyErr_Restore(PyObject_Type(own), Py_NewRef(own.held), PyException_GetTraceback(own));
}

}  // namespace mortise::python
