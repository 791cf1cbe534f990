/* Reduce by key, as a scan that starts again at each head and stores only the last of each run. A
 * thread has GS_ITEMS values in a row. */
#include "geometry.cuh"
#include "lookback.cuh"
#include "work.h"

/* The heads in a stretch, and the fold from the last of them on. */
struct gs_runs {
    gs_op_acc acc;
    gs_words<gs_index> heads; /* as words, which need no padding beside a small acc */

    GS_FN gs_runs identity() {
        return {gs_op_identity(), {}};
    }
};

GS_FN gs_runs gs_combine(const gs_runs &earlier, const gs_runs &later) {
    const gs_index heads = gs_from_words(later.heads);
    return {heads ? later.acc : gs_op_combine(earlier.acc, later.acc),
            gs_to_words(gs_from_words(earlier.heads) + heads)};
}

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_fold_runs(const __grid_constant__ gs_geometry geometry, const char *heads,
                 const gs_list list, gs_outcome *outcome, gs_node<gs_runs> *nodes,
                 unsigned *tickets) {
    const gs_value *values = (const gs_value *)geometry.operands[1].data;
    const gs_index count = (gs_index)geometry.dims[0].extent;
    const unsigned tile = gs_take_tile(tickets);
    const gs_index first = ((gs_index)tile * GS_THREADS + threadIdx.x) * GS_ITEMS;
    gs_runs own[GS_ITEMS];
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        own[k] = gs_runs::identity();
        if (first + k < count)
            own[k] = {gs_op_lift(values[first + k], first + k),
                      gs_to_words((gs_index)heads[first + k])};
    }
#pragma unroll
    for (int k = 1; k < GS_ITEMS; k++)
        own[k] = gs_combine(own[k - 1], own[k]);
    const gs_runs through = gs_warp_scan<32, 1>(own[GS_ITEMS - 1]);
    const gs_runs neighbour = gs_shuffle(through, gs_lane() - 1);
    gs_runs before = gs_block_carry(nodes, tile, gs_shuffle(through, 31));
    if (gs_lane() > 0)
        before = gs_combine(before, neighbour);
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        const gs_index next = first + k + 1;
        if (next > count || (next < count && !heads[next]))
            continue;
        const gs_runs run = gs_combine(before, own[k]);
        const int64_t number = gs_from_words(run.heads);
        if (number <= list.room)
            *(gs_result *)(list.data + (number - 1) * list.stride) = gs_op_finish(run.acc);
        if (next == count)
            gs_list_end(&list, outcome, number);
    }
}
