/* Quantiles of lines that are sorted already, with a thread for each result. It needs the macros of
 * line.cuh. */
#include "line.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_quantile_sorted(const gs_line_source source, const __grid_constant__ gs_picks picks) {
    gs_await_previous();
    const gs_index result = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    const gs_index n = result / (gs_index)source.count;
    if (n >= picks.count)
        return;
    const gs_line_place place = gs_place_of(source, result - n * (gs_index)source.count);
    const gs_line line(source, place);
    const bool has_nan = GS_INFINITY && gs_rank_of(line.element(line.length - 1)) == GS_WORST_RANK;
    gs_store_quantile(picks, (int)n, place, gs_rank_of(line.element(picks.at[n].lower)),
                      gs_rank_of(line.element(picks.at[n].upper)), has_nan);
}
