/* Scan in one pass. Each warp scans a stretch in registers, the warps of a team share their totals,
 * and if a tile is not the whole length (GS_LEVELS > 0) the carry comes from lookback.cuh. A block
 * then has one team for each x, and a warp to look back for each. */
#include "layout.cuh"
#include "lookback.cuh"

/* Scans in place, and returns the total. */
GS_FN gs_accs gs_scan_stretch(gs_stretch &stretch, const gs_thread &thread) {
    const unsigned last_lane = gs_lane() + (GS_LANES - 1 - thread.lane) * GS_X;
    gs_accs total = gs_accs::identity();
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        gs_accs *pack = stretch.at[u];
#pragma unroll
        for (int k = 1; k < GS_DEPTH; k++)
            pack[k] = gs_combine(pack[k - 1], pack[k]);
        gs_accs through = gs_warp_scan<GS_LANES, GS_X>(pack[GS_DEPTH - 1]), before = total;
        if constexpr (GS_LANES > 1) {
            gs_accs neighbour = gs_shuffle(through, gs_lane() - GS_X);
            if (thread.lane > 0)
                before = gs_combine(total, neighbour);
            through = gs_shuffle(through, last_lane);
        }
        total = gs_combine(total, through);
#pragma unroll
        for (int k = GS_DEPTH - 1; k >= 0; k--)
            pack[k] = k < GS_EXCLUSIVE ? before : gs_combine(before, pack[k - GS_EXCLUSIVE]);
    }
    return total;
}

/* All that comes before this warp's stretch. */
GS_FN gs_accs gs_warp_carry(gs_accs total, const gs_thread &thread, const gs_extent &extent,
                            gs_node<gs_accs> *nodes, uint64_t nodes_per_team) {
    __shared__ gs_accs totals[GS_THREADS / 32][GS_X], carries[GS_X];
    const unsigned warp = threadIdx.x / 32;
    if (thread.lane == 0)
        totals[warp][thread.x] = total;
    __syncthreads();

    if constexpr (GS_LEVELS > 0) {
        if (warp < GS_X) {
            gs_accs carry = gs_look_back<GS_LEVELS>(
                nodes + ((uint64_t)thread.group * GS_X + warp) * nodes_per_team,
                (unsigned)extent.chunks, thread.chunk,
                gs_tree<GS_WARPS>([&](int w) { return totals[w][warp]; }));
            if (gs_lane() == 0)
                carries[warp] = carry;
        }
    }
    gs_accs before = gs_accs::identity();
#pragma unroll
    for (int w = 0; w < GS_WARPS - 1; w++)
        if (w < thread.warp)
            before = gs_combine(before, totals[warp - thread.warp + w][thread.x]);
    if constexpr (GS_LEVELS > 0) {
        __syncthreads();
        before = gs_combine(carries[thread.x], before);
    }
    return before;
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_BLOCKS)
    gs_scan(const __grid_constant__ gs_geometry geometry,
            const __grid_constant__ gs_scalars scalars, const gs_extent extent,
            gs_node<gs_accs> *nodes, const uint64_t nodes_per_team) {
    const gs_thread thread(geometry, extent);
    const gs_index number = (gs_index)thread.chunk * GS_WARPS + thread.warp;
    gs_stretch stretch(geometry, scalars, thread, number);
    gs_accs carry = gs_scan_stretch(stretch, thread);
    if constexpr (GS_WARPS > 1)
        carry = gs_warp_carry(carry, thread, extent, nodes, nodes_per_team);

#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        gs_pack<gs_result, GS_PACK, GS_RESULT_ALIGNMENT> out;
#pragma unroll
        for (int k = 0; k < GS_PACK; k++) {
            gs_op_acc acc = GS_ACROSS ? stretch.at[u][0].at[k] : stretch.at[u][k].at[0];
            out.at[k] =
                gs_op_finish(GS_WARPS > 1 ? gs_op_combine(carry.at[GS_ACROSS ? k : 0], acc) : acc);
        }
        gs_index position = thread.position(number, u);
        out.store(geometry.operands[0].data + thread.place(geometry, position).of[0],
                  thread.valid(position));
    }
}
