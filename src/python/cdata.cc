// What Python's operators do to C's values, and the buffers over them.
#include "src/python/host.h"

// This needs Python.h first.
#include <structmember.h>

namespace mortise::python {
namespace {

[[gnu::always_inline]] inline datum inspect(PyObject* any) { return cpython::inspect(nullptr, borrow(any)); }

// Makes a slot from a function that takes the context and the object, and returns a result.
template <auto Function, class... More>
[[gnu::flatten]] auto on(PyObject* self, More... more) {
  return answer(as_cdata(self).in, [&]() __attribute__((always_inline)) { return Function(as_cdata(self).in, borrow(self), more...); });
}

[[gnu::always_inline]] inline result<std::int64_t> index_in(context in, PyObject* key) {
  if (std::int64_t small = 0; is_small_integer(key, small)) [[likely]] return small;
  const Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
  return index != -1 || PyErr_Occurred() == nullptr ? result<std::int64_t>{index} : caught(in);
}

[[gnu::noinline]] outcome missing_field(context in, const reference& self, PyObject* name, std::string_view text) {
  const value part = complex_part(inspect(self), text == "real" ? "re" : text == "imag" ? "im" : "");
  if (!part.is_null()) return cpython::make(in, part.inspect());
  if (text.starts_with("__")) return checked(in, PyObject_GenericGetAttr(self, name));
  outcome found = c_operations::get(self, text, in);
  return found || found.error().code() == errc::raised ? found : fail_as(in, PyExc_AttributeError, found.error().message());
}

[[gnu::always_inline]] inline outcome get_field(context in, const reference& self, PyObject* name) {
  MORTISE_TRY_LET(text, cpython::text_in(in, name));
  return c_operations::get_or(self, text, [&] { return missing_field(in, self, name, text); }, in);
}

[[gnu::always_inline]] inline result<void> set_field(context in, const reference& self, PyObject* name, PyObject* item) {
  if (item == nullptr) return fail_as(in, PyExc_AttributeError, "a field cannot be deleted");
  MORTISE_TRY_LET(text, cpython::text_in(in, name));
  return c_operations::set(self, text, borrow(item), in);
}

[[gnu::noinline]] outcome slice_of(context in, const reference& self, PyObject* key) {
  const auto& parts = *reinterpret_cast<PySliceObject*>(key);
  if (parts.step != Py_None) return fail_as(in, PyExc_IndexError, "a slice of C data has no step");
  MORTISE_TRY_LET(first, parts.start != Py_None ? index_in(in, parts.start) : 0);
  MORTISE_TRY_LET(last, parts.stop != Py_None ? index_in(in, parts.stop) : 0);
  return c_operations::slice(self, first, parts.stop != Py_None ? std::optional<int128>{last} : std::nullopt, in);
}

[[gnu::always_inline]] inline outcome get_element(context in, const reference& self, PyObject* key) {
  if (PySlice_Check(key)) return slice_of(in, self, key);
  MORTISE_TRY_LET(index, index_in(in, key));
  return c_operations::get(self, index, in);
}

[[gnu::noinline]] result<void> set_slice(context in, const reference& self, PyObject* key, PyObject* given) {
  MORTISE_TRY_LET(view, slice_of(in, self, key));
  const bool is_whole = PyUnicode_Check(given) == 0 && PyObject_CheckBuffer(given) != 0;
  MORTISE_TRY_LET(items, checked(in, is_whole ? Py_NewRef(given) : PySequence_List(given)));
  const Py_ssize_t count = PyObject_Length(items);
  if (count < 0) return caught(in);
  if (count != PyObject_Length(view)) return fail(errc::invalid_argument, "the slice needs ", counted(PyObject_Length(view), "value"));
  return c_operations::assign(view, items, in);
}

[[gnu::always_inline]] inline result<void> set_element(context in, const reference& self, PyObject* key, PyObject* item) {
  if (item == nullptr) return error{errc::type_mismatch, "an element cannot be deleted"};
  if (PySlice_Check(key)) return set_slice(in, self, key, item);
  MORTISE_TRY_LET(index, index_in(in, key));
  return c_operations::set(self, index, borrow(item), in);
}

Py_ssize_t length_of(PyObject* self) {
  if (const auto count = array_length(inspect(self))) return static_cast<Py_ssize_t>(*count);
  return PyErr_Format(PyExc_TypeError, "%R is not an array, so it has no len()", self), -1;
}

// For iteration, which must stop at an array's declared end.
PyObject* item_of(PyObject* self, Py_ssize_t index) {
  const Py_ssize_t count = length_of(self);
  if (count >= 0 && index >= count) PyErr_SetString(PyExc_IndexError, "index out of range");
  return index < count ? PyObject_GetItem(self, reference{PyLong_FromSsize_t(index)}) : nullptr;
}
PyObject* iterate(PyObject* self) { return length_of(self) >= 0 ? PySeqIter_New(self) : nullptr; }

template <int Sign>
outcome moved(context in, const reference& pointer, PyObject* by) {
  const bool is_pointer = is_pointer_or_array(inspect(pointer));
  if (is_pointer && Sign < 0 && is_pointer_or_array(inspect(by))) {
    MORTISE_TRY_LET(count, c_operations::distance(pointer, borrow(by), in));
    return cpython::make(in, datum::of(count));
  }
  if (!is_pointer || PyIndex_Check(by) == 0) return share(Py_NotImplemented);
  MORTISE_TRY_LET(count, index_in(in, by));
  return c_operations::add(pointer, int128{Sign} * count, in);
}
PyObject* add(PyObject* a, PyObject* b) { return is_cdata(a) ? on<moved<1>>(a, b) : on<moved<1>>(b, a); }
PyObject* subtract(PyObject* a, PyObject* b) { return is_cdata(a) ? on<moved<-1>>(a, b) : Py_NewRef(Py_NotImplemented); }

template <bool AsInteger>
outcome number_of(context in, const reference& self) {
  const std::optional<exact_number> number = number_in(inspect(self));
  if (!number) return fail(errc::type_mismatch, cdata_repr(as_cdata(self).held), " is not a number");
  if (AsInteger && std::fabs(number->rounded) < 0x1p127L)
    return cpython::make(in, datum::of(static_cast<int128>(number->rounded) + number->rest));
  if (AsInteger && number->rounded > 0 && number->rounded < 0x1p128L)
    return cpython::make(in, datum::of(static_cast<uint128>(number->rounded) + number->rest));
  return checked(in, (AsInteger ? PyLong_FromDouble : PyFloat_FromDouble)(static_cast<double>(number->rounded)));
}

int is_true(PyObject* self) {
  const std::optional<exact_number> number = number_in(inspect(self));
  return static_cast<int>(number ? number->rounded != 0 : address_in(inspect(self)).value_or(0) != 0);
}

Py_hash_t hash_of(PyObject* self) {
  const std::optional<exact_number> number = number_in(inspect(self));
  if (!number) return static_cast<Py_hash_t>(address_in(inspect(self)).value_or(0) >> 3);
  const bool is_whole = std::isfinite(number->rounded) && number->rounded == std::trunc(number->rounded);
  const reference plain{is_whole ? PyNumber_Long(self) : PyNumber_Float(self)};
  return plain != nullptr ? PyObject_Hash(plain) : -1;
}

PyObject* compare(PyObject* self, PyObject* other, int relation) {
  const std::partial_ordering order = order_of(inspect(self), inspect(other));
  if (order == std::partial_ordering::unordered) Py_RETURN_NOTIMPLEMENTED;
  Py_RETURN_RICHCOMPARE(order, 0, relation);
}

PyObject* repr_of(PyObject* self) {
  const std::string text = inspect(self).kind == value_kind::other ? "<cdata, released>" : cdata_repr(as_cdata(self).held);
  return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
}

outcome field_names(context in, const reference& self, PyObject* /*none*/) {
  const ctype* const type = c_type_of(inspect(self));
  std::string all;
  for (const field_info& field : (type == nullptr ? type_of<void>() : type->kind() == type_kind::pointer ? type->element() : *type).fields())
    all.append(field.name).append(" ");
  MORTISE_TRY_LET(text, checked(in, PyUnicode_FromString(all.c_str())));
  return checked(in, PyUnicode_Split(text, nullptr, -1));
}

// The export has its own reference, so release() cannot free the memory under it.
struct export_record {
  cdata data;
  buffer_description parts = data.buffer();
};

result<void> export_buffer(context in, const reference& self, Py_buffer* view, int flags) {
  const datum held = inspect(self);
  if (held.kind != value_kind::data || !held.data->has_address)
    return fail_as(in, PyExc_BufferError, "only an array or a struct is a buffer; for a pointer, take p[0] or p[0:n]");
  auto kept = std::make_unique<export_record>(export_record{*cdata::from(held)});
  buffer_description& parts = kept->parts;
  if (PyBuffer_FillInfo(view, self, parts.address, std::ssize(kept->data.bytes()), static_cast<int>(parts.is_read_only), flags) != 0)
    return caught(in);
  if (Py_TYPE(self.operator PyObject*()) != in->buffer_type && (flags & PyBUF_ND) != 0 && (flags & PyBUF_FORMAT) != 0) {
    // memoryview reads only native formats.
    view->format = parts.format.data() + (parts.format.size() == 2 && parts.format[0] == '<' ? 1 : 0);
    view->itemsize = static_cast<Py_ssize_t>(parts.item_size);
    view->ndim = static_cast<int>(parts.shape.size());
    view->shape = reinterpret_cast<Py_ssize_t*>(parts.shape.data());
    view->strides = reinterpret_cast<Py_ssize_t*>(parts.strides.data());
  }
  view->internal = kept.release();
  return {};
}
void end_export(PyObject* /*self*/, Py_buffer* view) { delete static_cast<export_record*>(view->internal); }

// ffi.buffer() is indexed as a memoryview is, but gives bytes.
outcome get_bytes(context in, const reference& self, PyObject* key) {
  const cdata all = *cdata::from(inspect(self));
  Py_ssize_t first = 0, last = 0, step = 0;
  if (PySlice_Check(key) && PySlice_Unpack(key, &first, &last, &step) == 0 && step == 1) {
    const Py_ssize_t count = PySlice_AdjustIndices(std::ssize(all.bytes()), &first, &last, 1);
    return checked(in, PyBytes_FromStringAndSize(static_cast<char*>(all.address()) + first, count));
  }
  if (PyErr_Occurred() != nullptr) return caught(in);
  MORTISE_TRY_LET(view, checked(in, PyMemoryView_FromObject(self)));
  MORTISE_TRY_LET(letters, checked(in, PyObject_CallMethod(view, "cast", "s", "c")));
  MORTISE_TRY_LET(part, checked(in, PyObject_GetItem(letters, key)));
  return checked(in, PyObject_Bytes(part));
}

int set_bytes(PyObject* self, PyObject* key, PyObject* item) {
  const reference done{PyObject_CallFunctionObjArgs(as_cdata(self).in->store_bytes, self, key, item, nullptr)};
  return done != nullptr ? 0 : -1;
}

PyObject* compare_bytes(PyObject* self, PyObject* other, int relation) {
  if (PyObject_CheckBuffer(other) == 0) Py_RETURN_NOTIMPLEMENTED;
  const reference first{PyBytes_FromObject(self)};
  const reference second{first != nullptr ? PyBytes_FromObject(other) : nullptr};
  return second != nullptr ? PyObject_RichCompare(first, second, relation) : nullptr;
}

PyMemberDef members[] = {{"__weaklistoffset__", T_PYSSIZET, offsetof(cdata_object, weak_references), READONLY, nullptr}, {}};

PyMethodDef cdata_methods[] = {
    {"__dir__", &on<field_names, PyObject*>, METH_NOARGS, nullptr},
    {"__enter__", [](PyObject* self, PyObject* /*none*/) { return Py_NewRef(self); }, METH_NOARGS, nullptr},
    {"__exit__", [](PyObject* self, PyObject* /*raised*/) { return release_cdata(as_cdata(self)), Py_NewRef(Py_None); },
     METH_VARARGS, "Releases what this cdata owns, as ffi.release() does."},
    {}};

PyType_Slot cdata_slots[] = {
    {Py_tp_doc, const_cast<char*>("A C pointer, array, struct, union or number. Its fields are its attributes.")},
    {Py_tp_members, members}, {Py_tp_methods, cdata_methods},
    slot(Py_tp_dealloc, &free_cdata), slot(Py_tp_call, &call_pointer),
    slot(Py_tp_getattro, &on<get_field, PyObject*>), slot(Py_tp_setattro, &on<set_field, PyObject*, PyObject*>),
    slot(Py_mp_subscript, &on<get_element, PyObject*>), slot(Py_mp_ass_subscript, &on<set_element, PyObject*, PyObject*>),
    slot(Py_sq_length, &length_of), slot(Py_sq_item, &item_of), slot(Py_tp_iter, &iterate),
    slot(Py_nb_add, &add), slot(Py_nb_subtract, &subtract), slot(Py_nb_bool, &is_true),
    slot(Py_nb_int, &on<number_of<true>>), slot(Py_nb_float, &on<number_of<false>>),
    slot(Py_tp_hash, &hash_of), slot(Py_tp_richcompare, &compare), slot(Py_tp_repr, &repr_of),
    slot(Py_bf_getbuffer, &on<export_buffer, Py_buffer*, int>), slot(Py_bf_releasebuffer, &end_export), {}};

PyType_Slot buffer_slots[] = {
    {Py_tp_doc, const_cast<char*>("buffer(cdata, size=-1)\n--\n\nC's memory as bytes, to index, slice, compare and assign.")},
    {Py_tp_members, members}, slot(Py_tp_dealloc, &free_cdata),
    slot(Py_tp_traverse, &traverse_cdata), slot(Py_tp_clear, &clear_cdata), slot(Py_tp_finalize, &finalise_cdata),
    slot(Py_mp_subscript, &on<get_bytes, PyObject*>), slot(Py_mp_ass_subscript, &set_bytes),
    slot(Py_sq_length, &length_of), slot(Py_sq_item, &item_of), slot(Py_tp_richcompare, &compare_bytes),
    slot(Py_bf_getbuffer, &on<export_buffer, Py_buffer*, int>), slot(Py_bf_releasebuffer, &end_export), {}};

}  // namespace

PyType_Spec cdata_spec{"mortise.CData", sizeof(cdata_object), 0, sealed | Py_TPFLAGS_BASETYPE, cdata_slots};
PyType_Spec buffer_spec{"mortise.Buffer", sizeof(traced_object), 0, sealed | Py_TPFLAGS_HAVE_GC, buffer_slots};

// Any later use is an error, where cffi would use freed memory.
void release_cdata(cdata_object& self) {
  static constexpr object_operations table{"released cdata", nullptr, nullptr, nullptr};
  static constinit object released{table};
  const object* const owned = self.held.heap_object();
  if (owned != nullptr && self.held.kind() != value_kind::other)
    (void)std::exchange(self.held, value{ref<object>::share(&released)});
}

}  // namespace mortise::python
