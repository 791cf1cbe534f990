/* One pass of a reduction, with the threads arranged as layout.cuh describes.
 *
 * Each team folds one chunk of the values of its results: first within each thread, then across
 * the lanes of a warp by shuffles, and then across warps through shared memory. No thread folds
 * more than `rounds` totals one after another, so rounding errors grow as they do in a tree.
 *
 * Besides the macros of layout.cuh, the planner defines:
 *
 *   GS_COMMUTATIVE   1 if the operator's operands may be exchanged
 *   GS_PARTIAL       1 if there are several chunks, whose accumulators are stored for another pass
 */
#include "layout.cuh"

/* If the order matters, the lanes of a warp must combine each pack as it comes. If not, each
 * lane keeps its own total, and they combine once at the end. */
constexpr int GS_LANES_EACH_PACK = GS_COMMUTATIVE ? 1 : GS_LANES;
constexpr int GS_LANES_AT_END = GS_COMMUTATIVE ? GS_LANES : 1;

/* Folds this warp's `rounds` stretches of the chunk. Each team's first lane gets the total. */
GS_FN gs_accs gs_warp_total(const gs_geometry &geometry, const gs_scalars &scalars,
                            const gs_fold_extent &extent, const gs_thread &thread,
                            gs_index rounds) {
    gs_accs total = gs_accs::identity();
#pragma unroll 1
    for (gs_index round = 0; round < rounds; round++) {
        /* If the order matters, a warp takes consecutive stretches. If not, the warps take them
         * in turn. */
        gs_index number =
            thread.chunk * rounds * GS_WARPS +
            (GS_COMMUTATIVE ? round * GS_WARPS + thread.warp : thread.warp * rounds + round);
        if (number * GS_STRETCH >= (gs_index)extent.length)
            break;
        const gs_stretch stretch(geometry, scalars, thread, number);
        auto fold_pack = [&](int u) {
            gs_accs pack = gs_tree<GS_DEPTH>([&](int k) { return stretch.at[u][k]; });
            return gs_warp_reduce<GS_LANES_EACH_PACK, GS_X>(pack);
        };
        total = gs_combine(total, gs_tree<GS_UNROLL>(fold_pack));
    }
    return gs_warp_reduce<GS_LANES_AT_END, GS_X>(total);
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_reduce(const __grid_constant__ gs_geometry geometry,
              const __grid_constant__ gs_scalars scalars, const gs_fold_extent extent,
              const gs_chunking chunking) {
    gs_await_previous();
    const gs_thread thread(geometry, extent, blockIdx.x);
    gs_accs total = gs_warp_total(geometry, scalars, extent, thread, (gs_index)chunking.rounds);
    bool is_leader = thread.warp == 0 && thread.lane == 0 && thread.length;

    if constexpr (GS_WARPS > 1) {
        __shared__ gs_accs totals[GS_THREADS / GS_WARP][GS_X];
        if (thread.lane == 0)
            totals[threadIdx.x / GS_WARP][thread.x] = total;
        __syncthreads();
        if (is_leader)
            total = gs_tree<GS_WARPS>(
                [&](int w) { return totals[threadIdx.x / GS_WARP + w][thread.x]; });
    }

    if (is_leader) {
#if GS_PARTIAL
        gs_pack<gs_op_acc, GS_WIDTH, GS_RESULT_ALIGNMENT> out;
        memcpy(out.at, total.at, sizeof total);
#else
        gs_pack<gs_result, GS_WIDTH, GS_RESULT_ALIGNMENT> out;
#pragma unroll
        for (int k = 0; k < GS_WIDTH; k++)
            out.at[k] = gs_op_finish(total.at[k]);
#endif
        out.store(geometry.operands[0].data + thread.start.of[0] +
                      thread.chunk * chunking.chunk_stride,
                  GS_WIDTH);
    }
}
