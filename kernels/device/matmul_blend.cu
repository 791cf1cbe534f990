/* Ends a matrix product. Each matrix of the batch has `parts` packed matrices of sums, which are
 * added in a fixed order. A result has GS_TEAM lanes, which take the parts in turn. */
#include "product.cuh"

constexpr unsigned GS_RESULTS = 32 / GS_TEAM; /* of a warp */

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_matmul_blend(const __grid_constant__ gs_product_layout layout,
                    const __grid_constant__ gs_factors factors, const gs_value *sums, int64_t parts,
                    int64_t count) {
    const gs_index warp = (gs_index)blockIdx.x * (GS_THREADS / 32) + threadIdx.x / 32;
    const gs_index own = warp * GS_RESULTS + gs_lane() % GS_RESULTS;
    const gs_index n = layout.n;
    const gs_index size = layout.m * n;
    const gs_index number = own / size;
    const gs_index at = own % size;
    const unsigned member = gs_lane() / GS_RESULTS;
    const unsigned end = own < (gs_index)count ? parts : 0;
    gs_value sum = {};
#pragma unroll 16
    for (unsigned part = member; part < end; part += GS_TEAM)
        sum = gs_plus(sum, sums[(number * parts + part) * size + at]);
    sum = gs_warp_reduce<GS_TEAM, GS_RESULTS>(gs_partial{sum}).sum;
    if (own < (gs_index)count && !member)
        gs_finish<1>(gs_matrix_at(&layout, &layout.c, GS_BATCH_NDIM, number) +
                         (int64_t)(at / n) * layout.c.row_stride +
                         (int64_t)(at % n) * layout.c.col_stride,
                     &sum, 1, factors);
}
