/* Gather and scatter. Each point of the job moves one word between the "walked"
 * array, which is visited in order, and the "indexed" array, at the position that an index
 * gives.
 *
 * If a scatter has equal indices, the last must win. So a first pass (GS_CLAIM) records, for
 * each position, the highest number of an index that names it, and the scatter then skips all
 * others. If the indices are few, a pass before that (GS_CLEAR_CLAIMS) zeroes only the records that
 * they name.
 *
 * Besides the macros of indices.cuh, the planner defines:
 *
 *   GS_MODE         a gs_index_mode, GS_CLAIM or GS_CLEAR_CLAIMS
 *   GS_UNROLL       the points that a thread takes
 *   GS_WORD         the size of a word
 *   GS_CLAIMED      1 for a scatter that follows a GS_CLAIM pass
 *   GS_CLAIM_SIZE   the size of the integers in `claims`
 */
#include "geometry.cuh"
#include "indices.cuh"
#include "modes.h"

typedef gs_access<GS_WORD>::word gs_moved;
typedef gs_counter<GS_CLAIM_SIZE>::type gs_claim;

/* `total` is the number of points. */
extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_indexed(const __grid_constant__ gs_geometry geometry, const uint64_t total,
               const gs_indexed_axis axis, gs_claim *claims, gs_outcome *outcome) {
    gs_await_previous();
    const gs_index first = (gs_index)blockIdx.x * GS_THREADS * GS_UNROLL + threadIdx.x;
    gs_offsets offsets[GS_UNROLL];
    int64_t at[GS_UNROLL]; /* the position along the axis, or -1 if there is nothing to move */
    bool exists[GS_UNROLL];
    gs_moved words[GS_UNROLL];
    auto address = [&](int operand, int u) {
        return geometry.operands[operand].data + offsets[u].of[operand];
    };
    auto walked = [&](int u) { return address(GS_WALKED_OPERAND, u); };
    auto indexed = [&](int u) { return address(GS_INDEXED_OPERAND, u) + at[u] * axis.stride; };
    auto number = [&](int u) { return offsets[u].of[GS_NUMBERS_OPERAND]; };

    /* Load the indices. */
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        offsets[u] = gs_advance<0, GS_NDIM>({}, geometry, first + u * GS_THREADS);
        exists[u] = first + u * GS_THREADS < total;
        const char *index = address(GS_INDICES_OPERAND, u);
        at[u] = exists[u] ? gs_load_index(index) : 0;
    }

    /* Check them, and load the words. */
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        at[u] = exists[u] ? gs_index_check(at[u], GS_UNSIGNED, axis.extent, outcome) : -1;
        if (GS_CLAIMED && at[u] >= 0 && claims[at[u]] != (gs_claim)number(u))
            at[u] = -1;
        if ((GS_MODE == GS_GATHER || GS_MODE == GS_SCATTER) && at[u] >= 0)
            words[u] = *(const gs_moved *)(GS_MODE == GS_GATHER ? indexed(u) : walked(u));
    }

    /* Store what the mode asks for. */
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        if (at[u] < 0)
            continue;
        if constexpr (GS_MODE == GS_CLEAR_CLAIMS)
            atomicExch(claims + at[u], 0);
        else if constexpr (GS_MODE == GS_CLAIM)
            atomicMax(claims + at[u], (gs_claim)number(u));
        else
            *(gs_moved *)(GS_MODE == GS_GATHER ? walked(u) : indexed(u)) = words[u];
    }
}
