// A Python extension built with the plugin works when the runtime is preloaded, and is refused when it is not.
// RUN: rm -rf %t && mkdir %t && %gxx -shared -fPIC -isystem /usr/include/python3.11 %s -o %t/items.so
// RUN: env PYTHONPATH=%t LD_PRELOAD=%build/lib/libgleaner.so %each-mode /usr/bin/python3 %S/Inputs/use_items.py
// RUN: not env PYTHONPATH=%t /usr/bin/python3 %S/Inputs/use_items.py 2>&1 | FileCheck %s
// CHECK: gleaner: this process's malloc is not Gleaner's: {{.*}} preload libgleaner.so
#include <Python.h>

#include "case.h"

// Only Python's own arenas, which it maps itself, hold the items.
static PyObject* make(PyObject*, PyObject* id) { return PyCapsule_New(makeItem(PyLong_AsLong(id)), nullptr, nullptr); }

static PyObject* idOf(PyObject*, PyObject* capsule) {
  return PyLong_FromLong(static_cast<Item*>(PyCapsule_GetPointer(capsule, nullptr))->id);
}

static PyObject* peakAfterChurn(PyObject*, PyObject*) {
  churn();
  return PyLong_FromLong(peakMegabytes());
}

PyMODINIT_FUNC PyInit_items() { // NOLINT(readability-identifier-naming)
  static PyMethodDef methods[]{{"make", make, METH_O, nullptr},
                               {"id_of", idOf, METH_O, nullptr},
                               {"peak_after_churn", peakAfterChurn, METH_NOARGS, nullptr},
                               {}};
  static PyModuleDef module{PyModuleDef_HEAD_INIT, "items", nullptr, -1, methods, nullptr, nullptr, nullptr, nullptr};
  return PyModule_Create(&module);
}
