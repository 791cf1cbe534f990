/* Reduce by key: folds each run of values that have equal keys. `heads` is 1 at the first value
 * of each run, and 0 elsewhere.
 *
 * This is a segmented scan in one pass. The scan starts again at each head, and also counts the
 * heads. At the last value of a run it therefore holds the run's result and the run's number,
 * which says where in `list` to store it. The carry between tiles comes from lookback.cuh.
 *
 * The planner defines GS_ITEMS, the consecutive values that a thread takes. */
#include "geometry.cuh"
#include "lookback.cuh"
#include "work.h"

/* What the scan knows of a range of values. */
struct gs_runs {
    gs_op_acc acc;            /* the fold from its last head on, or of all of it if it has none */
    gs_words<gs_index> heads; /* how many it has; as words, which need no padding after `acc` */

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

    /* Scan within the thread, then within the warp, and then across warps and tiles. */
#pragma unroll
    for (int k = 1; k < GS_ITEMS; k++)
        own[k] = gs_combine(own[k - 1], own[k]);
    const gs_runs inclusive = gs_warp_scan<GS_WARP, 1>(own[GS_ITEMS - 1]);
    const gs_runs neighbour = gs_shuffle(inclusive, gs_lane() - 1);
    gs_runs before = gs_block_carry(nodes, tile, gs_shuffle(inclusive, GS_LAST_LANE));
    if (gs_lane() > 0)
        before = gs_combine(before, neighbour);

        /* Store the result of each run that ends among this thread's values. */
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
