/* Walks through the values of a job in C order, for kernels that consume them: select, find,
 * histogram and the narrow scan. The value at a point is what gs_element writes to operand 0.
 *
 * A warp takes one stretch at a time, which is 32 * GS_UNROLL consecutive packs. Besides the
 * macros of operands.cuh, the planner defines:
 *
 *   GS_UNROLL            the packs that a lane loads at once: numbers lane, lane + 32 and so on
 *   GS_PREFETCH_BLOCKS   how many blocks ahead to prefetch, or 0 for no prefetching
 *   GS_SECTOR_POINTS     the points whose inputs fill one 32-byte sector
 */
#pragma once
#include "operands.cuh"
#include "shuffle.cuh"

constexpr int GS_STRETCH = GS_WARP * GS_PACK * GS_UNROLL;

/* Loads UNROLL packs, the first at `position`, and then computes and visits each. */
template <int UNROLL>
GS_FN void gs_visit(const gs_geometry &geometry, const gs_scalars &scalars, gs_index position,
                    int valid, auto visit) {
    gs_operands packs[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        packs[u].load(geometry,
                      gs_advance<0, GS_NDIM>({}, geometry, position + u * GS_WARP * GS_PACK),
                      valid);
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
#pragma unroll
        for (int k = 0; k < GS_PACK; k++)
            if (k < valid)
                packs[u].compute(scalars, k);
        visit(position + u * GS_WARP * GS_PACK, packs[u], valid);
    }
}

/* Calls visit(position, operands, valid) in every lane for each pack of the stretch that starts
 * at `first`. A stretch that runs past `count` goes one pack at a time, so that its bounds
 * checks cost the full stretches no registers. */
template <int UNROLL = GS_UNROLL>
GS_FN void gs_for_stretch(const gs_geometry &geometry, const gs_scalars &scalars, gs_index first,
                          gs_index count, auto visit) {
    const unsigned own = gs_lane() * GS_PACK;
    if (first + GS_WARP * GS_PACK * UNROLL <= count)
        return gs_visit<UNROLL>(geometry, scalars, first + own, GS_PACK, visit);
#pragma unroll 1
    for (; first < count; first += GS_WARP * GS_PACK)
        gs_visit<1>(geometry, scalars, first + own, gs_valid(first + own, count), visit);
}

/* Prefetches into L2 the LENGTH points of the same warp of a later block. This warp's own points
 * start at `first`. gs_prefetch in scan.cu says why that helps. */
template <int LENGTH>
GS_FN void gs_prefetch_share(const gs_geometry &geometry, gs_index first, gs_index count) {
#if GS_PREFETCH_BLOCKS
    first += (gs_index)GS_PREFETCH_BLOCKS * (GS_THREADS / GS_WARP) * LENGTH;
    if (first + LENGTH > count)
        return;
#pragma unroll
    for (int k = 0; k < LENGTH; k += GS_WARP * GS_SECTOR_POINTS) {
        const unsigned own = k + gs_lane() * GS_SECTOR_POINTS;
        if (own < LENGTH)
            gs_operands().prefetch(geometry, gs_advance<0, GS_NDIM>({}, geometry, first + own));
    }
#endif
}
