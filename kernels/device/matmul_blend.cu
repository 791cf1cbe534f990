/* Ends a matrix product. Each matrix of the batch has `parts` packed matrices of sums, which are
 * added in order. A thread has one result. */
#include "product.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_matmul_blend(const __grid_constant__ gs_product_layout layout,
                    const __grid_constant__ gs_factors factors, const gs_value *sums, int64_t parts,
                    int64_t count) {
    const gs_index own = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    const gs_index n = layout.n, size = layout.m * n, number = own / size, at = own % size;
    if (own >= (gs_index)count)
        return;
    gs_value sum = {};
#pragma unroll 8
    for (int64_t part = 0; part < parts; part++)
        sum = gs_plus(sum, sums[(number * parts + part) * size + at]);
    gs_finish<1>(gs_matrix_at(&layout, &layout.c, GS_BATCH_NDIM, number) +
                     (int64_t)(at / n) * layout.c.row_stride +
                     (int64_t)(at % n) * layout.c.col_stride,
                 &sum, 1, factors);
}
