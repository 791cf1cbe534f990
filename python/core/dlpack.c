/* Exchanges arrays with other libraries through DLPack, without copying.
 *
 * A producer describes its array in a tensor struct, and passes that in a capsule. The consumer
 * renames the capsule to mark it as used, and calls the tensor's deleter when it no longer needs
 * the memory. There are two forms of the struct: a plain one, and one with a version and flags. */
#include "core.h"

/* ---- The layouts of DLPack 1 */

enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_COMPLEX = 5, DL_BOOL = 6 };
enum { DL_READ_ONLY = 1, DL_IS_COPY = 2 };

/* The names of capsules. */
#define PLAIN "dltensor"
#define VERSIONED "dltensor_versioned"
#define USED(name) "used_" name

typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t kind, bits;
    uint16_t lanes;
    int64_t *shape, *strides; /* strides count elements, and NULL is C order */
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_plain {
    dl_tensor tensor;
    void *context;
    void (*deleter)(struct dl_plain *self);
} dl_plain;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

static uint8_t kind_of(gs_dtype dtype) {
    if (dtype == GS_BOOL)
        return DL_BOOL;
    if (dtype <= GS_I64)
        return DL_INT;
    if (dtype <= GS_U64)
        return DL_UINT;
    if (dtype == GS_BF16)
        return DL_BFLOAT;
    return dtype <= GS_F64 ? DL_FLOAT : DL_COMPLEX;
}

/* The destructor of a capsule. It calls the tensor's deleter, unless a consumer has renamed the
 * capsule and so taken on that duty. A deleter may run Python code, so any pending error is set
 * aside meanwhile. */
static void release_unconsumed(PyObject *capsule) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    if (PyCapsule_IsValid(capsule, PLAIN)) {
        dl_plain *plain = PyCapsule_GetPointer(capsule, PLAIN);
        if (plain->deleter)
            plain->deleter(plain);
    } else if (PyCapsule_IsValid(capsule, VERSIONED)) {
        dl_versioned *versioned = PyCapsule_GetPointer(capsule, VERSIONED);
        if (versioned->deleter)
            versioned->deleter(versioned);
    }
    PyErr_Restore(type, value, traceback);
}

/* ---- Importing
 *
 * The tensor moves from the producer's capsule to a capsule of ours, which then owns the memory. If
 * no view can be made, the tensor stays in the producer's capsule. */

/* The dtype of a tensor's elements, or 0 if Gridstride has none like it. */
static gs_dtype dtype_of(const dl_tensor *t) {
    for (gs_dtype dtype = GS_BOOL; dtype < GS_STRUCT && t->lanes == 1; dtype++)
        if (kind_of(dtype) == t->kind && gs_dtype_size(dtype) * CHAR_BIT == t->bits)
            return dtype;
    return 0;
}

/* Sets the type, address, shape and strides of `m`. Raises an error and returns false if it
 * cannot. */
static bool describe(const dl_tensor *t, foreign_memory *m) {
    m->type = (element_type){.dtype = dtype_of(t)};
    if (!m->type.dtype) {
        raise_error("ExchangeTypeError",
                    "Gridstride has no type like DLPack's type code %d with %d x %d bits", t->kind,
                    t->lanes, t->bits);
        return false;
    }
    if (t->ndim < 0 || t->ndim > GS_MAX_DIMS) {
        raise_error("ExchangeValueError", "an array has at most %d dimensions, not %d", GS_MAX_DIMS,
                    t->ndim);
        return false;
    }
    m->data = t->data ? (char *)t->data + t->byte_offset : NULL;
    m->shape.count = t->ndim;
    m->strides.count = t->strides ? t->ndim : 0;
    for (int d = 0; d < t->ndim; d++) {
        m->shape.each[d] = t->shape[d];
        m->strides.each[d] =
            t->strides && t->shape[d] > 1 ? t->strides[d] * (t->bits / CHAR_BIT) : 0;
    }
    return true;
}

/* The tensor in an unused capsule of either form. Raises an error and returns NULL for anything
 * else. */
static const dl_tensor *open_capsule(PyObject *capsule, uint64_t *flags) {
    *flags = 0;
    if (PyCapsule_IsValid(capsule, PLAIN))
        return &((dl_plain *)PyCapsule_GetPointer(capsule, PLAIN))->tensor;
    if (!PyCapsule_IsValid(capsule, VERSIONED)) {
        raise_error("ExchangeTypeError", "__dlpack__ gave %R, not an unused DLPack capsule",
                    capsule);
        return NULL;
    }
    const dl_versioned *versioned = PyCapsule_GetPointer(capsule, VERSIONED);
    if (versioned->major != 1) {
        PyErr_Format(PyExc_BufferError, "__dlpack__ gave version %u, not 1", versioned->major);
        return NULL;
    }
    *flags = versioned->flags;
    return &versioned->tensor;
}

