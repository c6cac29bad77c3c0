// Dropping and taking the GIL, on any thread and through finalisation.
#include "src/python/interpreter.h"

namespace mortise::python {
namespace {

void delete_current_state() noexcept {
  const int number = errno;
  sleeping_if_ended([] { PyThreadState_Clear(PyThreadState_Get()); });
  PyThreadState_DeleteCurrent();
  errno = number;
}

// A thread of C's keeps its state in the main interpreter until it exits, so that threading.local
// works and callbacks are quick. A subinterpreter could not end while such a state existed.
thread_local struct kept_state {
  ~kept_state() {
    has_exited = true;
    if (link == nullptr || link->is_closing() || !link->admit()) return;
    take_gil(state);
    delete_current_state();
    std::exchange(link, nullptr)->dismiss();
  }

  interpreter_link* link = nullptr;
  PyThreadState* state = nullptr;
  bool has_exited = false;
} kept;

// Null unless this thread holds a GIL. CPython 3.11 gives the state of whichever thread does.
PyThreadState* running_state() noexcept {
#if PY_VERSION_HEX >= 0x030d0000
  return PyThreadState_GetUnchecked();
#else
  PyThreadState* const any = _PyThreadState_UncheckedGet();
  if (PY_VERSION_HEX >= 0x030c0000) return any;
  return any == PyGILState_GetThisThreadState() || any == keeping_gil::state ? any : nullptr;
#endif
}

// Once an interpreter has gone, another may have its address.
bool is_in(const interpreter_link& link, PyThreadState* state) noexcept {
  return state != nullptr && state->interp == link.interpreter &&
         (!link.is_closing() || PyInterpreterState_GetID(state->interp) == link.id);
}

}  // namespace

void interpreter_link::dispose(deferred_work::disposal destroy, void* subject) noexcept {
  if (is_freed) return;
  if (!is_in(*this, running_state())) return deferred.add_disposal(destroy, subject);
  PyObject *type{}, *raised{}, *traceback{};
  PyErr_Fetch(&type, &raised, &traceback);
  destroy(subject);
  PyErr_Restore(type, raised, traceback);
}

// In the main interpreter, a callback that outlasts the wait is treated as a daemon thread.
void interpreter_link::shut_down() {
  PyThreadState* const own = PyEval_SaveThread();
  close(interpreter == PyInterpreterState_Main() ? std::optional{std::chrono::seconds{2}}
                                                 : std::nullopt);
  take_gil(own);
  deferred.run_disposals();
  for (std::vector<PyObject*>& spares : spare_objects)
    for (PyObject* const each : std::exchange(spares, {})) Py_TYPE(each)->tp_free(each);
}

with_gil::with_gil(interpreter_link& of) noexcept : link{of} {
  if (link.is_freed) return;
  PyThreadState* const running = running_state();
  way = is_in(link, running) ? held_already : link.admit() ? visit : refused;
  if (way != visit) return;
  PyThreadState* state = PyGILState_GetThisThreadState();
  if (!is_in(link, state)) {
    if (link.is_closing()) {
      way = refused, link.dismiss();
      return;
    }
    const bool can_keep =
        !state && !kept.has_exited && link.interpreter == PyInterpreterState_Main();
    state = kept.link == &link ? kept.state : PyThreadState_New(link.interpreter);
    if (can_keep) kept.link = &link, kept.state = state;
    if (kept.link != &link) way = visit_once;
  }
  if (running != nullptr) other = PyEval_SaveThread();
  take_gil(state);
}

with_gil::~with_gil() {
  if (way <= held_already) return;
  way == visit_once ? delete_current_state() : (void)PyEval_SaveThread();
  link.dismiss();
  if (other != nullptr) take_gil(other);
}

}  // namespace mortise::python
