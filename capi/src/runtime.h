/* The Python that the library hosts. */
#ifndef GCN2SPV_RUNTIME_H
#define GCN2SPV_RUNTIME_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <fenv.h>

#include "internal.h"

typedef struct {
    PyGILState_STATE lock;
    fenv_t host_floats;
} python_visit;

/* Starts Python unless the process has one. It is never stopped: extension modules cannot start twice. */
gcn2spv_status gcn2spv_start_python(const gcn2spv_runtime *runtime, gcn2spv_error *error);
void gcn2spv_enter_python(python_visit *visit);
void gcn2spv_leave_python(python_visit *visit);

/* These are for use between the two above. The first takes over the pending exception. */
gcn2spv_status gcn2spv_python_failure(gcn2spv_error *error);
PyObject *gcn2spv_import_bridge(const gcn2spv_runtime *runtime);

#endif
