// One import of the module, in one interpreter: its types, and how any thread reaches it.
#pragma once

#include <Python.h>

#include <mortise/ffi.h>

#include <unordered_map>

namespace mortise::python {

using namespace messages;

// C may call a callback at any time, so a link is never freed. The GIL guards all but `is_freed`.
struct interpreter_link final : own_lock_attachment {
  void dispose(deferred_work::disposal destroy, void* subject) noexcept override;
  void shut_down();

  PyInterpreterState* const interpreter = PyInterpreterState_Get();
  const std::int64_t id = PyInterpreterState_GetID(interpreter);
  std::atomic<bool> is_freed{false};  // the module has gone, and so have its objects
  PyObject* helpers = nullptr;        // the module mortise._helpers
  PyObject* const c_value_name = PyUnicode_InternFromString("_c_value");
  PyTypeObject *cdata_type{}, *traced_type{}, *buffer_type{};
  struct shared_ffi* values = nullptr;
  std::vector<PyObject*> spare_objects[2];  // freed cdata to use again: plain, and traced
  struct traced_object* newest_traced = nullptr;
  std::unordered_map<object*, PyObject*> stand_ins;  // see collector.cc
  cycle_collector cycles;
};

inline void take_gil(PyThreadState* state) noexcept {
  sleeping_if_ended([state] { PyEval_RestoreThread(state); });
}

// Lets one call of C drop the GIL once. Finalisers that run afterwards also come here.
struct dropping_gil final : attachment {
  ~dropping_gil() { exchange_attachment(outer); }
  void leave() noexcept override { state = has_returned ? nullptr : PyEval_SaveThread(); }
  result<void> reenter() noexcept override {
    if (!std::exchange(has_returned, true)) take_gil(state);
    return {};
  }
  result<void> enter() noexcept override { return {}; }
  void exit() noexcept override {}

  PyThreadState* state = nullptr;
  bool has_returned = false;
  attachment* const outer = exchange_attachment(this);
};

// For a call that keeps the GIL, and for Python code inside a conversion. Either may drop the GIL
// itself, so no attachment must drop it again.
struct keeping_gil {
  ~keeping_gil() { exchange_attachment(outer), state = outer_state; }

  static inline constinit thread_local PyThreadState* state = nullptr;
  PyThreadState* const outer_state = std::exchange(state, PyThreadState_Get());
  attachment* const outer = exchange_attachment(nullptr);
};

// Holds the interpreter's GIL, whatever the thread held before, unless the interpreter has closed.
struct with_gil {
  explicit with_gil(interpreter_link& of) noexcept;
  ~with_gil();

  interpreter_link& link;
  enum { refused, held_already, visit, visit_once } way = refused;
  PyThreadState* other = nullptr;  // of another interpreter, which the thread was running
};

}  // namespace mortise::python
