/* The module itself, its errors, and what needs no stream. */
#include "core.h"

#include <dlfcn.h>

static _Thread_local PyThreadState *unlocked_thread;

void unlock(void) {
    unlocked_thread = PyEval_SaveThread();
}

gs_status relock(gs_status status) {
    PyEval_RestoreThread(unlocked_thread);
    return status;
}

bool succeeded(gs_status status) {
    if (status == GS_OK)
        return true;
    const char *cause = gs_last_error();
    PyObject *message = PyUnicode_DecodeUTF8(cause, (Py_ssize_t)strlen(cause), "replace");
    PyObject *errors = message ? PyImport_ImportModule("gridstride._errors") : NULL;
    PyObject *kind = errors ? PyObject_CallMethod(errors, "of_status", "i", status) : NULL;
    if (kind)
        PyErr_SetObject(kind, message);
    Py_XDECREF(kind);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return false;
}

void raise_error(const char *kind, const char *format, ...) {
    PyObject *errors = PyImport_ImportModule("gridstride._errors");
    PyObject *type = errors ? PyObject_GetAttrString(errors, kind) : NULL;
    if (type) {
        va_list list;
        va_start(list, format);
        PyErr_FormatV(type, format, list);
        va_end(list);
    }
    Py_XDECREF(type);
    Py_XDECREF(errors);
}

FUNCTION(library_path) {
    Dl_info library;
    PARSE("");
    if (!dladdr(gs_version(), &library))
        return PyErr_Format(PyExc_OSError, "cannot tell where libgridstride is");
    return PyUnicode_DecodeFSDefault(library.dli_fname);
}

FUNCTION(device_name) {
    int index;
    PARSE("i", &index);
    unlock();
    const char *name = gs_device_name(index);
    relock(GS_OK);
    return Py_BuildValue("z", name);
}

FUNCTION(device_query) {
    const char *device;
    gs_device_info d = {.size = sizeof d};
    PARSE("z", &device);
    if (!UNLOCKED(gs_device_query(device, &d)))
        return NULL;
    return Py_BuildValue("sssKKKiiiii", d.name, d.model, d.instructions, d.memory_bytes,
                         d.cache_bytes, d.max_shared_bytes, d.processors, d.max_block_threads,
                         d.warp_size, d.capability, d.driver_version);
}

FUNCTION(pointer_device) {
    void *pointer;
    const char *device;
    PARSE("O&", to_address, &pointer);
    return UNLOCKED(gs_pointer_device(pointer, &device)) ? PyUnicode_FromString(device) : NULL;
}

static PyMethodDef functions[] = {
    ENTRY(library_path), ENTRY(device_name), ENTRY(device_query), ENTRY(pointer_device), {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "gridstride._core", NULL, -1, functions};

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    view_type = module ? (PyTypeObject *)PyType_FromSpec(&view_spec) : NULL;
    PyTypeObject *call_type = view_type ? (PyTypeObject *)PyType_FromSpec(&call_spec) : NULL;
    if (!call_type || PyModule_AddType(module, view_type) || PyModule_AddType(module, call_type) ||
        PyModule_AddFunctions(module, call_functions) ||
        PyModule_AddStringConstant(module, "VERSION", gs_version()) ||
        PyModule_AddFunctions(module, algorithm_functions) ||
        PyModule_AddFunctions(module, dlpack_functions) ||
        PyModule_AddFunctions(module, kernel_functions) ||
        PyModule_AddFunctions(module, stream_functions) ||
        PyModule_AddFunctions(module, view_functions))
        Py_CLEAR(module);
    Py_XDECREF((PyObject *)call_type);
    return module;
}
