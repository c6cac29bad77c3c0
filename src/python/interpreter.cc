// Dropping and taking the GIL, on any thread and through finalisation.
#include "src/python/interpreter.h"

namespace mortise::python {
namespace {

// A callback that has not ended by then is treated as a daemon thread.
constexpr std::chrono::seconds longest_wait_at_exit{2};

constinit thread_local PyThreadState* state_keeping_gil = nullptr;

void take_gil(PyThreadState* state) noexcept {
  sleeping_if_ended([state] { PyEval_RestoreThread(state); });
}

void delete_current_state() noexcept {
  const int number = errno;
  sleeping_if_ended([] { PyThreadState_Clear(PyThreadState_Get()); });
  PyThreadState_DeleteCurrent();
  errno = number;
}

bool begin_visit(interpreter_link& link) noexcept {
  ++link.visitors;
  if (!link.is_closing() || link.closer.load() == std::this_thread::get_id()) return true;
  --link.visitors;
  return false;
}

// A thread of C's keeps its state in the main interpreter until it exits, so that threading.local
// works and callbacks are quick. A subinterpreter could not end while such a state existed.
struct kept_state {
  ~kept_state() {
    if (link == nullptr || link->is_closing() || !begin_visit(*link)) return;
    take_gil(state);
    delete_current_state();
    --std::exchange(link, nullptr)->visitors;
    has_exited = true;
  }

  interpreter_link* link = nullptr;
  PyThreadState* state = nullptr;
  bool has_exited = false;
};
thread_local kept_state kept;

// Null unless this thread holds a GIL.
PyThreadState* running_state() noexcept {
#if PY_VERSION_HEX >= 0x030d0000
  return PyThreadState_GetUnchecked();
#elif PY_VERSION_HEX >= 0x030c0000
  return _PyThreadState_UncheckedGet();
#else
  PyThreadState* const any = _PyThreadState_UncheckedGet();  // of whichever thread has the GIL
  return any == PyGILState_GetThisThreadState() || any == state_keeping_gil ? any : nullptr;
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

void interpreter_link::close() {
  closer = std::this_thread::get_id();
  const bool must_wait = interpreter != PyInterpreterState_Main();
  const auto limit = std::chrono::steady_clock::now() + longest_wait_at_exit;
  PyThreadState* const own = PyEval_SaveThread();
  while (visitors > 0 && (must_wait || std::chrono::steady_clock::now() < limit))
    std::this_thread::sleep_for(std::chrono::microseconds{100});
  take_gil(own);
  deferred.run_disposals();
}

// Making the result may run finalisers, whose callbacks also come here.
void dropping_gil::leave() noexcept {
  if (!has_returned_) state_ = PyEval_SaveThread();
}

result<void> dropping_gil::reenter() noexcept {
  if (!std::exchange(has_returned_, true)) take_gil(state_);
  return {};
}

keeping_gil::keeping_gil() noexcept : outer_state_{std::exchange(state_keeping_gil, PyThreadState_Get())} {}

keeping_gil::~keeping_gil() {
  exchange_attachment(outer_);
  state_keeping_gil = outer_state_;
}

with_gil::with_gil(interpreter_link& link) noexcept : link_{link} {
  if (link.is_freed) return;
  PyThreadState* const running = running_state();
  if (is_in(link, running)) {
    way_ = way::held_already;
    return;
  }
  if (!begin_visit(link)) return;
  way_ = way::visit;
  PyThreadState* state = PyGILState_GetThisThreadState();
  if (!is_in(link, state)) {
    if (link.is_closing()) {
      --link.visitors;
      way_ = way::refused;
      return;
    }
    const bool can_keep = state == nullptr && !kept.has_exited && link.interpreter == PyInterpreterState_Main();
    state = kept.link == &link ? kept.state : PyThreadState_New(link.interpreter);
    if (can_keep) std::tie(kept.link, kept.state) = std::pair{&link, state};
    if (kept.link != &link) way_ = way::visit_once;
  }
  if (running != nullptr) other_ = PyEval_SaveThread();
  take_gil(state);
}

with_gil::~with_gil() {
  if (way_ <= way::held_already) return;
  way_ == way::visit_once ? delete_current_state() : (void)PyEval_SaveThread();
  --link_.visitors;
  if (other_ != nullptr) take_gil(other_);
}

}  // namespace mortise::python
