/* The first half of a pass of the tile sort, or of a merge; see common/tile_sort.h. A thread finds
 * the cut at which one part starts, and sort_pass.cu then does the merging.
 *
 * If two neighbouring cuts cross (see held.cuh), their merge is marked. A warp's last lane repeats
 * the search of the next warp's first, so that each lane can see its neighbour's cut.
 *
 * It needs the macros of held.cuh and parts.cuh. */
#include "held.cuh"
#include "parts.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_sort_cuts(const __grid_constant__ gs_scalars scalars, const __grid_constant__ gs_work work,
                 gs_cut *cuts, const unsigned pass) {
    gs_await_previous();
    const gs_index warp = ((gs_index)blockIdx.x * GS_THREADS + threadIdx.x) / GS_WARP;
    const gs_index number = warp * GS_LAST_LANE + gs_lane();
    gs_run_merge merge = {.is_needed = false};
    if (number < gs_parts_in_pass(work, pass))
        merge = gs_merge_of(work, number, pass);
    const gs_index taken = merge.part * GS_PART;
    const gs_index cut =
        gs_find_cut(merge.a_count, merge.b_count, taken, [&](gs_index b, gs_index a) {
            return gs_precedes(scalars, gs_hold(merge.b_keys + b), gs_hold(merge.a_keys + a));
        });
    const gs_index next = gs_shuffle(cut, gs_lane() + 1);
    if (!merge.is_needed || gs_lane() == GS_LAST_LANE)
        return;
    cuts[number].a = cut;
    if (GS_CHECKED && taken + GS_PART < merge.a_count + merge.b_count && next - cut > GS_PART)
        atomicExch(&cuts[number - merge.part].stamp, pass + 1);
}
