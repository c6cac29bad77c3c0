// CPython's thread-state functions, from the installation that $MORTISE_CPYTHON names.
#pragma once

#include <mortise/call.h>

#include <cstdlib>
#include <optional>
#include <string>

struct cpython {
  // Leaves the calling thread with a thread state, detached.
  static std::optional<cpython> start() {
    const char* const prefix = std::getenv("MORTISE_CPYTHON");
    if (prefix == nullptr) return std::nullopt;
    setenv("PYTHONHOME", prefix, 1);
    cpython made{mortise::library::open(prefix + std::string{"/lib/libpython3.14.so"}).value()};
    made.library.function<void(int)>("Py_InitializeEx").value()(0);
    made.main_thread = made.save_thread();
    return made;
  }

  mortise::library library;
  void* (*save_thread)() = library.function<void*()>("PyEval_SaveThread").value().get();
  void (*restore_thread)(void*) =
      library.function<void(void*)>("PyEval_RestoreThread").value().get();
  int (*ensure)() = library.function<int()>("PyGILState_Ensure").value().get();
  void (*release)(int) = library.function<void(int)>("PyGILState_Release").value().get();
  void* main_thread = nullptr;
};
