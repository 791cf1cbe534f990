/* The last kernel of a matrix product whose k was split into parts. Each product of the batch
 * has `parts` packed matrices of partial sums. This adds them in a fixed order, so that results
 * repeat, applies alpha and beta, and stores the `count` results.
 *
 * Besides the macros of product.cuh, the planner defines GS_TEAM, the lanes that share one
 * result and take its parts in turn. */
#include "product.cuh"

constexpr unsigned GS_RESULTS = GS_WARP / GS_TEAM; /* that one warp computes */

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_matmul_blend(const __grid_constant__ gs_product_layout layout,
                    const __grid_constant__ gs_factors factors, const gs_value *sums, int64_t parts,
                    int64_t count) {
    gs_await_previous();
    const gs_index warp = (gs_index)blockIdx.x * (GS_THREADS / GS_WARP) + threadIdx.x / GS_WARP;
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
    if (own < (gs_index)count && member == 0)
        gs_finish<1>(gs_matrix_at(&layout, &layout.c, GS_BATCH_NDIM, number) +
                         (int64_t)(at / n) * layout.c.row_stride +
                         (int64_t)(at % n) * layout.c.col_stride,
                     &sum, 1, factors);
}
