/* Compiles and launches the user's own kernels, and runs the checker on them. */
#include "core.h"

static int to_module(PyObject *capsule, gs_module **compiled) {
    *compiled = PyCapsule_GetPointer(capsule, "gs_module");
    return *compiled != NULL;
}

static void release_module(PyObject *capsule) {
    gs_module *compiled = PyCapsule_GetPointer(capsule, "gs_module");
    PyThreadState *thread = PyEval_SaveThread();
    gs_module_release(compiled);
    PyEval_RestoreThread(thread);
}

FUNCTION(module_compile) {
    gs_stream *stream;
    gs_module *compiled;
    const char *source;
    strings flags, include_dirs, instances;
    gs_module_options options = {.size = sizeof options,
                                 .flags = flags.each,
                                 .include_dirs = include_dirs.each,
                                 .instances = instances.each};
    PARSE("O&szO&O&O&", to_stream, &stream, &source, &options.name, to_strings, &flags, to_strings,
          &include_dirs, to_strings, &instances);
    if (!UNLOCKED(gs_module_compile(stream, &compiled, source, &options)))
        return NULL;
    return PyCapsule_New(compiled, "gs_module", release_module);
}

FUNCTION(module_kernel) {
    gs_module *compiled;
    gs_kernel *kernel;
    const char *name;
    PARSE("O&s", to_module, &compiled, &name);
    if (!UNLOCKED(gs_module_kernel(compiled, &kernel, name)))
        return NULL;
    return PyCapsule_New(kernel, "gs_kernel", NULL);
}

FUNCTION(module_variable) {
    gs_stream *stream;
    gs_module *compiled;
    gs_array *array;
    const char *name;
    element_type type;
    PARSE("O&O&sO&", to_stream, &stream, to_module, &compiled, &name, to_type, &type);
    if (!UNLOCKED(gs_module_variable(stream, compiled, &array, name, type.dtype)))
        return NULL;
    return view_new(array, type.object, NULL, false);
}

/* Converts a grid or a block. The C API takes an extent of 0 to mean 1, but from Python that would
 * hide a mistake, so it is refused. */
static int to_dimensions(PyObject *tuple, uint32_t *dimensions) {
    extents given;
    if (!to_extents(tuple, &given))
        return 0;
    bool fits = given.count >= 1 && given.count <= 3;
    for (int d = 0; fits && d < given.count; d++) {
        fits = given.each[d] >= 1 && given.each[d] <= UINT32_MAX;
        dimensions[d] = (uint32_t)given.each[d];
    }
    if (!fits)
        PyErr_Format(PyExc_ValueError,
                     "a grid or block has 1 to 3 extents, each from 1 to 2^32 - 1, not %R", tuple);
    return fits;
}

FUNCTION(launch) {
    gs_stream *stream;
    PyObject *capsule;
    arguments a;
    int shared_bytes;
    gs_launch_config config = {.size = sizeof config};
    PARSE("O&OO&O&iO&", to_stream, &stream, &capsule, to_dimensions, config.grid, to_dimensions,
          config.block, &shared_bytes, to_arguments, &a);
    if (shared_bytes < 0)
        return PyErr_Format(PyExc_ValueError, "shared_bytes is %d, but cannot be negative",
                            shared_bytes);
    config.shared_bytes = (uint32_t)shared_bytes;
    gs_kernel *kernel = PyCapsule_GetPointer(capsule, "gs_kernel");
    return kernel ? RUN(gs_launch(stream, kernel, &config, a.each, a.count)) : NULL;
}

/* ---- Checks */

FUNCTION(check_begin) {
    gs_check_options options = {.size = sizeof options};
    PARSE("zpppp", &options.suppressions, &options.strict, &options.show_headers, &options.optimize,
          &options.leaks);
    return RUN(gs_check_begin(&options));
}

/* Makes a str. Paths and lines of source need not be valid UTF-8, so bad bytes are replaced. */
static PyObject *text(const char *bytes) {
    return PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)strlen(bytes), "replace");
}

/* Appends `item` and drops the reference to it. On failure, or if `item` is NULL, it drops the list
 * too and returns NULL. */
static PyObject *appended(PyObject *list, PyObject *item) {
    if (!item || PyList_Append(list, item))
        Py_CLEAR(list);
    Py_XDECREF(item);
    return list;
}

static PyObject *from_locations(const gs_location *location) {
    PyObject *list = PyList_New(0);
    for (; list && location; location = location->next)
        list = appended(list, Py_BuildValue("NiiNNs", text(location->file), location->line,
                                            location->column, text(location->message),
                                            text(location->text), location->role));
    return list;
}

static PyObject *from_findings(const gs_finding *finding) {
    PyObject *list = PyList_New(0);
    for (; list && finding; finding = finding->next)
        list = appended(list, Py_BuildValue("(ssNNNNK)N", finding->kind, finding->severity,
                                            text(finding->message), text(finding->hint),
                                            text(finding->kernel), text(finding->variable),
                                            finding->count, from_locations(finding->locations)));
    return list;
}

FUNCTION(check_end) {
    gs_report *r;
    PARSE("");
    if (!UNLOCKED(gs_check_end(&r)))
        return NULL;
    PyObject *report = Py_BuildValue(
        "N{sKsKsKsKsKsKsN}", from_findings(r->findings), "errors", r->errors, "warnings",
        r->warnings, "hidden", r->hidden, "suppressed", r->suppressed, "kernels_checked",
        r->kernels_checked, "kernels_refused", r->kernels_refused, "text", text(r->text));
    gs_report_release(r);
    return report;
}

PyMethodDef kernel_functions[] = {ENTRY(module_compile),
                                  ENTRY(module_kernel),
                                  ENTRY(module_variable),
                                  ENTRY(launch),
                                  ENTRY(check_begin),
                                  ENTRY(check_end),
                                  {0}};
