/* CallBase, the base class of _call.py's Call.
 *
 * Every algorithm must find each operand's library and device, choose a stream, make a View of each
 * array, and allocate the result. Written in Python, that would be most of the time of a small
 * call. So the usual cases are done here. Every other case, and every error message, is handed to a
 * method of Call or of the operand's Library (_libraries.py). */
#include "core.h"

#include <structmember.h>

enum { MOST_KEPT = 8 };

typedef struct call {
    PyObject ob_base;
    PyObject *s;       /* the capsule of the stream that the call runs on */
    PyObject *stream;  /* the same stream, as a Stream */
    PyObject *library; /* the Library that makes the results */
    PyObject *others;  /* a list of the other streams to order with this one, or NULL */
    char borrows;      /* the views last only for this call; see foreign_memory */

    /* Finding an operand's device already exports it. The first few exports are kept for
     * view_of(). */
    int kept_count;
    struct {
        PyObject *operand, *exported;
    } kept[MOST_KEPT];
} call;

/* Objects of the package, which call_setup() receives from _call.py. */
static PyObject *libraries;          /* LIBRARIES: the Library of each type of array */
static PyObject *interface_library;  /* INTERFACE: the Library for the CUDA array interface */
static PyObject *dlpack_device_name; /* _dlpack.device_name */
static PyObject *thread;             /* the state of the current thread, from _streams.py */

/* The attributes that this file looks up. Each gets an interned string, `<name>_name`. */
/* clang-format off */
#define NAMES(X)                                                                                   \
    X(export) X(slow_tests) X(device) X(view) X(empty) X(_arrange) X(_rejoin) X(_refuse_device)    \
    X(_convert) X(_refuse_destination) X(_other_argument) X(_typed_result) X(_check_unwritten)     \
    X(entered) X(address) X(stream) X(_handle) X(_check_shared) X(_follow) X(__cuda_array_interface__)
/* clang-format on */
#define DECLARE(name) static PyObject *name##_name;
NAMES(DECLARE)

/* Calls object.name(...). */
#define CALL_METHOD(object, name, ...)                                                             \
    PyObject_CallMethodObjArgs((PyObject *)(object), name##_name, __VA_ARGS__, NULL)

/* The operand's Library, or None if it is not an array, as library_of in _libraries.py gives. The
 * reference is borrowed, which is safe because the table never drops an entry. */
static PyObject *library_of(PyObject *operand) {
    PyObject *kind = (PyObject *)Py_TYPE(operand);
    PyObject *library = PyDict_GetItem(libraries, kind);
    if (!library) {
        library = PyObject_GetItem(libraries, kind); /* which calls __missing__ to add the type */
        Py_XDECREF(library);
    }
    bool is_usual = operand == Py_None || PyFloat_CheckExact(operand) || PyLong_CheckExact(operand);
    if (library == Py_None && !is_usual && PyObject_HasAttr(operand, __cuda_array_interface___name))
        return interface_library;
    return library;
}

/* Whether one of the Library's `slow_tests` holds for the operand, or raises. */
static bool needs_slow_path(PyObject *library, PyObject *operand) {
    PyObject *tests = PyObject_GetAttr(library, slow_tests_name);
    bool found = !tests;
    for (Py_ssize_t k = 0; !found && k < PyTuple_Size(tests); k++) {
        PyObject *answer = PyObject_CallFunctionObjArgs(PyTuple_GetItem(tests, k), operand, NULL);
        found = answer != Py_False;
        Py_XDECREF(answer);
    }
    Py_XDECREF(tests);
    return found;
}

/* Tries the Library's fast `export`, which gives a DLPack capsule or a View. If that is not
 * possible it returns None, and the Library's methods must then do the work or report the problem.
 * It returns NULL only for an error such as KeyboardInterrupt. */
static PyObject *try_export(PyObject *library, PyObject *operand) {
    PyObject *exported = NULL;
    if (!needs_slow_path(library, operand)) {
        PyObject *export = PyObject_GetAttr(library, export_name);
        if (export && export != Py_None)
            exported = PyObject_CallFunctionObjArgs(export, operand, NULL);
        Py_XDECREF(export);
    }
    if (exported || (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)))
        return exported;
    PyErr_Clear();
    return Py_NewRef(Py_None);
}

