/* The base of _call.py's Call: what it does for each operand in the usual case, which would be most
 * of a call's time in Python. Anything else goes to that class's methods, or to the Library's. */
#include "core.h"

#include <structmember.h>

enum { MOST_KEPT = 8, DLPACK_MANAGED = 13 };

typedef struct call {
    PyObject_HEAD PyObject *s, *stream, *library, *others;
    char borrows;
    int kept_count;
    struct {
        PyObject *operand, *exported;
    } kept[MOST_KEPT];
} call;

static PyObject *libraries, *interface_library, *namer, *thread; /* from _call.py, by call_setup */

/* clang-format off */
#define NAMES(X)                                                                                   \
    X(export) X(doubts) X(device) X(view) X(empty) X(_arrange) X(_rejoin) X(_refuse_device)        \
    X(_convert) X(_refuse_destination) X(_other_argument) X(_typed_result) X(_check_unwritten)     \
    X(entered) X(address) X(stream) X(_handle) X(_check_shared) X(_follow) X(__cuda_array_interface__)
/* clang-format on */
#define DECLARE(name) static PyObject *name##_name;
NAMES(DECLARE)
#define SEND(object, name, ...)                                                                    \
    PyObject_CallMethodObjArgs((PyObject *)(object), name##_name, __VA_ARGS__, NULL)

/* As in _libraries.py: the operand's Library, or None. It is borrowed, since the table forgets
 * nothing. */
static PyObject *library_of(PyObject *operand) {
    PyObject *kind = (PyObject *)Py_TYPE(operand);
    PyObject *library = PyDict_GetItem(libraries, kind);
    if (!library && (library = PyObject_GetItem(libraries, kind)))
        Py_DECREF(library);
    bool is_usual = operand == Py_None || PyFloat_CheckExact(operand) || PyLong_CheckExact(operand);
    if (library == Py_None && !is_usual && PyObject_HasAttr(operand, __cuda_array_interface___name))
        return interface_library;
    return library;
}

static bool is_in_doubt(PyObject *library, PyObject *operand) {
    PyObject *doubts = PyObject_GetAttr(library, doubts_name);
    bool found = !doubts;
    for (Py_ssize_t k = 0; !found && k < PyTuple_Size(doubts); k++) {
        PyObject *answer = PyObject_CallFunctionObjArgs(PyTuple_GetItem(doubts, k), operand, NULL);
        found = answer != Py_False;
        Py_XDECREF(answer);
    }
    Py_XDECREF(doubts);
    return found;
}

/* A capsule or a view; or None, where the Library's methods must do the work or name the fault. */
static PyObject *try_export(PyObject *library, PyObject *operand) {
    PyObject *exported = NULL;
    PyObject *export = NULL;
    if (!is_in_doubt(library, operand) && (export = PyObject_GetAttr(library, export_name)) &&
        export != Py_None)
        exported = PyObject_CallFunctionObjArgs(export, operand, NULL);
    Py_XDECREF(export);
    if (exported || (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)))
        return exported;
    PyErr_Clear();
    return Py_NewRef(Py_None);
}

static PyObject *device_of(PyObject *library, PyObject *operand, PyObject *exported) {
    static int last_kind, last_index;
    static PyObject *last_name;
    int kind, index;
    if (exported == Py_None)
        return SEND(library, device, operand);
    if (Py_TYPE(exported) == view_type)
        return PyUnicode_FromString(gs_array_device(((view *)exported)->array));
    if (!dlpack_device(exported, &kind, &index))
        return NULL;
    if (kind == DLPACK_MANAGED) /* which NumPy may hold as well */
        return SEND(library, device, operand);
    if (!last_name || kind != last_kind || index != last_index) {
        PyObject *name = PyObject_CallFunction(namer, "ii", kind, index);
        Py_XDECREF(last_name);
        last_name = name;
        last_kind = kind;
        last_index = index;
    }
    return Py_XNewRef(last_name);
}

/* Adds the operand's library to `found`, and sets or checks *device. */
static bool survey(call *self, PyObject *operand, PyObject *found, PyObject **device) {
    PyObject *library = library_of(operand);
    if (!library || library == Py_None)
        return library;
    PyObject *exported = try_export(library, operand);
    PyObject *where = exported ? device_of(library, operand, exported) : NULL;
    if (where && self->kept_count < MOST_KEPT) {
        self->kept[self->kept_count].operand = Py_NewRef(operand);
        self->kept[self->kept_count++].exported = Py_NewRef(exported);
    }
    if (where && *device == Py_None) {
        Py_DECREF(Py_None);
        *device = Py_NewRef(where);
    } else if (where && PyObject_RichCompareBool(where, *device, Py_EQ) == 0) {
        Py_DecRef(SEND(self, _refuse_device, where, *device));
    }
    Py_XDECREF(exported);
    Py_XDECREF(where);
    return !PyErr_Occurred() &&
           (PySequence_Contains(found, library) || !PyList_Append(found, library));
}

/* The usual case of _arrange: one library, which has streams, and no `with`. Gives None otherwise.
 */
