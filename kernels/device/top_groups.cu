/* Writes the best element of each group of 2^shift neighbours, for top_select.cu. This is the only
 * time that a top-k reads all of a long line.
 *
 * Groups are counted from the aligned address before the line's start, so that they are made of
 * whole packs. A group has from one pack to a warp's. Besides the macros of line.cuh, the planner
 * defines GS_ITEMS, the elements of a thread. */
#include "line.cuh"

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_top_groups(const gs_line_source source, const gs_line_source groups, const uint32_t shift,
                  const uint32_t tiles) {
    gs_await_previous();
    constexpr int PACKS = GS_ITEMS / GS_PACK;
    constexpr unsigned SPACING = GS_WARP * GS_PACK;
    const gs_index warp = (gs_index)blockIdx.x * GS_WARPS + threadIdx.x / GS_WARP;
    const gs_index number = warp / tiles;
    if (number >= source.count)
        return;
    const gs_line_place place = gs_place_of(source, number);
    const gs_line line(source, place);
    const gs_index first = (warp - number * tiles) * (GS_WARP * GS_ITEMS) + gs_lane() * GS_PACK;
    gs_rank ranks[GS_ITEMS];
    line.load(ranks, first - line.head(), SPACING);

    gs_rank best[PACKS];
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++)
        best[k / GS_PACK] = k % GS_PACK ? min(best[k / GS_PACK], ranks[k]) : ranks[k];
    const unsigned lanes = (1u << shift) / GS_PACK;
    for (unsigned apart = 1; apart < lanes; apart *= 2) {
#pragma unroll
        for (int p = 0; p < PACKS; p++)
            best[p] = min(best[p], gs_shuffle(best[p], gs_lane() ^ apart));
    }

    if (gs_lane() & (lanes - 1))
        return;
    gs_element_bits *dst = (gs_element_bits *)gs_line_at(&groups.lines, place);
#pragma unroll
    for (int p = 0; p < PACKS; p++) {
        const gs_index group = (first + p * SPACING) >> shift;
        if (group < (gs_index)groups.length)
            dst[group] = gs_element_of(best[p]);
    }
}
