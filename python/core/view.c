/* View, the Python type that holds a gs_array, and the functions that make views and struct
 * types. */
#include "core.h"

PyTypeObject *view_type;

PyObject *view_new(gs_array *array, PyObject *type, PyObject *lender, bool is_read_only) {
    view *made = PyObject_New(view, view_type);
    if (!made) {
        gs_array_release(array);
        return NULL;
    }
    made->array = array;
    made->type = Py_NewRef(type);
    made->lender = Py_XNewRef(lender);
    made->is_read_only = is_read_only;
    return (PyObject *)made;
}

static void view_free(view *self) {
    /* Releasing memory that is not borrowed may wait for a GPU, so other threads may run
     * meanwhile. */
    bool may_wait = !self->lender && strcmp(gs_array_device(self->array), "cpu") != 0;
    PyThreadState *thread = may_wait ? PyEval_SaveThread() : NULL;
    gs_array_release(self->array);
    if (thread)
        PyEval_RestoreThread(thread);
    Py_DECREF(self->type);
    Py_XDECREF(self->lender);
    PyObject_Free(self);
    Py_DECREF(view_type);
}

#define GETTER(name, value)                                                                        \
    static PyObject *get_##name(PyObject *object, void *closure UNUSED) {                          \
        const view *self = (view *)object;                                                         \
        return value;                                                                              \
    }

GETTER(type, Py_NewRef(self->type))
GETTER(shape, from_extents(gs_array_ndim(self->array), gs_array_shape(self->array)))
GETTER(strides, from_extents(gs_array_ndim(self->array), gs_array_strides(self->array)))
GETTER(size, PyLong_FromLongLong(gs_array_count(self->array)))
GETTER(device, PyUnicode_FromString(gs_array_device(self->array)))
GETTER(memory, PyLong_FromLong(gs_array_memory(self->array)))
GETTER(address, PyLong_FromVoidPtr(gs_array_data(self->array)))
GETTER(is_contiguous, PyBool_FromLong(gs_array_is_contiguous(self->array)))
GETTER(read_only, PyBool_FromLong(self->is_read_only))

static PyGetSetDef properties[] = {{"type", get_type},
                                   {"shape", get_shape},
                                   {"strides", get_strides},
                                   {"size", get_size},
                                   {"device", get_device},
                                   {"memory", get_memory},
                                   {"address", get_address},
                                   {"read_only", get_read_only},
                                   {"is_contiguous", get_is_contiguous},
                                   {0}};

static PyType_Slot slots[] = {{Py_tp_dealloc, (void *)view_free}, {Py_tp_getset, properties}, {0}};

PyType_Spec view_spec = {.name = "gridstride._core.View",
                         .basicsize = sizeof(view),
                         .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                         .slots = slots};

/* The `release` function of wrapped memory. The library may call it with or without the GIL. */
static void release_owner(void *owner) {
    if (!Py_IsInitialized())
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF((PyObject *)owner);
    PyGILState_Release(state);
}

PyObject *view_wrap(gs_stream *stream, const foreign_memory *m) {
    gs_array *array;
    gs_wrap_options options = {.size = sizeof options,
                               .type = m->type.record,
                               .strides = m->strides.count ? m->strides.each : NULL,
                               .release = m->is_borrowed ? NULL : release_owner,
                               .owner = m->owner};
    if (!succeeded(gs_array_wrap(stream, &array, m->data, m->type.dtype, m->shape.count,
                                 m->shape.each, &options)))
        return NULL;
    if (!m->is_borrowed)
        Py_INCREF(m->owner);
    return view_new(array, m->type.object, m->is_borrowed ? m->owner : NULL, m->is_read_only);
}

FUNCTION(array_wrap) {
    gs_stream *stream;
    foreign_memory m;
    PARSE("O&O&O&O&O&Opp", to_stream, &stream, to_address, &m.data, to_type, &m.type, to_extents,
          &m.shape, to_extents, &m.strides, &m.owner, &m.is_read_only, &m.is_borrowed);
    return view_wrap(stream, &m);
}