static PyObject *take_their_stream(call *self, PyObject *found, PyObject *device) {
    if (PyList_Size(found) != 1 || PyUnicode_CompareWithASCIIString(device, "cpu") == 0)
        return Py_NewRef(Py_None);
    PyObject *library = PyList_GetItem(found, 0);
    PyObject *entered = PyObject_GetAttr(thread, entered_name);
    PyObject *stream = !entered               ? NULL
                       : PyDict_Size(entered) ? Py_NewRef(Py_None)
                                              : SEND(library, stream, device);
    Py_XDECREF(entered);
    if (!stream || stream == Py_None)
        return stream;
    self->stream = stream;
    self->library = Py_NewRef(library);
    self->borrows = true;
    self->s = PyObject_GetAttr(stream, _handle_name);
    return Py_XNewRef(self->s);
}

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
    bool is_well = found;
    Py_INCREF(device);
    for (Py_ssize_t k = 0; is_well && k < PyTuple_Size(operands); k++)
        is_well = survey(self, PyTuple_GetItem(operands, k), found, &device);
    PyObject *done = !is_well           ? NULL
                     : keep == Py_False ? take_their_stream(self, found, device)
                                        : Py_NewRef(Py_None);
    if (done == Py_None) {
        Py_DECREF(done);
        done = SEND(self, _arrange, found, device, keep);
    }
    Py_DECREF(device);
    Py_XDECREF(operands);
    Py_XDECREF(found);
    Py_XDECREF(done);
    return done ? 0 : -1;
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
        made = SEND(library, view, operand, self->stream, self->borrows ? Py_True : Py_False);
    else if (to_stream(self->s, &stream))
        made = dlpack_view(stream, exported, self->borrows);
    /* A capsule serves once, so an operand that comes again gets the same view. */
    if (made && kept) {
        Py_DECREF(*kept);
        *kept = Py_NewRef(made);
    }
    Py_DECREF(exported);
    return made;
}

#define METHOD(name)                                                                               \
    static PyObject *call_##name(call *self, PyObject *const *args UNUSED, Py_ssize_t count UNUSED)
#define OPTIONAL(k) (count > (k) ? args[k] : Py_None)
#define NEED(least)                                                                                \
    do {                                                                                           \
        if (count < (least))                                                                       \
            return PyErr_Format(PyExc_TypeError, "%s takes %d arguments", __func__, least);        \
    } while (0)

METHOD(__enter__) {
    return Py_NewRef((PyObject *)self);
}

METHOD(__exit__) {
    return self->others ? SEND(self, _rejoin, self->others) : Py_NewRef(Py_None);
}

METHOD(source) {
    NEED(1);
    PyObject *library = library_of(args[0]);
    if (library == Py_None)
        return SEND(self, _convert, args[0], OPTIONAL(1));
    return library ? view_of(self, library, args[0]) : NULL;
}

static PyObject *destination(call *self, PyObject *out) {
    PyObject *library = library_of(out);
    if (library == Py_None)
        return SEND(self, _refuse_destination, out);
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
    PyErr_Clear(); /* it comes again, with the argument's name */
    return SEND(self, _other_argument, args[0], args[1]);
}

METHOD(named) {
    NEED(2);
    PyObject *named = PyDict_New();
    PyObject *pair[2];
    for (Py_ssize_t place = 0; named && PyDict_Next(args[1], &place, &pair[0], &pair[1]);) {
        PyObject *value = call_argument(self, pair, 2);
        bool is_array = value && Py_TYPE(value) == view_type;
        if (is_array && ((view *)value)->is_read_only)
            Py_DecRef(SEND(self, _check_unwritten, args[0], pair[0]));
        else if (is_array && library_of(pair[1]) == Py_None)
            Py_DecRef(SEND(self, _check_shared, args[0], pair[0], pair[1]));
        if (PyErr_Occurred() || PyDict_SetItem(named, pair[0], value))
            Py_CLEAR(named);
        Py_XDECREF(value);
    }
    return named;
}

/* Its layout is known, so a library need only say where it is. */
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
        return SEND(self, _typed_result, args[0], out, dtype);
    PyObject *made = out == Py_None ? SEND(self->library, empty, args[0], args[1], self->stream)
                                    : Py_NewRef(out);
    /* Their allocation may be queued on their stream, which ours has followed only up to the call.
     */
    if (made && out == Py_None && self->others) {
        Py_DecRef(SEND(self, _follow, self->others));
        if (PyErr_Occurred())
            Py_CLEAR(made);
    }
    PyObject *dst = !made            ? NULL
                    : out == Py_None ? view_of_new(self, made, args[0], args[1])
                                     : destination(self, out);
    PyObject *both = dst ? PyTuple_Pack(2, made, dst) : NULL;
    Py_XDECREF(made);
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

PyType_Spec call_spec = {"gridstride._core.CallBase", sizeof(call), 0,
                         Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                         (PyType_Slot[]){{Py_tp_init, (void *)call_start},
                                         {Py_tp_dealloc, (void *)call_free},
                                         {Py_tp_methods, methods},
                                         {Py_tp_members, members},
                                         {0}}};

FUNCTION(call_setup) {
    PARSE("O!OOO", &PyDict_Type, &libraries, &interface_library, &namer, &thread);
    Py_INCREF(interface_library);
    Py_INCREF(thread);
    Py_INCREF(libraries);
    Py_INCREF(namer);
#define INTERN(name)                                                                               \
    if (!(name##_name = PyUnicode_InternFromString(#name)))                                        \
        return NULL;
    NAMES(INTERN)
    return Py_NewRef(Py_None);
}

PyMethodDef call_functions[] = {ENTRY(call_setup), {0}};
