/* Gather, scatter and scatter-add. Each point of the job moves one word between the "walked"
 * array, which is visited in order, and the "indexed" array, at the position that an index
 * gives.
 *
 * If a scatter has equal indices, the last must win. So a first pass (GS_CLAIM) records, for
 * each position, the highest number of an index that names it, and the scatter then skips all
 * others.
 *
 * The planner defines:
 *
 *   GS_MODE         a gs_index_mode, or GS_CLAIM
 *   GS_WORD         the size of a word
 *   GS_CLAIMED      1 for a scatter that follows a GS_CLAIM pass
 *   GS_CLAIM_SIZE   the size of the integers in `claims`
 *   GS_INDEX_SIZE   the size of an index
 *   GS_UNSIGNED     1 if the indices are unsigned
 *   GS_ADDER        the gs_adder for a scatter-add with distinct indices, or 0 to use atomics
 */
#include "add.h"
#include "geometry.cuh"
#include "modes.h"

constexpr int GS_UNROLL = GS_INDEXED_UNROLL;
constexpr bool GS_MOVES_WORDS = GS_MODE != GS_LOCATE && GS_MODE != GS_CLAIM;
typedef gs_access<GS_WORD>::word gs_moved;
typedef gs_counter<GS_CLAIM_SIZE>::type gs_claim;

GS_FN int64_t gs_load_index(const char *address) {
    return GS_INDEX_SIZE == 4 ? *(const int32_t *)address : *(const int64_t *)address;
}

/* `total` is the number of points. If `limit` is not NULL, only the first `*limit` indices
 * count. */
extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_indexed(const __grid_constant__ gs_geometry geometry, const uint64_t total,
               const gs_indexed_axis axis, const int64_t *limit, gs_claim *claims,
               gs_outcome *outcome) {
    const gs_index first = (gs_index)blockIdx.x * GS_THREADS * GS_UNROLL + threadIdx.x;
    const gs_index numbers = limit ? (gs_index)*limit : ~(gs_index)0;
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
        exists[u] = first + u * GS_THREADS < total && (gs_index)number(u) < numbers;
        const char *index = address(GS_INDICES_OPERAND, u);
        at[u] = exists[u] ? gs_load_index(index) : 0;
    }

    /* Check them, and load the words. */
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        at[u] = exists[u] ? gs_index_check(at[u], GS_UNSIGNED, axis.extent, outcome) : -1;
        if (GS_CLAIMED && at[u] >= 0 && claims[at[u]] != (gs_claim)number(u))
            at[u] = -1;
        if (GS_MOVES_WORDS && at[u] >= 0)
            words[u] = *(const gs_moved *)(GS_MODE == GS_GATHER ? indexed(u) : walked(u));
    }

    /* Store what the mode asks for. */
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        constexpr int64_t NOWHERE = GS_WORD == 4 ? INT32_MAX : INT64_MAX;
        if (GS_MODE == GS_LOCATE && exists[u])
            gs_store_integer(walked(u), GS_WORD, at[u] >= 0 ? (int64_t)indexed(u) : NOWHERE);
        if (GS_MODE == GS_LOCATE || at[u] < 0)
            continue;
        if constexpr (GS_MODE == GS_CLAIM) {
            atomicMax(claims + at[u], (gs_claim)number(u));
        } else if constexpr (GS_MODE != GS_SCATTER_ADD) {
            *(gs_moved *)(GS_MODE == GS_GATHER ? walked(u) : indexed(u)) = words[u];
        } else if constexpr (GS_ADDER) {
            gs_add_to(GS_ADDER, indexed(u), &words[u]);
        } else {
            gs_counter<GS_WORD>::type amount;
            memcpy(&amount, &words[u], sizeof amount);
            atomicAdd((decltype(amount) *)indexed(u), amount);
        }
    }
}
