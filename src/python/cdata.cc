// What Python's operators do to C's values and buffers. mortise/_helpers.py has the rare ones.
#include "src/python/host.h"

// This needs Python.h first.
#include <structmember.h>

namespace mortise::python {
namespace {

datum inspect(PyObject* any) { return cpython::inspect(nullptr, borrow(any)); }

// Makes a slot from a function that takes the context and the object, and returns a result.
template <auto Function, class... More>
[[gnu::flatten]] auto on(PyObject* self, More... more) {
  interpreter_link* const in = as_cdata(self).in;
  return answer(in, [&] { return Function(in, borrow(self), more...); });
}

result<std::int64_t> index_in(context in, PyObject* key) {
  if (std::int64_t small = 0; is_small_integer(key, small)) [[likely]]
    return small;
  const Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
  return index != -1 || PyErr_Occurred() == nullptr ? result<std::int64_t>{index} : caught(in);
}

[[gnu::noinline]] outcome missing_field(context in, const reference& self, PyObject* key) {
  const std::string_view name = *text_in(in, key);
  const value part = complex_attribute(inspect(self), name);
  if (!part.is_null()) return cpython::make(in, part.inspect());
  if (name.starts_with("__")) return checked(in, PyObject_GenericGetAttr(self, key));
  const ctype* const type = c_type_of(inspect(self));
  return call_helper(in, "refuse_field", "OOz", self.held, key, type ? type->name().c_str() : "");
}

outcome get_field(context in, const reference& self, PyObject* key) {
  MORTISE_TRY_LET(name, text_in(in, key));
  return c_operations::get_or(self, name, [&] { return missing_field(in, self, key); }, in);
}

result<void> set_field(context in, const reference& self, PyObject* key, PyObject* item) {
  if (item == nullptr) return cpython::about_part(in, {errc::not_found, "cannot delete a field"});
  MORTISE_TRY_LET(name, text_in(in, key));
  return c_operations::set(self, name, borrow(item), in);
}

[[gnu::noinline]] outcome slice_of(context in, const reference& self, PyObject* key) {
  Py_ssize_t first = 0, last = 0, step = 0;
  if (PySlice_Unpack(key, &first, &last, &step) != 0) return caught(in);
  if (step != 1) return cpython::about_part(in, {errc::out_of_range, "a C slice takes no step"});
  return c_operations::slice(self, first,
                             last != PY_SSIZE_T_MAX ? std::optional{last} : std::nullopt, in);
}

outcome get_element(context in, const reference& self, PyObject* key) {
  if (PySlice_Check(key)) return slice_of(in, self, key);
  MORTISE_TRY_LET(index, index_in(in, key));
  return c_operations::get(self, index, in);
}

result<void> set_element(context in, const reference& self, PyObject* key, PyObject* item) {
  if (item == nullptr) return error{errc::type_mismatch, "an element cannot be deleted"};
  if (PySlice_Check(key)) [[unlikely]] {
    MORTISE_TRY_LET(view, slice_of(in, self, key));
    MORTISE_TRY_LET(items, call_helper(in, "items_for", "OO", view.held, item));
    return c_operations::assign(view, items, in);
  }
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
  constexpr auto get = [](context in, auto& of, auto at) { return c_operations::get(of, at, in); };
  return index < count ? on<get>(self, index) : nullptr;
}
PyObject* iterate(PyObject* self) { return length_of(self) >= 0 ? PySeqIter_New(self) : nullptr; }

outcome moved(context in, const reference& pointer, PyObject* by, int sign) {
  if (sign < 0 && is_pointer_or_array(inspect(by))) {
    MORTISE_TRY_LET(count, c_operations::distance(pointer, borrow(by), in));
    return cpython::make(in, datum::of(count));
  }
  if (!is_pointer_or_array(inspect(pointer)) || !PyIndex_Check(by)) return share(Py_NotImplemented);
  MORTISE_TRY_LET(count, index_in(in, by));
  return c_operations::add(pointer, int128{sign} * count, in);
}
PyObject* add(PyObject* a, PyObject* b) { return is_cdata(a) ? on<moved>(a, b, 1) : add(b, a); }
PyObject* subtract(PyObject* a, PyObject* b) {
  return is_cdata(a) ? on<moved>(a, b, -1) : Py_NewRef(Py_NotImplemented);
}

outcome to_int(context in, const reference& self) { return c_operations::number(self, true, in); }
outcome to_real(context in, const reference& self) { return c_operations::number(self, false, in); }
int is_true(PyObject* self) { return is_nonzero(inspect(self)); }

Py_hash_t hash_of(PyObject* self) {
  if (inspect(self).kind == value_kind::other) return static_cast<traced_object*>(self)->old_hash;
  if (!number_in(inspect(self))) return Py_hash_t(address_in(inspect(self)).value_or(0) >> 3);
  const reference plain{PyObject_CallMethod(as_cdata(self).in->helpers, "plain_number", "O", self)};
  return plain != nullptr ? PyObject_Hash(plain) : -1;
}

PyObject* compare(PyObject* self, PyObject* other, int relation) {
  const std::partial_ordering order = order_of(inspect(self), inspect(other));
  const auto are_numbers = [&] { return number_in(inspect(self)) && number_in(inspect(other)); };
  if (order == std::partial_ordering::unordered && !are_numbers()) Py_RETURN_NOTIMPLEMENTED;
  Py_RETURN_RICHCOMPARE(order, 0, relation);
}

PyObject* repr_of(PyObject* self) {
  return PyUnicode_FromFormat("%s", cdata_repr(as_cdata(self).held).c_str());
}

// The exporter is a private cdata, so ffi.release() cannot free the memory under the export.
result<void> export_buffer(context in, const reference& self, Py_buffer* view, int flags) {
  const result<cdata> data = cdata::from(inspect(self));
  if (!data || !data->inspect().data->has_address)
    return fail_as(in, "BufferError",
                   {errc::type_mismatch, "this is no array; take p[0] or p[0:n]"});
  MORTISE_TRY_LET(own, cpython::adopt(in, *data));
  const typed_region& all = *data->inspect().data;
  if (PyBuffer_FillInfo(view, own, all.address, Py_ssize_t(all.size), all.is_read_only, flags))
    return caught(in);
  if (Py_TYPE(self.held) == in->buffer_type || !(flags & PyBUF_ND) || !(flags & PyBUF_FORMAT))
    return {};
  auto* const kept = new buffer_description{data->buffer()};
  view->internal = kept;
  view->format = &kept->format[kept->format.size() == 2 && kept->format[0] == '<'];  // as native
  view->itemsize = Py_ssize_t(kept->item_size);
  view->ndim = int(kept->shape.size());
  view->shape = reinterpret_cast<Py_ssize_t*>(kept->shape.data());
  view->strides = reinterpret_cast<Py_ssize_t*>(kept->strides.data());
  return {};
}
void end_export(PyObject* /*self*/, Py_buffer* view) {
  delete static_cast<buffer_description*>(view->internal);
}

outcome get_bytes(context in, const reference& self, PyObject* key) {
  Py_ssize_t first = 0, last = 0, step = 0;
  if (std::int64_t index = 0; is_small_integer(key, index))
    return checked(in, PySequence_GetItem(self, index));
  if (PySlice_Check(key) && PySlice_Unpack(key, &first, &last, &step) != 0) return caught(in);
  if (step != 1) return call_helper(in, "get_bytes", "OO", self.held, key);
  const Py_ssize_t count = PySlice_AdjustIndices(length_of(self), &first, &last, 1);
  const auto* const start = reinterpret_cast<char*>(inspect(self).data->address) + first;
  return checked(in, PyBytes_FromStringAndSize(start, count));
}

// The last member; offsetof() refuses a derived struct.
constexpr Py_ssize_t weak_references_at = sizeof(cdata_object) - sizeof(PyObject*);
PyMemberDef members[] = {{"__weaklistoffset__", T_PYSSIZET, weak_references_at, READONLY, {}}, {}};

// clang-format off
PyType_Slot cdata_slots[] = {
    {Py_tp_members, members}, slot(Py_tp_dealloc, &free_cdata), slot(Py_tp_call, &call_pointer),
    slot(Py_tp_getattro, &on<get_field, PyObject*>), slot(Py_tp_repr, &repr_of),
    slot(Py_tp_setattro, &on<set_field, PyObject*, PyObject*>), slot(Py_tp_hash, &hash_of),
    slot(Py_mp_subscript, &on<get_element, PyObject*>), slot(Py_tp_richcompare, &compare),
    slot(Py_mp_ass_subscript, &on<set_element, PyObject*, PyObject*>),
    slot(Py_sq_length, &length_of), slot(Py_sq_item, &item_of), slot(Py_tp_iter, &iterate),
    slot(Py_nb_add, &add), slot(Py_nb_subtract, &subtract), slot(Py_nb_bool, &is_true),
    slot(Py_nb_int, &on<to_int>), slot(Py_bf_releasebuffer, &end_export),
    slot(Py_nb_float, &on<to_real>),
    slot(Py_bf_getbuffer, &on<export_buffer, Py_buffer*, int>), {}};
PyType_Slot traced_slots[] = {
    slot(Py_tp_dealloc, &free_cdata), slot(Py_tp_traverse, &traverse_cdata),
    slot(Py_tp_clear, &clear_cdata), slot(Py_tp_finalize, &finalise_cdata), {}};
PyType_Slot buffer_slots[] = {
    {Py_tp_members, members}, traced_slots[0], traced_slots[1], traced_slots[2], traced_slots[3],
    slot(Py_mp_subscript, &on<get_bytes, PyObject*>), slot(Py_sq_length, &length_of),
    slot(Py_sq_item, &item_of), slot(Py_bf_getbuffer, &on<export_buffer, Py_buffer*, int>), {}};
// clang-format on
constexpr unsigned plain = Py_TPFLAGS_DISALLOW_INSTANTIATION, traced = plain | Py_TPFLAGS_HAVE_GC;

}  // namespace

PyType_Spec cdata_spec{"mortise.CData", sizeof(cdata_object), 0, plain | Py_TPFLAGS_BASETYPE,
                       cdata_slots};
PyType_Spec traced_spec{"mortise.OwningCData", sizeof(traced_object), 0, traced, traced_slots};
PyType_Spec buffer_spec{"mortise.Buffer", sizeof(traced_object), 0, traced, buffer_slots};

}  // namespace mortise::python
