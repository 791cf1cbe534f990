/* Quantiles of short lines. A team of neighbouring lanes sorts each line in its registers. Besides
 * the macros of line.cuh, the planner defines GS_TEAM, and GS_ITEMS for each lane. Both are powers
 * of two, and their product is at least the length. */
#include "bitonic.cuh"
#include "line.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_quantile_short(const gs_line_source source, const __grid_constant__ gs_picks picks) {
    gs_await_previous();
    const gs_index number = (gs_index)blockIdx.x * (GS_THREADS / GS_TEAM) + threadIdx.x / GS_TEAM;
    const unsigned member = threadIdx.x % GS_TEAM;
    const gs_line_place place = gs_place_of(source, min(number, (gs_index)source.count - 1));
    gs_rank ranks[GS_ITEMS];
    gs_line(source, place).load(ranks, member * GS_PACK, GS_TEAM * GS_PACK);
    gs_team_sort<GS_TEAM>(ranks);

    /* Registers cannot be indexed, so each bit of the position halves the candidates. */
    auto rank_at = [&](unsigned position) {
        gs_rank left[GS_ITEMS];
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            left[k] = ranks[k];
#pragma unroll
        for (int bit = 1; bit < GS_ITEMS; bit *= 2) {
#pragma unroll
            for (int k = 0; k < GS_ITEMS / 2; k++)
                left[k] = position & bit ? left[2 * k + 1] : left[2 * k];
        }
        return GS_TEAM > 1 ? gs_shuffle(left[0], gs_lane() - member + position / GS_ITEMS)
                           : left[0];
    };
    const bool has_nan = GS_INFINITY && rank_at((unsigned)source.length - 1) == GS_WORST_RANK;
#pragma unroll 1
    for (int n = 0; n < picks.count; n++) {
        const gs_rank lower = rank_at((unsigned)picks.at[n].lower);
        const gs_rank upper = rank_at((unsigned)picks.at[n].upper);
        if (member == 0 && number < source.count)
            gs_store_quantile(picks, n, place, lower, upper, has_nan);
    }
}
