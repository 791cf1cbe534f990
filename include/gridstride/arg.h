/* Arguments of expressions and kernels. */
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

/* Made by the functions below. It owns nothing: what it points to must last for the call. */
typedef struct gs_arg {
    const char *name; /* a C identifier; a kernel's arguments need one only for gs_plan_set */
    gs_arg_kind kind;
    gs_dtype dtype;
    const void *pointer; /* the array, the value or the host buffer */
    const gs_struct *type;
    uint64_t bytes;
    int64_t integer;
    double real, imag;
} gs_arg;

/* Stands for the pair `args, arg_count` in C: GS_ARGS(gs_arg_real("a", 2), gs_arg_array("x", x)).
 */
#define GS_ARGS(...)                                                                               \
    ((const gs_arg[]){__VA_ARGS__}), (sizeof((const gs_arg[]){__VA_ARGS__}) / sizeof(gs_arg))

/* An array, which the code may read and write. A 0-d one is a scalar that stays on the device. */
GS_API gs_arg gs_arg_array(const char *name, const gs_array *array);

/* Numbers with no type of their own, like Python's. Each takes the type of what it meets: an array
 * in an expression, or a kernel's parameter. An integer that does not fit that type is an error. */
GS_API gs_arg gs_arg_int(const char *name, int64_t value);
GS_API gs_arg gs_arg_real(const char *name, double value);
GS_API gs_arg gs_arg_complex(const char *name, double real, double imag);

/* A value that keeps its type. */
GS_API gs_arg gs_arg_scalar(const char *name, gs_dtype dtype, const void *value);
GS_API gs_arg gs_arg_struct(const char *name, const gs_struct *type, const void *value);

/* For gs_launch only: a parameter's raw bytes, such as a struct or a device pointer. */
GS_API gs_arg gs_arg_bytes(const char *name, const void *value, size_t bytes);

/* For gs_launch only: a host buffer that is copied to the device before the kernel, back after it,
 * or both. The kernel gets a pointer, and the launch blocks. */
GS_API gs_arg gs_arg_in(const void *host, size_t bytes);
GS_API gs_arg gs_arg_out(void *host, size_t bytes);
GS_API gs_arg gs_arg_inout(void *host, size_t bytes);

#endif