/* The name of the operand's device. `exported` is what try_export() gave. The name for the latest
 * DLPack device is remembered. */
static PyObject *device_of(PyObject *library, PyObject *operand, PyObject *exported) {
    static int last_kind, last_index;
    static PyObject *last_name;
    int kind, index;
    if (exported == Py_None)
        return CALL_METHOD(library, device, operand);
    if (Py_TYPE(exported) == view_type)
        return PyUnicode_FromString(gs_array_device(((view *)exported)->array));
    if (!dlpack_device(exported, &kind, &index))
        return NULL;
    if (kind == DLPACK_MANAGED) /* NumPy can hold managed memory too, so ask the Library */
        return CALL_METHOD(library, device, operand);
    if (!last_name || kind != last_kind || index != last_index) {
        PyObject *name = PyObject_CallFunction(dlpack_device_name, "ii", kind, index);
        Py_XDECREF(last_name);
        last_name = name;
        last_kind = kind;
        last_index = index;
    }
    return Py_XNewRef(last_name);
}

/* If the operand is an array, adds its Library to the list `found`. Sets `*device` to its device if
 * that is still None, and otherwise checks that they agree. Returns false after an error. */
static bool add_operand(call *self, PyObject *operand, PyObject *found, PyObject **device) {
    PyObject *library = library_of(operand);
    if (!library || library == Py_None)
        return library != NULL;
    PyObject *exported = try_export(library, operand);
    PyObject *its_device = exported ? device_of(library, operand, exported) : NULL;
    if (its_device && self->kept_count < MOST_KEPT) {
        self->kept[self->kept_count].operand = Py_NewRef(operand);
        self->kept[self->kept_count++].exported = Py_NewRef(exported);
    }
    if (its_device && *device == Py_None) {
        Py_DECREF(Py_None);
        *device = Py_NewRef(its_device);
    } else if (its_device && PyObject_RichCompareBool(its_device, *device, Py_EQ) == 0) {
        Py_DecRef(CALL_METHOD(self, _refuse_device, its_device, *device));
    }
    Py_XDECREF(exported);
    Py_XDECREF(its_device);
    if (PyErr_Occurred())
        return false;
    return PySequence_Contains(found, library) || PyList_Append(found, library) == 0;
}

/* The usual case of Call._arrange: all arrays are on a GPU and come from one library that has
 * streams, and no `with stream:` is active. The call then runs on that library's current stream. In
 * any other case this returns None. */
static PyObject *take_their_stream(call *self, PyObject *found, PyObject *device) {
    if (PyList_Size(found) != 1 || PyUnicode_CompareWithASCIIString(device, "cpu") == 0)
        return Py_NewRef(Py_None);
    PyObject *library = PyList_GetItem(found, 0);
    PyObject *entered = PyObject_GetAttr(thread, entered_name);
    if (!entered)
        return NULL;
    PyObject *stream =
        PyDict_Size(entered) ? Py_NewRef(Py_None) : CALL_METHOD(library, stream, device);
    Py_DECREF(entered);
    if (!stream || stream == Py_None)
        return stream;
    self->stream = stream;
    self->library = Py_NewRef(library);
    self->borrows = true;
    self->s = PyObject_GetAttr(stream, _handle_name);
    return Py_XNewRef(self->s);
}

/* Chooses the call's stream. Returns false after an error. */
static bool choose_stream(call *self, PyObject *found, PyObject *device, PyObject *keep) {
    PyObject *done = keep == Py_False ? take_their_stream(self, found, device) : Py_NewRef(Py_None);
    if (done == Py_None) {
        Py_DECREF(done);
        done = CALL_METHOD(self, _arrange, found, device, keep);
    }
    bool is_chosen = done != NULL;
    Py_XDECREF(done);
    return is_chosen;
}

