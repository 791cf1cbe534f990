/* One pass of a reduction: each team folds a chunk of its results' values. With GS_PARTIAL there
 * are several chunks, and their accumulators are stored for another pass. No thread folds more than
 * `rounds` things in a row, so the error grows as a tree's does. */
#include "layout.cuh"

struct gs_chunking {
    uint64_t rounds;      /* stretches for each warp */
    int64_t chunk_stride; /* between partials, in bytes */
};

GS_FN gs_accs gs_warp_total(const gs_geometry &geometry, const gs_scalars &scalars,
                            const gs_extent &extent, const gs_thread &thread, gs_index rounds) {
    gs_accs total = gs_accs::identity();
#pragma unroll 1
    for (gs_index round = 0; round < rounds; round++) {
        /* If the order matters a warp's stretches adjoin; if not, the team's do. */
        gs_index number =
            thread.chunk * rounds * GS_WARPS +
            (GS_COMMUTATIVE ? round * GS_WARPS + thread.warp : thread.warp * rounds + round);
        if (number * GS_STRETCH >= (gs_index)extent.length)
            break;
        const gs_stretch stretch(geometry, scalars, thread, number);
        total = gs_combine(total, gs_tree<GS_UNROLL>([&](int u) {
                               gs_accs pack =
                                   gs_tree<GS_DEPTH>([&](int k) { return stretch.at[u][k]; });
                               return gs_warp_reduce < GS_COMMUTATIVE ? 1 : GS_LANES, GS_X > (pack);
                           }));
    }
    return gs_warp_reduce < GS_COMMUTATIVE ? GS_LANES : 1, GS_X > (total);
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_reduce(const __grid_constant__ gs_geometry geometry,
              const __grid_constant__ gs_scalars scalars, const gs_extent extent,
              const gs_chunking chunking) {
    const gs_thread thread(geometry, extent, blockIdx.x);
    gs_accs total = gs_warp_total(geometry, scalars, extent, thread, (gs_index)chunking.rounds);
    bool is_leader = thread.warp == 0 && thread.lane == 0 && thread.length;

    if constexpr (GS_WARPS > 1) {
        __shared__ gs_accs totals[GS_THREADS / 32][GS_X];
        if (thread.lane == 0)
            totals[threadIdx.x / 32][thread.x] = total;
        __syncthreads();
        if (is_leader)
            total =
                gs_tree<GS_WARPS>([&](int w) { return totals[threadIdx.x / 32 + w][thread.x]; });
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
