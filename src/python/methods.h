// The compiled methods of FFI objects. mortise/_ffi.py has the rest, and the documentation.
#pragma once

#include "src/python/host.h"

namespace mortise::python {

struct ffi_object {
  PyObject header;
  context in;
  basic_ffi<cpython>* declared;  // owned
};

// The arguments of one call, bound to the method's parameters.
struct invocation {
  bool has(std::size_t index) const noexcept { return given[index] != nullptr; }
  const reference& operator[](std::size_t index) const noexcept {
    static PyObject* const none = Py_None;
    return borrow(has(index) ? given[index] : none);
  }
  result<std::int64_t> count(std::size_t index, std::int64_t otherwise = 0) const {
    const std::int64_t number = has(index) ? PyNumber_AsSsize_t(given[index], PyExc_OverflowError) : otherwise;
    return number != -1 || PyErr_Occurred() == nullptr ? result<std::int64_t>{number} : caught(in);
  }
  result<std::string_view> text(std::size_t index) const { return cpython::text_in(in, (*this)[index]); }

  context in;
  basic_ffi<cpython>* declared;
  PyObject* given[parameter_list::most]{};
  std::span<const reference> rest{};
};

struct method {
  const char* name;
  parameter_list parameters;
  outcome (*run)(const invocation& call);
};

}  // namespace mortise::python