FUNCTION(array_create) {
    gs_stream *stream;
    gs_array *array;
    element_type type;
    extents shape;
    gs_array_options options = {.size = sizeof options};
    PARSE("O&O&O&|i", to_stream, &stream, to_type, &type, to_extents, &shape, &options.memory);
    options.type = type.record;
    if (!UNLOCKED(gs_array_create(stream, &array, type.dtype, shape.count, shape.each, &options)))
        return NULL;
    return view_new(array, type.object, NULL, false);
}

/* Makes a View of `array`, which is a view of the same elements as `from`. */
static PyObject *derived(const view *from, gs_array *array) {
    return view_new(array, from->type, from->lender, from->is_read_only);
}

FUNCTION(array_slice) {
    view *from;
    gs_array *array;
    int axis;
    long long start, stop, step;
    PARSE("O&iLLL", to_view, &from, &axis, &start, &stop, &step);
    gs_status status = gs_array_slice(&array, from->array, axis, start, stop, step);
    return succeeded(status) ? derived(from, array) : NULL;
}

FUNCTION(array_index) {
    view *from;
    gs_array *array;
    int axis;
    long long index;
    PARSE("O&iL", to_view, &from, &axis, &index);
    gs_status status = gs_array_index(&array, from->array, axis, index);
    return succeeded(status) ? derived(from, array) : NULL;
}

FUNCTION(array_reshape) {
    view *from;
    gs_array *array;
    extents shape;
    PARSE("O&O&", to_view, &from, to_extents, &shape);
    gs_status status = gs_array_reshape(&array, from->array, shape.count, shape.each);
    return succeeded(status) ? derived(from, array) : NULL;
}

FUNCTION(array_transpose) {
    view *from;
    gs_array *array;
    extents given;
    int axes[GS_MAX_DIMS] = {0};
    PARSE("O&O&", to_view, &from, to_extents, &given);
    for (int d = 0; d < given.count; d++)
        axes[d] = (int)given.each[d];
    gs_status status = gs_array_transpose(&array, from->array, axes);
    return succeeded(status) ? derived(from, array) : NULL;
}

FUNCTION(array_field) {
    view *from;
    gs_array *array;
    const char *name;
    PARSE("O&s", to_view, &from, &name);
    if (!succeeded(gs_array_field(&array, from->array, name)))
        return NULL;
    PyObject *type = PyLong_FromLong(gs_array_dtype(array)); /* a cached small int: cannot fail */
    PyObject *field = view_new(array, type, from->lender, from->is_read_only);
    Py_DECREF(type);
    return field;
}

static void release_struct(PyObject *capsule) {
    gs_struct_release(PyCapsule_GetPointer(capsule, "gs_struct"));
}

static bool read_fields(PyObject *tuple, gs_field *fields, Py_ssize_t count) {
    for (Py_ssize_t k = 0; k < count; k++)
        if (!PyArg_ParseTuple(PyTuple_GetItem(tuple, k), "siIK", &fields[k].name, &fields[k].dtype,
                              &fields[k].count, &fields[k].offset))
            return false;
    return true;
}

FUNCTION(struct_create) {
    const char *name;
    size_t size, alignment;
    PyObject *tuple;
    gs_struct *type;
    PARSE("snnO!", &name, &size, &alignment, &PyTuple_Type, &tuple);
    Py_ssize_t count = PyTuple_Size(tuple);
    gs_field *fields = PyMem_Calloc((size_t)count, sizeof *fields);
    if (!fields)
        return PyErr_NoMemory();
    bool is_made = read_fields(tuple, fields, count) &&
                   succeeded(gs_struct_create(&type, name, size, alignment, fields, (size_t)count));
    PyMem_Free(fields);
    return is_made ? PyCapsule_New(type, "gs_struct", release_struct) : NULL;
}

PyMethodDef view_functions[] = {ENTRY(array_wrap),  ENTRY(array_create),  ENTRY(array_slice),
                                ENTRY(array_index), ENTRY(array_reshape), ENTRY(array_transpose),
                                ENTRY(array_field), ENTRY(struct_create), {0}};
