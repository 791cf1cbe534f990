/* Matrix products. */
#ifndef GRIDSTRIDE_MATMUL_H
#define GRIDSTRIDE_MATMUL_H

#include "algorithm.h"

/* What may be done for speed. The first two have the same error bound. */
typedef enum gs_matmul_mode {
    GS_MATMUL_AUTO = 0,  /* tensor cores where they pay, with f32 split into 16-bit halves */
    GS_MATMUL_PLAIN = 1, /* no tensor cores, and so no scratch for a copy of the inputs */
    GS_MATMUL_TF32 = 2   /* as GS_MATMUL_AUTO, but f32 inputs may be rounded to 11 bits */
} gs_matmul_mode;

/* The factors are scalar arguments, such as gs_arg_real(NULL, 0.5), which need names only for
 * gs_plan_set. One with a type of its own must have the type that the product works in. */
typedef struct gs_matmul_options {
    uint32_t size;
    gs_matmul_mode mode;
    gs_arg alpha; /* the default is 1; with 0, what `a` and `b` hold makes no difference */
    gs_arg beta;  /* the default is 0; with 0, `dst` is not read */
} gs_matmul_options;

/* dst = alpha * a @ b + beta * dst, with the shapes of NumPy's matmul. The last two axes are the
 * matrix, and the others a batch that broadcasts. With one dimension, `a` is a row and `b` a
 * column, and `dst` lacks that axis. To transpose an operand, pass a view of it.
 *
 * It works in f32 or wider, or in wrapping integers: docs/numerics.md has the type and the error
 * bound. Unlike in other algorithms, a `dst` that overlaps an input is an error. The way
 * that it takes never depends on free memory, so lacking scratch is an error too. */
GS_API gs_status gs_matmul(gs_stream *stream, gs_array *dst, const gs_array *a, const gs_array *b,
                           const gs_matmul_options *options);

/* Gives the type and shape that suit the product, and runs nothing. */
GS_API gs_status gs_matmul_result(gs_dtype *dtype, int *ndim, int64_t shape[GS_MAX_DIMS],
                                  const gs_array *a, const gs_array *b);

#endif
