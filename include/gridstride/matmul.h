/* Matrix products. */
#ifndef GRIDSTRIDE_MATMUL_H
#define GRIDSTRIDE_MATMUL_H

#include "algorithm.h"

/* How a product may be computed. GS_MATMUL_AUTO and GS_MATMUL_PLAIN have the same error bound. */
typedef enum gs_matmul_mode {
    GS_MATMUL_AUTO = 0,  /* tensor cores where they are faster, with f32 split into 16-bit halves */
    GS_MATMUL_PLAIN = 1, /* no tensor cores, and so no scratch for a copy of the inputs */
    GS_MATMUL_TF32 = 2   /* as GS_MATMUL_AUTO, but f32 inputs may be rounded to 11 bits */
} gs_matmul_mode;

/* `alpha` and `beta` are scalar arguments, such as gs_arg_real(NULL, 0.5), and need names only for
 * gs_plan_set. One that is made by gs_arg_scalar must have the type that the product is computed
 * in. */
typedef struct gs_matmul_options {
    uint32_t size;
    gs_matmul_mode mode;
    gs_arg alpha; /* the default is 1; with 0, what `a` and `b` hold makes no difference */
    gs_arg beta;  /* the default is 0; with 0, `dst` is not read */
} gs_matmul_options;

/* Queues dst = alpha * a @ b + beta * dst, with the shapes of NumPy's matmul. The last two axes are
 * the matrix, and the others are a batch that broadcasts. A one-dimensional `a` is a row, a
 * one-dimensional `b` is a column, and `dst` then lacks that axis. To transpose an operand, pass a
 * transposed view. If the inner size is 0, a @ b is 0.
 *
 * The product is computed in f32 or wider, or in wrapping integers; docs/numerics.md gives the type
 * and the error bound.
 *
 * Unlike other algorithms, it fails with GS_ERROR_INVALID if `dst` overlaps an input. It fails with
 * GS_ERROR_SHAPE if the shapes do not fit, and with GS_ERROR_TYPE for structs. The method never
 * depends on how much memory is free, so a lack of scratch memory gives GS_ERROR_MEMORY. */
GS_API gs_status gs_matmul(gs_stream *stream, gs_array *dst, const gs_array *a, const gs_array *b,
                           const gs_matmul_options *options);

/* Gives the type and shape that `dst` should have for gs_matmul of `a` and `b`, and runs nothing.
 * Fails with GS_ERROR_SHAPE if the shapes do not fit, and with GS_ERROR_TYPE for structs. */
GS_API gs_status gs_matmul_result(gs_dtype *dtype, int *ndim, int64_t shape[GS_MAX_DIMS],
                                  const gs_array *a, const gs_array *b);

#endif
