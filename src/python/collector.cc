// Making and freeing cdata_objects, and showing their pins to Python's collector.
//
// The collector must hear of each reference once. So a cdata reports only the pins that live
// through it alone. For the length of a collection, each of Mortise's objects that has several
// owners gets a *stand-in*: a cdata with one Python reference for each of those owners, which the
// owners report.
#include "src/python/host.h"

namespace mortise::python {
namespace {

traced_object& as_traced(PyObject* self) { return *static_cast<traced_object*>(self); }

void visit_parts(PyObject* self, auto each_pin, auto each_shared) {
  const auto each_owned = [&](object& owned) {
    if (cpython::pin* const pin = c_operations::pin_in(owned)) each_pin(pin->held);
  };
  visit_owned(*as_cdata(self).held.heap_object(), as_traced(self).owners != 0, each_owned,
              each_shared);
}

}  // namespace

outcome cpython::adopt(context in, mortise::value held, PyTypeObject* traced_type) {
  const bool is_traced = held.heap_object() != nullptr;
  PyTypeObject* const type = !is_traced    ? in->cdata_type
                             : traced_type ? traced_type
                                           : in->traced_type;
  std::vector<PyObject*>& spares = in->spare_objects[is_traced];
  PyObject* const made = !spares.empty() ? PyObject_Init(spares.back(), type)
                         : is_traced     ? PyObject_GC_New(PyObject, type)
                                         : PyObject_New(PyObject, type);
  if (made == nullptr) return caught(in);
  if (!spares.empty() && spares.back() == made) spares.pop_back();
  std::construct_at(&as_cdata(made).held, std::move(held));
  as_cdata(made).in = in, as_cdata(made).weak_references = nullptr;
  if (!is_traced) return reference{made};
  traced_object& traced = as_traced(made);
  traced.owners = 0, traced.newer = nullptr;
  traced.older = std::exchange(in->newest_traced, &traced);
  if (traced.older != nullptr) traced.older->newer = &traced;
  PyObject_GC_Track(made);
  return reference{made};
}

void free_cdata(PyObject* self) {
  PyTypeObject* const type = Py_TYPE(self);
  if (PyType_IS_GC(type)) {
    PyObject_GC_UnTrack(self);
    const traced_object& traced = as_traced(self);
    (traced.newer != nullptr ? traced.newer->older : traced.in->newest_traced) = traced.older;
    if (traced.older != nullptr) traced.older->newer = traced.newer;
  }
  if (as_cdata(self).weak_references != nullptr) PyObject_ClearWeakRefs(self);
  std::destroy_at(&as_cdata(self).held);
  std::vector<PyObject*>& spares = as_cdata(self).in->spare_objects[PyType_IS_GC(type)];
  const bool is_fresh = !PyType_IS_GC(type) || !PyObject_GC_IsFinalized(self);
  is_fresh&& spares.size() < spares.capacity() ? spares.push_back(self) : type->tp_free(self);
  Py_DECREF(type);
}

// If a stand-in's owners have changed meanwhile, it goes unreported, and so stays alive.
int traverse_cdata(PyObject* self, visitproc visit, void* state) {
  int status = visit(reinterpret_cast<PyObject*>(Py_TYPE(self)), state);
  const auto report = [&](PyObject* held) { status = status != 0 ? status : visit(held, state); };
  visit_parts(self, report, [&, &all = as_cdata(self).in->stand_ins](object& shared) {
    const auto found = all.find(&shared);
    if (found == all.end() || shared.count != as_traced(found->second).stands_for_count) return;
    if (!is_in_use_by_call(shared)) report(found->second);
  });
  return status;
}

// Destructors run while the objects that they need are still whole.
void finalise_cdata(PyObject* self) {
  finalise_owned(*as_cdata(self).held.heap_object(), as_traced(self).owners != 0);
}

// This also stops a callback that is waiting for the GIL from calling a cleared function.
int clear_cdata(PyObject* self) {
  std::vector<reference> dropped;
  const auto drop = [&](PyObject*& held) {
    dropped.emplace_back(std::exchange(held, Py_NewRef(Py_None)));
  };
  visit_parts(self, drop, [](object& /*shared*/) {});
  return 0;
}

void before_collection(context in, bool is_full) {
  in->deferred.run_disposals();
  if (!is_full || !in->stand_ins.empty()) return;
  std::vector<object*> held;
  for (traced_object* next = in->newest_traced; next != nullptr; next = next->older)
    held.push_back(next->held.heap_object());
  const auto is_pin = [](object& any) { return c_operations::pin_in(any) != nullptr; };
  for (object* const shared : shared_objects_under(held, is_pin)) {
    outcome made = cpython::adopt(in, value{ref<object>::share(shared)});
    if (!made) return;
    traced_object& stand_in = as_traced(in->stand_ins[shared] = made->leak());
    stand_in.stands_for_count = shared->count;
    stand_in.owners = shared->count - (in->cycles.is_watching(*shared) ? 2 : 1);
    Py_SET_REFCNT(&stand_in, Py_ssize_t(stand_in.owners));
  }
}

void after_collection(context in, bool is_full) {
  for (const auto& [shared, each] : std::exchange(in->stand_ins, {})) {
    Py_SET_REFCNT(each, Py_REFCNT(each) + 1 - Py_ssize_t(std::exchange(as_traced(each).owners, 0)));
    Py_DECREF(each);
  }
  is_full ? (void)in->cycles.collect() : in->cycles.collect_if_due();
}

}  // namespace mortise::python
