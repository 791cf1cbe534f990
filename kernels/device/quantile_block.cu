/* Quantiles of lines that fit in the registers of a block. The block reads its line once, and runs
 * the selection of nth.cuh for each quantile. Besides the macros of line.cuh, the planner defines
 * GS_ITEMS, the elements of a thread. */
#include "nth.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_quantile_block(const gs_line_source source, const __grid_constant__ gs_picks picks) {
    __shared__ gs_nth_shared shared;
    gs_await_previous();
    const gs_line_place place = gs_place_of(source, blockIdx.x);
    gs_rank ranks[GS_ITEMS];
    const unsigned valid =
        gs_line(source, place).load(ranks, threadIdx.x * GS_PACK, GS_THREADS * GS_PACK);
    const bool has_nan = GS_INFINITY && __syncthreads_or(gs_has_nan(ranks, valid));

#pragma unroll 1
    for (int n = 0; n < picks.count; n++) {
        const gs_nth<gs_rank> lower = gs_find_nth<GS_ITEMS, gs_rank>(
            [&](int k) { return ranks[k]; }, valid, (unsigned)picks.at[n].lower, shared);
        gs_rank upper = lower.value;
        if (picks.at[n].upper > picks.at[n].lower && !lower.is_followed) {
            gs_rank unused = 0;
            upper = GS_WORST_RANK;
#pragma unroll
            for (int k = 0; k < GS_ITEMS; k++)
                upper = ranks[k] > lower.value ? min(upper, ranks[k]) : upper;
            gs_block_bounds(upper, unused, shared);
            __syncthreads();
        }
        if (threadIdx.x == 0)
            gs_store_quantile(picks, n, place, lower.value, upper, has_nan);
    }
}
