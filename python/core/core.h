/* gridstride._core: the C API as Python functions, with their arguments in the same order.
 *
 * It is private to the package, which chooses streams, shapes and types. _core.pyi describes it. */
#ifndef GS_PYTHON_CORE_H
#define GS_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#include <gridstride.h>
#include <stdbool.h>

#define UNUSED __attribute__((unused))
#define FUNCTION(name) static PyObject *py_##name(PyObject *module UNUSED, PyObject *args)
#define ENTRY(name)                                                                                \
    { #name, py_##name, METH_VARARGS }

/* Returns from a FUNCTION unless its arguments fit the format of PyArg_ParseTuple. */
#define PARSE(...)                                                                                 \
    do {                                                                                           \
        if (!PyArg_ParseTuple(args, __VA_ARGS__))                                                  \
            return NULL;                                                                           \
    } while (0)

extern PyMethodDef algorithm_functions[], call_functions[], dlpack_functions[], kernel_functions[],
    stream_functions[], view_functions[];

/* ---- Calls */

/* Tells whether the status is GS_OK, and otherwise raises the library's error. */
bool succeeded(gs_status status);

/* Raises one of the classes in _errors.py. The format is PyErr_Format's. */
void raise_error(const char *kind, const char *format, ...);

/* As succeeded(), for a call that is made with the GIL released. It must touch no Python object. */
#define UNLOCKED(call) (unlock(), succeeded(relock(call)))
void unlock(void);
gs_status relock(gs_status status);

/* The same, as the result of a FUNCTION that gives None. */
#define RUN(call) (UNLOCKED(call) ? Py_NewRef(Py_None) : NULL)

/* ---- Views: the Python objects that hold a gs_array */

typedef struct view {
    PyObject_HEAD gs_array *array;
    PyObject *type;   /* a gs_dtype, or for a struct a tuple that starts with its capsule */
    PyObject *lender; /* keeps borrowed memory alive, where the array itself does not */
    bool is_read_only;
} view;

extern PyTypeObject *view_type;
extern PyType_Spec view_spec, call_spec;

/* Takes over `array`, on failure too. */
PyObject *view_new(gs_array *array, PyObject *type, PyObject *lender, bool is_read_only);

typedef struct extents {
    int count;
    int64_t each[GS_MAX_DIMS];
} extents;

typedef struct element_type {
    gs_dtype dtype;
    const gs_struct *record;
    PyObject *object;
} element_type;

typedef struct foreign_memory {
    void *data;
    element_type type;
    extents shape, strides; /* with no strides it is in C order */
    PyObject *owner;
    int is_read_only;
    /* Borrowed memory is let go with the view, at once. Otherwise it is held until the library has
     * dropped the array and its work is done. */
    int is_borrowed;
} foreign_memory;

PyObject *view_wrap(gs_stream *stream, const foreign_memory *memory);

/* Of a capsule that a producer gave, which it consumes. */
PyObject *dlpack_view(gs_stream *stream, PyObject *capsule, bool is_borrowed);
bool dlpack_device(PyObject *capsule, int *kind, int *index);

/* ---- Converters, for "O&". What they give is borrowed from the Python object. */

enum { MAX_STRINGS = 256 };

typedef struct strings {
    const char *each[MAX_STRINGS + 1];
} strings;

typedef struct code_options {
    gs_code_options options;
    strings include_dirs;
} code_options;

typedef struct arguments {
    size_t count;
    gs_arg each[GS_MAX_ARGS];
} arguments;

int to_stream(PyObject *capsule, gs_stream **stream);
int to_view(PyObject *object, view **result);
int to_source(PyObject *object, const gs_array **array);
int to_destination(PyObject *object, gs_array **array); /* None gives NULL */
int to_type(PyObject *object, element_type *type);
int to_address(PyObject *number, void **address);
int to_unsigned(PyObject *number, uint64_t *value);
int to_extents(PyObject *tuple, extents *result);
int to_strings(PyObject *tuple, strings *result);
int to_code_options(PyObject *object, code_options *result);
int to_argument(PyObject *object, gs_arg *arg);
int to_arguments(PyObject *dict_or_tuple, arguments *result);

PyObject *from_extents(int count, const int64_t *each);

/* ---- gs_map_result, with its latest answers remembered */

/* With an operator it is gs_map_fold_result. */
bool describe_map(gs_dtype *dtype, extents *shape, const char *text, const arguments *args,
                  const gs_op *op, const gs_code_options *options);

#endif
