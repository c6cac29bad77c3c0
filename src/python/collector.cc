// Making and freeing cdata_objects, and showing their pins to Python's collector.
//
// The collector must hear of each reference once. So a cdata reports only the pins that live through
// it alone. For the length of a collection, each of Mortise's objects that has several owners gets a
// *stand-in*: a cdata with one Python reference for each of those owners, which the owners report.
#include "src/python/host.h"

namespace mortise::python {
namespace {

traced_object& as_traced(PyObject* self) { return static_cast<traced_object&>(as_cdata(self)); }

void visit_parts(traced_object& self, auto owned, auto shared) {
  object& first = *self.held.heap_object();
  self.references != 0 || has_one_owner(first) ? visit_owned(first, owned, shared) : (void)shared(first);
}

bool holds_references(object& candidate) {
  bool found = c_operations::pin_in(candidate) != nullptr;
  if (const auto visit = candidate.operations->visit)
    visit(candidate, [](object& /*held*/, void* flag) { *static_cast<bool*>(flag) = true; }, &found);
  return found;
}

PyType_Slot traced_slots[] = {slot(Py_tp_dealloc, &free_cdata), slot(Py_tp_traverse, &traverse_cdata),
                              slot(Py_tp_clear, &clear_cdata), slot(Py_tp_finalize, &finalise_cdata), {}};

}  // namespace

PyType_Spec traced_spec{"mortise.OwningCData", sizeof(traced_object), 0, sealed | Py_TPFLAGS_HAVE_GC, traced_slots};

outcome cpython::adopt(context in, mortise::value held, PyTypeObject* traced_type) {
  const bool is_traced = held.heap_object() != nullptr;
  PyTypeObject* const type = !is_traced ? in->cdata_type : traced_type != nullptr ? traced_type : in->traced_type;
  std::vector<PyObject*>& spares = in->spare_objects[is_traced];
  PyObject* const made = !spares.empty() ? PyObject_Init(spares.back(), type)
                         : is_traced ? PyObject_GC_New(PyObject, type) : PyObject_New(PyObject, type);
  if (!spares.empty()) spares.pop_back();
  if (made == nullptr) return caught(in);
  std::construct_at(&as_cdata(made).held, std::move(held));
  as_cdata(made).in = in;
  as_cdata(made).weak_references = nullptr;
  if (!is_traced) return reference{made};
  traced_object& traced = as_traced(made);
  traced.stands_for_count = traced.references = 0;
  traced.newer = nullptr;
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
  const bool is_reusable = spares.size() < spares.capacity() && !(PyType_IS_GC(type) && PyObject_GC_IsFinalized(self));
  is_reusable ? spares.push_back(self) : type->tp_free(self);
  Py_DECREF(type);
}

int traverse_cdata(PyObject* self, visitproc visit, void* state) {
  int status = visit(reinterpret_cast<PyObject*>(Py_TYPE(self)), state);
  const auto report = [&](PyObject* held) { status = status != 0 ? status : visit(held, state); };
  const interpreter_link& link = *as_cdata(self).in;
  visit_parts(as_traced(self),
      [&](object& owned) {
        if (const cpython::pin* const pin = c_operations::pin_in(owned)) report(pin->held);
      },
      // If the owners have changed meanwhile, the stand-in goes unreported, and so stays alive.
      [&](object& shared) {
        const auto found = link.stand_ins.find(&shared);
        if (found != link.stand_ins.end() && shared.count == found->second->stands_for_count && !is_in_use_by_call(shared))
          report(&found->second->header);
      });
  return status;
}

// Destructors run while the objects that they need are still whole.
void finalise_cdata(PyObject* self) {
  std::vector<ref<object>> due;
  visit_parts(as_traced(self),
      [&](object& owned) {
        if (owned.operations->finalise != nullptr) due.push_back(ref<object>::share(&owned));
      },
      [](object& /*shared*/) {});
  for (const ref<object>& each : due) each->operations->finalise(*each);
}

// Changing the pins also stops a callback that is waiting for the GIL from calling a cleared function.
int clear_cdata(PyObject* self) {
  std::vector<reference> dropped;
  visit_parts(as_traced(self),
      [&](object& owned) {
        if (cpython::pin* const pin = c_operations::pin_in(owned))
          dropped.emplace_back(std::exchange(pin->held, Py_NewRef(Py_None)));
      },
      [](object& /*shared*/) {});
  return 0;
}

void before_collection(context in, bool is_full) {
  in->deferred.run_disposals();
  if (!is_full || !in->stand_ins.empty()) return;
  std::vector<object*> waiting;
  const auto find_shared = [&](traced_object& owner) {
    visit_parts(owner, [](object& /*owned*/) {}, [&](object& shared) {
      if (holds_references(shared) && in->stand_ins.emplace(&shared, nullptr).second) waiting.push_back(&shared);
    });
  };
  for (traced_object* next = in->newest_traced; next != nullptr; next = next->older) find_shared(*next);
  while (!waiting.empty()) {
    object& shared = *waiting.back();
    waiting.pop_back();
    outcome made = cpython::adopt(in, value{ref<object>::share(&shared)});
    if (!made) {
      in->stand_ins.erase(&shared);
      continue;
    }
    traced_object& stand_in = *(in->stand_ins[&shared] = &as_traced(made->leak()));
    stand_in.stands_for_count = shared.count;
    stand_in.references = shared.count - (in->cycles.is_watching(shared) ? 2 : 1);
    Py_SET_REFCNT(&stand_in.header, static_cast<Py_ssize_t>(stand_in.references));
    find_shared(stand_in);
  }
}

void after_collection(context in, bool is_full) {
  const auto stand_ins = std::exchange(in->stand_ins, {});
  for (const auto& [shared, stand_in] : stand_ins)
    Py_SET_REFCNT(&stand_in->header, Py_REFCNT(&stand_in->header) + 1 - static_cast<Py_ssize_t>(std::exchange(stand_in->references, 0)));
  for (const auto& [shared, stand_in] : stand_ins) Py_DECREF(&stand_in->header);
  is_full ? (void)in->cycles.collect() : in->cycles.collect_if_due();
}

}  // namespace mortise::python
