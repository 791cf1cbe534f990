/* The first half of a pass of the merge sort in merge.cuh. For each of the `tiles` output tiles,
 * one thread finds which elements of its two input runs it takes. A run is `run` tiles long.
 * merge_runs.cu then does the merging. */
#include "merge.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_merge_cuts(const __grid_constant__ gs_scalars scalars, const gs_rows rows,
                  const uint64_t run, const uint64_t tiles, gs_part<gs_index> *parts) {
    gs_await_previous();
    const gs_index number = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    if (number >= tiles)
        return;
    const gs_merging runs(rows, number, (gs_index)run);
    const gs_key *keys = (const gs_key *)rows.keys + runs.start;
    parts[number] =
        gs_find_part<gs_index>(runs.a_count, runs.b_count, runs.part, 2 * (gs_index)run, GS_TILE,
                               [&](gs_index b, gs_index a) {
                                   return gs_before(scalars, keys[runs.a_count + b], keys[a]);
                               });
}
