// A CPython extension as one writes it by hand for speed: each argument is checked, and each call
// drops the GIL. scripts.cc compiles it for the CPython that it times.
#include <Python.h>
#include <limits.h>

#include "benchmarks/callees.h"

static int has_count(Py_ssize_t count, Py_ssize_t wanted) {
  if (count != wanted) PyErr_SetString(PyExc_TypeError, "wrong number of arguments");
  return count == wanted;
}

static int to_int(PyObject* given, int* number) {
  const long wide = PyLong_AsLong(given);
  *number = (int)wide;
  if (wide != *number) PyErr_SetString(PyExc_OverflowError, "this does not fit in an int");
  return wide == *number && (wide != -1 || !PyErr_Occurred());
}

typedef struct {
  PyObject header;
  void* address;
} pointer_object;

static PyTypeObject handle_type = {.tp_name = "handle", .tp_basicsize = sizeof(pointer_object)};
static PyTypeObject widget_type = {.tp_name = "widget", .tp_basicsize = sizeof(pointer_object)};

static void* to_pointer(PyObject* given, PyTypeObject* type) {
  if (Py_IS_TYPE(given, type)) return ((pointer_object*)given)->address;
  return PyErr_Format(PyExc_TypeError, "expected a %s", type->tp_name);
}

static PyObject* from_pointer(void* address, PyTypeObject* type) {
  pointer_object* made = PyObject_New(pointer_object, type);
  if (made != NULL) made->address = address;
  return (PyObject*)made;
}

#define FUNCTION(name)                                                                 \
  static PyObject* name##_binding(PyObject* Py_UNUSED(module), PyObject* const* given, \
                                  Py_ssize_t count)
#define RETURN_WITHOUT_GIL(call)                    \
  PyThreadState* const state = PyEval_SaveThread(); \
  const int returned = call;                        \
  PyEval_RestoreThread(state);                      \
  return PyLong_FromLong(returned)

FUNCTION(open_handle) {
  (void)given;
  return has_count(count, 0) ? from_pointer(open_handle(), &handle_type) : NULL;
}

FUNCTION(the_widget) {
  static struct widget only;
  (void)given;
  return has_count(count, 0) ? from_pointer(&only, &widget_type) : NULL;
}

FUNCTION(add_ints) {
  int a = 0, b = 0;
  if (!has_count(count, 2) || !to_int(given[0], &a) || !to_int(given[1], &b)) return NULL;
  RETURN_WITHOUT_GIL(add_ints(a, b));
}

FUNCTION(use_handle) {
  int number = 0;
  struct handle* handle = has_count(count, 2) ? to_pointer(given[0], &handle_type) : NULL;
  if (handle == NULL || !to_int(given[1], &number)) return NULL;
  RETURN_WITHOUT_GIL(use_handle(handle, number));
}

FUNCTION(use_widget) {
  int number = 0;
  struct widget* widget = has_count(count, 2) ? to_pointer(given[0], &widget_type) : NULL;
  if (widget == NULL || !to_int(given[1], &number)) return NULL;
  RETURN_WITHOUT_GIL(use_widget(widget, number));
}

FUNCTION(first_letter) {
  const char* text = has_count(count, 1) ? PyBytes_AsString(given[0]) : NULL;
  if (text == NULL) return NULL;
  RETURN_WITHOUT_GIL(first_letter(text));
}

FUNCTION(bind_text) {
  int index = 0, size = 0;
  struct handle* handle = has_count(count, 5) ? to_pointer(given[0], &handle_type) : NULL;
  const char* text = handle != NULL ? PyBytes_AsString(given[2]) : NULL;
  if (text == NULL || !to_int(given[1], &index) || !to_int(given[3], &size)) return NULL;
  if (given[4] != Py_None) return PyErr_Format(PyExc_TypeError, "expected None");
  RETURN_WITHOUT_GIL(bind_text(handle, index, text, size, NULL));
}

#define ENTRY(name) {#name, (PyCFunction)(void (*)(void))name##_binding, METH_FASTCALL, NULL}
static PyMethodDef functions[] = {ENTRY(open_handle), ENTRY(the_widget),    ENTRY(add_ints),
                                  ENTRY(use_handle),  ENTRY(use_widget),    ENTRY(first_letter),
                                  ENTRY(bind_text),   {NULL, NULL, 0, NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "by_hand",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit_by_hand(void) {
  return PyType_Ready(&handle_type) == 0 && PyType_Ready(&widget_type) == 0
             ? PyModule_Create(&definition)
             : NULL;
}