bool dlpack_device(PyObject *capsule, int *kind, int *index) {
    const dl_tensor *tensor = open_capsule(capsule, &(uint64_t){0});
    if (!tensor)
        return false;
    *kind = tensor->device_type;
    *index = tensor->device_id;
    return true;
}

PyObject *dlpack_view(gs_stream *stream, PyObject *capsule, bool is_borrowed) {
    foreign_memory m = {.is_borrowed = is_borrowed};
    uint64_t flags;
    const dl_tensor *tensor = open_capsule(capsule, &flags);
    if (!tensor || !describe(tensor, &m))
        return NULL;
    bool is_plain = PyCapsule_IsValid(capsule, PLAIN);
    const char *name = is_plain ? PLAIN : VERSIONED;
    m.is_read_only = (flags & DL_READ_ONLY) != 0;
    m.owner = PyCapsule_New(PyCapsule_GetPointer(capsule, name), name, NULL);
    if (!m.owner)
        return NULL;
    m.type.object = PyLong_FromLong(m.type.dtype); /* small ints are cached, so this cannot fail */
    PyObject *made = view_wrap(stream, &m);
    if (made) {
        PyCapsule_SetName(capsule, is_plain ? USED(PLAIN) : USED(VERSIONED));
        PyCapsule_SetDestructor(m.owner, release_unconsumed);
    }
    Py_DECREF(m.type.object);
    Py_DECREF(m.owner);
    return made;
}

FUNCTION(from_dlpack) {
    gs_stream *stream;
    PyObject *capsule;
    int is_borrowed;
    PARSE("O&Op", to_stream, &stream, &capsule, &is_borrowed);
    return dlpack_view(stream, capsule, is_borrowed);
}

/* ---- Exporting. The deleters do not need the GIL, and may be called on any thread. */

/* What a capsule of ours points into. Only one of the two forms is handed out. */
typedef struct exported_array {
    dl_plain plain;
    dl_versioned versioned;
    gs_array *array;
    int64_t shape[GS_MAX_DIMS], strides[GS_MAX_DIMS];
} exported_array;

static void free_exported(exported_array *self) {
    gs_array_release(self->array);
    free(self);
}

static void delete_plain(dl_plain *self) {
    free_exported(self->context);
}

static void delete_versioned(dl_versioned *self) {
    free_exported(self->context);
}

/* The reason that DLPack cannot describe the view, or NULL if it can. */
static const char *why_not_exportable(const view *from, bool is_versioned) {
    const gs_array *array = from->array;
    if (gs_array_dtype(array) == GS_STRUCT)
        return "DLPack has no structs; export a field";
    if (from->is_read_only && !is_versioned)
        return "the array is read-only, which DLPack can express only from version 1.0 on";
    for (int d = 0; d < gs_array_ndim(array); d++)
        if (gs_array_shape(array)[d] > 1 &&
            gs_array_strides(array)[d] % (int64_t)gs_array_itemsize(array))
            return "DLPack needs strides that are multiples of the element's size";
    return NULL;
}

FUNCTION(to_dlpack) {
    view *from;
    int is_versioned, is_copy;
    dl_tensor tensor = {.lanes = 1};
    PARSE("O&(ii)pp", to_view, &from, &tensor.device_type, &tensor.device_id, &is_versioned,
          &is_copy);
    const char *reason = why_not_exportable(from, is_versioned);
    if (reason)
        return PyErr_Format(PyExc_BufferError, "%s", reason);
    exported_array *made = malloc(sizeof *made);
    if (!made)
        return PyErr_NoMemory();
    gs_array *array = gs_array_retain(from->array);
    made->array = array;
    int64_t size = (int64_t)gs_array_itemsize(array);
    tensor.data = gs_array_data(array);
    tensor.ndim = gs_array_ndim(array);
    tensor.kind = kind_of(gs_array_dtype(array));
    tensor.bits = (uint8_t)(CHAR_BIT * size);
    tensor.shape = made->shape;
    tensor.strides = made->strides;
    for (int d = 0; d < tensor.ndim; d++) {
        made->shape[d] = gs_array_shape(array)[d];
        made->strides[d] = gs_array_strides(array)[d] / size;
    }
    uint64_t flags = (from->is_read_only ? DL_READ_ONLY : 0) | (is_copy ? DL_IS_COPY : 0);
    made->plain = (dl_plain){.tensor = tensor, .context = made, .deleter = delete_plain};
    made->versioned = (dl_versioned){.major = 1,
                                     .minor = 0,
                                     .context = made,
                                     .deleter = delete_versioned,
                                     .flags = flags,
                                     .tensor = tensor};
    PyObject *capsule = is_versioned
                            ? PyCapsule_New(&made->versioned, VERSIONED, release_unconsumed)
                            : PyCapsule_New(&made->plain, PLAIN, release_unconsumed);
    if (!capsule)
        free_exported(made);
    return capsule;
}

PyMethodDef dlpack_functions[] = {ENTRY(from_dlpack), ENTRY(to_dlpack), {0}};