/* __init__(operands, device=None, keep=False) */
static int call_start(call *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"operands", "device", "keep", NULL};
    PyObject *given;
    PyObject *device = Py_None;
    PyObject *keep = Py_False;
    if (!keywords && PyTuple_Size(args) == 1)
        given = PyTuple_GetItem(args, 0);
    else if (!PyArg_ParseTupleAndKeywords(args, keywords, "O|OO", names, &given, &device, &keep))
        return -1;
    PyObject *operands = PySequence_Tuple(given);
    PyObject *found = operands ? PyList_New(0) : NULL;
    bool ok = found != NULL;
    Py_INCREF(device);
    for (Py_ssize_t k = 0; ok && k < PyTuple_Size(operands); k++)
        ok = add_operand(self, PyTuple_GetItem(operands, k), found, &device);
    ok = ok && choose_stream(self, found, device, keep);
    Py_DECREF(device);
    Py_XDECREF(operands);
    Py_XDECREF(found);
    return ok ? 0 : -1;
}

static void call_free(call *self) {
    PyTypeObject *type = Py_TYPE((PyObject *)self);
    for (int k = 0; k < self->kept_count; k++) {
        Py_DECREF(self->kept[k].operand);
        Py_DECREF(self->kept[k].exported);
    }
    Py_XDECREF(self->s);
    Py_XDECREF(self->stream);
    Py_XDECREF(self->library);
    Py_XDECREF(self->others);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

/* Makes a View of an array, from its kept export if there is one. */
static PyObject *view_of(call *self, PyObject *library, PyObject *operand) {
    gs_stream *stream;
    PyObject **kept = NULL;
    PyObject *made = NULL;
    for (int k = 0; k < self->kept_count && !kept; k++)
        if (self->kept[k].operand == operand)
            kept = &self->kept[k].exported;
    PyObject *exported = kept ? Py_NewRef(*kept) : try_export(library, operand);
    if (!exported || Py_TYPE(exported) == view_type)
        return exported;
    if (exported == Py_None)
        made =
            CALL_METHOD(library, view, operand, self->stream, self->borrows ? Py_True : Py_False);
    else if (to_stream(self->s, &stream))
        made = dlpack_view(stream, exported, self->borrows);
    /* A capsule can be consumed only once, so an operand that comes again gets the same view. */
    if (made && kept) {
        Py_DECREF(*kept);
        *kept = Py_NewRef(made);
    }
    Py_DECREF(exported);
    return made;
}

/* ---- The methods, which _core.pyi describes */

#define METHOD(name)                                                                               \
    static PyObject *call_##name(call *self, PyObject *const *args UNUSED, Py_ssize_t count UNUSED)

/* Argument k, or None if it was not given. */
#define OPTIONAL(k) (count > (k) ? args[k] : Py_None)

/* Returns with a TypeError unless there are at least this many arguments. */
#define NEED(least)                                                                                \
    do {                                                                                           \
        if (count < (least))                                                                       \
            return PyErr_Format(PyExc_TypeError, "%s takes %d arguments", __func__, least);        \
    } while (0)

METHOD(__enter__) {
    return Py_NewRef((PyObject *)self);
}

METHOD(__exit__) {
    return self->others ? CALL_METHOD(self, _rejoin, self->others) : Py_NewRef(Py_None);
}

METHOD(source) {
    NEED(1);
    PyObject *library = library_of(args[0]);
    if (library == Py_None)
        return CALL_METHOD(self, _convert, args[0], OPTIONAL(1));
    return library ? view_of(self, library, args[0]) : NULL;
}

static PyObject *destination(call *self, PyObject *out) {
    PyObject *library = library_of(out);
    if (library == Py_None)
        return CALL_METHOD(self, _refuse_destination, out);
    return library ? view_of(self, library, out) : NULL;
}

METHOD(destination) {
    NEED(1);
    return destination(self, args[0]);
}

METHOD(argument) {
    NEED(2);
    if (PyFloat_CheckExact(args[1]))
        return Py_NewRef(args[1]);
    PyObject *library = library_of(args[1]);
    PyObject *made = library && library != Py_None ? view_of(self, library, args[1]) : NULL;
    if (made || (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_TypeError)))
        return made;
    PyErr_Clear(); /* _other_argument raises it again, with the argument's name */
    return CALL_METHOD(self, _other_argument, args[0], args[1]);
}

