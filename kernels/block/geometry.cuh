/* From a point of a job to its place in each operand. Beyond access.cuh, the planner defines:
 *
 *   GS_NDIM          dimensions
 *   GS_COUNT         operands
 */
#pragma once
#include "access.cuh"

/* Division by an extent is a multiplication (Granlund and Montgomery, PLDI 1994). */
struct gs_dimension {
    uint64_t extent, magic, shift;
};

struct gs_geometry {
    gs_dimension dims[GS_NDIM];
    struct {
        char *data;
        int64_t strides[GS_NDIM];
    } operands[GS_COUNT];
};

struct gs_place {
    gs_offset of[GS_COUNT];
};

/* Moves to point `flat`, in C order, of dimensions [FIRST, LAST). */
template <int FIRST, int LAST>
GS_FN gs_place gs_advance(gs_place place, const gs_geometry &geometry, gs_index flat) {
#pragma unroll
    for (int d = LAST - 1; d >= FIRST; d--) {
        const gs_dimension &dim = geometry.dims[d];
        gs_index outer =
            d == FIRST ? 0
                       : (gs_index_high(flat, (gs_index)dim.magic) + flat) >> (unsigned)dim.shift;
        gs_index at = flat - outer * (gs_index)dim.extent;
#pragma unroll
        for (int n = 0; n < GS_COUNT; n++)
            place.of[n] = (gs_offset)(place.of[n] + at * (gs_index)geometry.operands[n].strides[d]);
        flat = outer;
    }
    return place;
}
