/* A warp's stretch of a job's values, in C order. Beyond operands.cuh, the planner defines
 * GS_UNROLL, the packs that a lane loads at once: numbers lane, lane + 32, and so on. */
#pragma once
#include "operands.cuh"
#include "shuffle.cuh"

constexpr int GS_STRETCH = 32 * GS_PACK * GS_UNROLL;

template <int UNROLL>
GS_FN void gs_visit(const gs_geometry &geometry, const gs_scalars &scalars, gs_index position,
                    int valid, auto visit) {
    gs_operands packs[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        packs[u].load(geometry, gs_advance<0, GS_NDIM>({}, geometry, position + u * 32 * GS_PACK),
                      valid);
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
#pragma unroll
        for (int k = 0; k < GS_PACK; k++)
            if (k < valid)
                packs[u].compute(scalars, k);
        visit(position + u * 32 * GS_PACK, packs[u], valid);
    }
}

/* The whole warp calls visit(position, operands, valid) for each pack in turn, once it has its
 * values. A stretch that runs past `count` goes a pack at a time, so that it costs the others no
 * registers. */
template <int UNROLL = GS_UNROLL>
GS_FN void gs_for_stretch(const gs_geometry &geometry, const gs_scalars &scalars, gs_index first,
                          gs_index count, auto visit) {
    const unsigned own = gs_lane() * GS_PACK;
    if (first + 32 * GS_PACK * UNROLL <= count)
        return gs_visit<UNROLL>(geometry, scalars, first + own, GS_PACK, visit);
#pragma unroll 1
    for (; first < count; first += 32 * GS_PACK)
        gs_visit<1>(geometry, scalars, first + own, gs_valid(first + own, count), visit);
}

/* As in scan.cu: asks L2 for the LENGTH points that this warp's twin has, GS_AHEAD blocks later. A
 * lane asks for GS_SECTOR of them. */
template <int LENGTH>
GS_FN void gs_prefetch_share(const gs_geometry &geometry, gs_index first, gs_index count) {
#if GS_AHEAD
    first += (gs_index)GS_AHEAD * (GS_THREADS / 32) * LENGTH;
    if (first + LENGTH > count)
        return;
#pragma unroll
    for (int k = 0; k < LENGTH; k += 32 * GS_SECTOR)
        if (const unsigned own = k + gs_lane() * GS_SECTOR; own < LENGTH)
            gs_operands().prefetch(geometry, gs_advance<0, GS_NDIM>({}, geometry, first + own));
#endif
}
