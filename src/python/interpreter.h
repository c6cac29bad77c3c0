// One import of the module, in one interpreter: its types, and how any thread reaches it.
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <mortise/ffi.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <memory>
#include <thread>
#include <unordered_map>

namespace mortise::python {

using namespace messages;

// Before 3.14, CPython ends a thread that asks for the GIL during finalisation. The unwinding would
// abort in a noexcept function, so the thread sleeps instead, as it does from 3.14 on.
[[gnu::always_inline]] inline auto sleeping_if_ended(auto work) noexcept {
  try {
    return work();
  } catch (...) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours{1});
  }
}

// Owns one reference, or is null. An array of PyObject* may be read as an array of these.
class [[gnu::may_alias]] reference {
 public:
  explicit reference(PyObject* owned = nullptr) noexcept : held_{owned} {}
  reference(const reference& other) noexcept : held_{Py_XNewRef(other.held_)} {}
  reference(reference&& other) noexcept : held_{other.leak()} {}
  reference& operator=(reference other) noexcept { return std::swap(held_, other.held_), *this; }
  [[gnu::always_inline]] ~reference() { sleeping_if_ended([held = held_] { Py_XDECREF(held); }); }

  operator PyObject*() const noexcept { return held_; }
  PyObject* leak() noexcept { return std::exchange(held_, nullptr); }

 private:
  PyObject* held_;
};
inline reference share(PyObject* borrowed) noexcept { return reference{Py_NewRef(borrowed)}; }
inline const reference& borrow(PyObject* const& held) noexcept {
  return reinterpret_cast<const reference&>(held);
}

struct shared_ffi;
struct traced_object;

// C may call a callback at any time, so this is never freed. Callbacks take the GIL in
// with_gil(), which can keep its state on the stack, and not in enter().
struct interpreter_link final : attachment {
  void leave() noexcept override {}
  result<void> reenter() noexcept override { return {}; }
  result<void> enter() noexcept override { return {}; }
  void exit() noexcept override {}
  bool defer_from_signal(deferred_call run, void* argument) noexcept override {
    return deferred.add_signal(run, argument), true;
  }
  bool is_closing() const noexcept override { return closer.load() != std::thread::id{}; }
  void dispose(deferred_work::disposal destroy, void* subject) noexcept override;

  // Refuses other threads' callbacks from now on, and waits for those that are running.
  void close();

  PyInterpreterState* const interpreter = PyInterpreterState_Get();
  const std::int64_t id = PyInterpreterState_GetID(interpreter);
  deferred_work deferred;
  std::atomic<std::thread::id> closer;  // the thread that is finalising the interpreter, if any
  std::atomic<int> visitors{0};         // callbacks that have taken the GIL, or wait for it
  std::atomic<bool> is_freed{false};    // the module has gone, and so has all that follows

  // The GIL guards the rest.
  PyTypeObject *cdata_type{}, *traced_type{}, *buffer_type{};
  PyObject *check_error{}, *plainer_value{}, *store_bytes{};  // see install()
  shared_ffi* values = nullptr;
  std::deque<PyMethodDef> methods;
  std::vector<PyObject*> spare_objects[2];  // freed cdata to use again: plain, and traced
  traced_object* newest_traced = nullptr;
  std::unordered_map<object*, traced_object*> stand_ins;  // see collector.cc
  cycle_collector cycles;
};

// Lets one call of C drop the GIL, as the thread's attachment.
class dropping_gil final : public attachment {
 public:
  ~dropping_gil() { exchange_attachment(outer_); }
  void leave() noexcept override;
  result<void> reenter() noexcept override;
  result<void> enter() noexcept override { return {}; }
  void exit() noexcept override {}

 private:
  PyThreadState* state_ = nullptr;
  bool has_returned_ = false;
  attachment* const outer_ = exchange_attachment(this);
};

// For a call that keeps the GIL, and for Python code inside a conversion. Either may drop the GIL
// itself, so no attachment must drop it again.
class keeping_gil {
 public:
  keeping_gil() noexcept;
  ~keeping_gil();

 private:
  PyThreadState* const outer_state_;
  attachment* const outer_ = exchange_attachment(nullptr);
};

// Holds the interpreter's GIL, whatever the thread held before, unless the interpreter has closed.
class with_gil {
 public:
  explicit with_gil(interpreter_link& link) noexcept;
  with_gil(const with_gil&) = delete;
  ~with_gil();
  bool is_admitted() const noexcept { return way_ != way::refused; }

 private:
  enum class way : std::uint8_t { refused, held_already, visit, visit_once };

  interpreter_link& link_;
  way way_ = way::refused;
  PyThreadState* other_ = nullptr;  // of another interpreter, which the thread was running
};

}  // namespace mortise::python
