/* Does what top_groups.cu does, for lines that run down the columns of an array. A thread takes one
 * group, and neighbouring threads take neighbouring columns. Besides the macros of line.cuh, the
 * planner defines GS_ITEMS, the elements that a thread loads at once. It divides a group. */
#include "line.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_top_columns(const gs_line_source source, const gs_line_source groups, const uint32_t shift) {
    gs_await_previous();
    const gs_index thread = (gs_index)blockIdx.x * GS_THREADS + threadIdx.x;
    if (thread >= (gs_index)groups.count * (gs_index)groups.length)
        return;
    gs_line_place place = gs_place_of(source, thread);
    const gs_index group = (gs_index)place.outer % (gs_index)groups.length;
    place.outer = (gs_index)place.outer / (gs_index)groups.length;
    const gs_line line(source, place);

    gs_rank best = GS_WORST_RANK;
#pragma unroll 1
    for (unsigned first = 0; first < 1u << shift; first += GS_ITEMS) {
        gs_rank ranks[GS_ITEMS];
        line.load(ranks, (group << shift) + first, 1);
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            best = min(best, ranks[k]);
    }
    ((gs_element_bits *)groups.lines.data)[thread] = gs_element_of(best);
}
