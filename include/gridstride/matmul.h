/* Matrix products. */
#ifndef GRIDSTRIDE_MATMUL_H
#define GRIDSTRIDE_MATMUL_H

#include "algorithm.h"

/* The factors are scalar arguments, such as gs_arg_real(NULL, 0.5), which need names only for
 * gs_plan_set. One with a type of its own must have the type that the product works in. */
typedef struct gs_matmul_options {
    uint64_t size;
    gs_arg alpha; /* the default is 1; with 0, what `a` and `b` hold makes no difference */
    gs_arg beta;  /* the default is 0; with 0, `dst` is not read */
} gs_matmul_options;

/* dst = alpha * a @ b + beta * dst, with the shapes of NumPy's matmul. The last two axes are the
 * matrix, and the others a batch that broadcasts. With one dimension, `a` is a row and `b` a
 * column, and `dst` lacks that axis. To transpose an operand, pass a view of it.
 *
 * It works in f32 or wider, or in wrapping integers: docs/numerics.md has the type and the error
 * bound. Unlike in other algorithms, a `dst` that overlaps an input is an error. */
GS_API gs_status gs_matmul(gs_stream *stream, gs_array *dst, const gs_array *a, const gs_array *b,
                           const gs_matmul_options *options);

/* Gives the type and shape that suit the product, and runs nothing. */
GS_API gs_status gs_matmul_result(gs_dtype *dtype, int *ndim, int64_t shape[GS_MAX_DIMS],
                                  const gs_array *a, const gs_array *b);

#endif
