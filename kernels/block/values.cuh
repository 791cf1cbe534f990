/* A warp's stretch of a job's values, in C order. Beyond operands.cuh, the planner defines
 * GS_UNROLL, the packs that a lane loads at once: numbers lane, lane + 32, and so on. */
#pragma once
#include "operands.cuh"
#include "shuffle.cuh"

constexpr int GS_STRETCH = 32 * GS_PACK * GS_UNROLL;

/* Calls visit(position, operands, valid) for each of the lane's packs, once it has its values. */
template <bool WHOLE>
GS_FN void gs_visit(const gs_geometry &geometry, const gs_scalars &scalars, gs_index first,
                    gs_index count, auto visit) {
    gs_operands packs[GS_UNROLL];
    first += gs_lane() * GS_PACK;
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        const gs_index position = first + u * 32 * GS_PACK;
        packs[u].load(geometry, gs_advance<0, GS_NDIM>({}, geometry, position),
                      WHOLE ? GS_PACK : gs_valid(position, count));
    }
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        const gs_index position = first + u * 32 * GS_PACK;
        const int valid = WHOLE ? GS_PACK : gs_valid(position, count);
#pragma unroll
        for (int k = 0; k < GS_PACK; k++)
            if (k < valid)
                packs[u].compute(scalars, k);
        visit(position, packs[u], valid);
    }
}

/* A stretch that ends before `count` needs no checks. */
GS_FN void gs_for_stretch(const gs_geometry &geometry, const gs_scalars &scalars, gs_index first,
                          gs_index count, auto visit) {
    if (first + GS_STRETCH <= count)
        gs_visit<true>(geometry, scalars, first, count, visit);
    else if (first < count)
        gs_visit<false>(geometry, scalars, first, count, visit);
}
