/* A batch of matrix products, c = alpha * a b + beta * c, in the form that both back ends and
 * the CUDA kernels take. */
#ifndef GS_COMMON_PRODUCT_H
#define GS_COMMON_PRODUCT_H

#include "types.h"

enum { GS_BATCH_DIMS = 6 };

/* The indices into an array that has an entry for each matrix of a product. */
enum { GS_MATRIX_A, GS_MATRIX_B, GS_MATRIX_C, GS_MATRICES };

/* One operand of every product in the batch. Strides are in bytes, and are 0 along an extent of
 * 1. */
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

/* Alpha and beta. Each holds a value of the type in which the products are summed. */
typedef struct gs_factors {
    GS_ALIGNAS(16) char alpha[16];
    char beta[16];
} gs_factors;

/* Split-k. When the result has too few tiles to fill the device, k is divided into `count` parts
 * of `length`. If there are several, each product of the batch has `count` packed matrices of
 * partial sums in `sums`. */
typedef struct gs_parts {
    int64_t count, length;
    char *sums;
} gs_parts;

/* Returns the start of matrix `number` of the batch, counted in C order. `ndim` is
 * layout->batch_ndim; it is a parameter so that a kernel can pass a constant. */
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