METHOD(named) {
    NEED(2);
    PyObject *named = PyDict_New();
    PyObject *pair[2]; /* a name and its value */
    Py_ssize_t position = 0;
    while (named && PyDict_Next(args[1], &position, &pair[0], &pair[1])) {
        PyObject *value = call_argument(self, pair, 2);
        bool is_array = value && Py_TYPE(value) == view_type;
        /* The code must not write to a read-only array, or to a temporary copy of a list. */
        if (is_array && ((view *)value)->is_read_only)
            Py_DecRef(CALL_METHOD(self, _check_unwritten, args[0], pair[0]));
        else if (is_array && library_of(pair[1]) == Py_None)
            Py_DecRef(CALL_METHOD(self, _check_shared, args[0], pair[0], pair[1]));
        if (PyErr_Occurred() || PyDict_SetItem(named, pair[0], value))
            Py_CLEAR(named);
        Py_XDECREF(value);
    }
    return named;
}

/* Makes a View of a result that the Library has just allocated. Its layout is known, so only its
 * address is needed, if the Library has a fast way to get that. */
static PyObject *view_of_new(call *self, PyObject *made, PyObject *shape, PyObject *type) {
    gs_stream *stream;
    foreign_memory m = {.owner = made, .is_borrowed = self->borrows};
    PyObject *locate = PyObject_GetAttr(self->library, address_name);
    PyObject *dst = NULL;
    PyObject *address =
        locate && locate != Py_None ? PyObject_CallFunctionObjArgs(locate, made, NULL) : NULL;
    if (locate == Py_None)
        dst = destination(self, made);
    else if (address && to_address(address, &m.data) && to_type(type, &m.type) &&
             to_extents(shape, &m.shape) && to_stream(self->s, &stream))
        dst = view_wrap(stream, &m);
    Py_XDECREF(locate);
    Py_XDECREF(address);
    return dst;
}

METHOD(result) {
    NEED(2);
    PyObject *out = OPTIONAL(2);
    PyObject *dtype = OPTIONAL(3);
    if (dtype != Py_None)
        return CALL_METHOD(self, _typed_result, args[0], out, dtype);
    PyObject *made = out == Py_None
                         ? CALL_METHOD(self->library, empty, args[0], args[1], self->stream)
                         : Py_NewRef(out);
    /* The library may have queued the allocation on its own stream, which ours has followed only up
     * to the start of the call. */
    if (made && out == Py_None && self->others) {
        Py_DecRef(CALL_METHOD(self, _follow, self->others));
        if (PyErr_Occurred())
            Py_CLEAR(made);
    }
    if (!made)
        return NULL;
    PyObject *dst =
        out == Py_None ? view_of_new(self, made, args[0], args[1]) : destination(self, out);
    PyObject *both = dst ? PyTuple_Pack(2, made, dst) : NULL;
    Py_DECREF(made);
    Py_XDECREF(dst);
    return both;
}

#define FAST(name)                                                                                 \
    { #name, (PyCFunction)(void (*)(void))call_##name, METH_FASTCALL }

static PyMethodDef methods[] = {FAST(__enter__), FAST(__exit__), FAST(source), FAST(destination),
                                FAST(argument),  FAST(named),    FAST(result), {0}};

static PyMemberDef members[] = {{"s", T_OBJECT_EX, offsetof(call, s)},
                                {"stream", T_OBJECT_EX, offsetof(call, stream)},
                                {"library", T_OBJECT_EX, offsetof(call, library)},
                                {"_others", T_OBJECT_EX, offsetof(call, others)},
                                {"_borrow", T_BOOL, offsetof(call, borrows)},
                                {0}};

static PyType_Slot slots[] = {{Py_tp_init, (void *)call_start},
                              {Py_tp_dealloc, (void *)call_free},
                              {Py_tp_methods, methods},
                              {Py_tp_members, members},
                              {0}};

PyType_Spec call_spec = {.name = "gridstride._core.CallBase",
                         .basicsize = sizeof(call),
                         .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                         .slots = slots};

FUNCTION(call_setup) {
    PARSE("O!OOO", &PyDict_Type, &libraries, &interface_library, &dlpack_device_name, &thread);
    Py_INCREF(interface_library);
    Py_INCREF(thread);
    Py_INCREF(libraries);
    Py_INCREF(dlpack_device_name);
#define INTERN(name)                                                                               \
    name##_name = PyUnicode_InternFromString(#name);                                               \
    if (!name##_name)                                                                              \
        return NULL;
    NAMES(INTERN)
    return Py_NewRef(Py_None);
}

PyMethodDef call_functions[] = {ENTRY(call_setup), {0}};
