/* Arguments of expressions and kernels.
 *
 * The gs_arg_* functions only fill in a struct. They never block or fail: the call that receives an
 * argument checks it. */
#ifndef GRIDSTRIDE_ARG_H
#define GRIDSTRIDE_ARG_H

#include "array.h"

#define GS_MAX_ARGS 128

typedef enum gs_arg_kind {
    GS_ARG_ARRAY = 1,
    GS_ARG_INT = 2,
    GS_ARG_REAL = 3,
    GS_ARG_COMPLEX = 4,
    GS_ARG_SCALAR = 5,
    GS_ARG_STRUCT = 6,
    GS_ARG_BYTES = 7,
    GS_ARG_HOST_IN = 8,
    GS_ARG_HOST_OUT = 9,
    GS_ARG_HOST_INOUT = 10
} gs_arg_kind;

/* One argument, made by a gs_arg_* function. It owns nothing: its name and whatever it points to
 * must stay valid until the call that receives it returns. */
typedef struct gs_arg {
    const char *name; /* a C identifier; a kernel's arguments need one only for gs_plan_set */
    gs_arg_kind kind;
    gs_dtype dtype;
    const void *pointer;   /* the array, the value or the host buffer */
    const gs_struct *type; /* for GS_ARG_STRUCT */
    uint64_t bytes;        /* for GS_ARG_BYTES and host buffers */
    int64_t integer;       /* for GS_ARG_INT */
    double real, imag;     /* for GS_ARG_REAL and GS_ARG_COMPLEX */
} gs_arg;

/* Expands to the two parameters `args, arg_count`, in C only. For example: GS_ARGS(gs_arg_real("a",
 * 2), gs_arg_array("x", x)). */
#define GS_ARGS(...)                                                                               \
    ((const gs_arg[]){__VA_ARGS__}), (sizeof((const gs_arg[]){__VA_ARGS__}) / sizeof(gs_arg))

/* An array, which the code may read and write. A 0-d array serves as a scalar that stays on the
 * device. The argument does not retain the array. */
GS_API gs_arg gs_arg_array(const char *name, const gs_array *array);

/* An integer with no type of its own, like Python's. It takes the type of the array that it is
 * combined with in an expression, or of the kernel's parameter. The receiving call fails with
 * GS_ERROR_TYPE if the value does not fit that type. */
GS_API gs_arg gs_arg_int(const char *name, int64_t value);

/* A real number with no precision of its own, like Python's. It takes the precision of the array
 * that it is combined with in an expression, or of the kernel's parameter. */
GS_API gs_arg gs_arg_real(const char *name, double value);

/* A complex number with no precision of its own, like Python's. It takes the precision of the array
 * that it is combined with in an expression, or of the kernel's parameter. */
GS_API gs_arg gs_arg_complex(const char *name, double real, double imag);

/* A number that keeps the type `dtype`. The receiving call copies it from `value`. */
GS_API gs_arg gs_arg_scalar(const char *name, gs_dtype dtype, const void *value);

/* A struct of the given type. The receiving call copies it from `value`. */
GS_API gs_arg gs_arg_struct(const char *name, const gs_struct *type, const void *value);

/* For gs_launch only: the raw bytes of a parameter, such as a struct or a device pointer. The
 * launch copies them from `value`, and fails with GS_ERROR_TYPE unless `bytes` is the parameter's
 * size. */
GS_API gs_arg gs_arg_bytes(const char *name, const void *value, size_t bytes);

/* For gs_launch only: a host buffer that is copied to the device before the kernel runs. The kernel
 * gets a pointer to the copy, and the launch blocks. `bytes` may be 0. */
GS_API gs_arg gs_arg_in(const void *host, size_t bytes);

/* For gs_launch only: a host buffer that is filled after the kernel has run. The kernel gets a
 * pointer to uninitialised device memory, and the launch blocks. `bytes` may be 0. */
GS_API gs_arg gs_arg_out(void *host, size_t bytes);

/* For gs_launch only: a host buffer that is copied to the device before the kernel runs, and back
 * afterwards. The kernel gets a pointer to the copy, and the launch blocks. `bytes` may be 0. */
GS_API gs_arg gs_arg_inout(void *host, size_t bytes);

#endif
