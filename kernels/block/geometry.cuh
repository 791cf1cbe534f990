/* A job applies a function at every point of a shape, and each of its operands has its own
 * strides. This file turns the number of a point into a byte offset in each operand. Besides the
 * macros of access.cuh, the planner defines:
 *
 *   GS_NDIM    the number of dimensions
 *   GS_COUNT   the number of operands
 */
#pragma once
#include "access.cuh"

struct gs_strided_operand {
    char *data;
    int64_t strides[GS_NDIM];
};

/* The first parameter of every kernel that has a job. */
struct gs_geometry {
    gs_dimension dims[GS_NDIM];
    gs_strided_operand operands[GS_COUNT];
};

/* The planner lays it out by these macros of parameters.h. */
static_assert(sizeof(gs_geometry::dims) == GS_GEOMETRY_DATA_AT(GS_NDIM, 0));
static_assert(sizeof(gs_geometry) == GS_GEOMETRY_BYTES(GS_NDIM, GS_COUNT));

/* A byte offset into each operand. */
struct gs_offsets {
    gs_offset of[GS_COUNT];
};

/* Returns n / dim.extent. */
GS_FN gs_index gs_divide(gs_index n, const gs_dimension &dim) {
    return (gs_index_high(n, (gs_index)dim.magic) + n) >> (unsigned)dim.shift;
}

/* Adds to `offsets` those of point number `flat`, counted in C order over dimensions [FIRST,
 * LAST). */
template <int FIRST, int LAST>
GS_FN gs_offsets gs_advance(gs_offsets offsets, const gs_geometry &geometry, gs_index flat) {
#pragma unroll
    for (int d = LAST - 1; d >= FIRST; d--) {
        const gs_dimension &dim = geometry.dims[d];
        /* The quotient is known to be 0 in the outermost dimension. */
        gs_index outer = d == FIRST ? 0 : gs_divide(flat, dim);
        gs_index coordinate = flat - outer * (gs_index)dim.extent;
#pragma unroll
        for (int n = 0; n < GS_COUNT; n++)
            offsets.of[n] =
                (gs_offset)(offsets.of[n] + coordinate * (gs_index)geometry.operands[n].strides[d]);
        flat = outer;
    }
    return offsets;
}
