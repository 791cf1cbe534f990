/* A batch of matrix products, as kernels take it. */
#ifndef GS_COMMON_PRODUCT_H
#define GS_COMMON_PRODUCT_H

#include "types.h"

enum { GS_BATCH_DIMS = 6 };

/* Strides are in bytes, and 0 along an extent of 1. */
typedef struct gs_matrices {
    char *data;
    int64_t row_stride, col_stride, batch_strides[GS_BATCH_DIMS];
} gs_matrices;

/* `a` is m by k, `b` is k by n, and `c` is m by n. */
typedef struct gs_product_layout {
    int64_t m, n, k;
    int64_t batch_ndim, batch[GS_BATCH_DIMS];
    gs_matrices a, b, c;
} gs_product_layout;

/* Each holds a value of the type that the product works in. */
typedef struct gs_factors {
    GS_ALIGNAS(16) char alpha[16];
    char beta[16];
} gs_factors;

/* With few tiles, blocks share out k as well, `length` each. Then each matrix of the batch has
 * `count` packed matrices of sums, which are pieces of the result. */
typedef struct gs_parts {
    int64_t count, length;
    char *sums;
} gs_parts;

/* Where matrix `number` of the batch, in C order, starts. `ndim` is the layout's. */
GS_FN char *gs_matrix_at(const gs_product_layout *layout, const gs_matrices *matrices, int ndim,
                         int64_t number) {
    char *data = matrices->data;
    for (int d = ndim - 1; d > 0; d--) {
        data += number % layout->batch[d] * matrices->batch_strides[d];
        number /= layout->batch[d];
    }
    return ndim ? data + number * matrices->batch_strides[0] : data;
}

#endif
