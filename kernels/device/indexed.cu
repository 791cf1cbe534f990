/* Gather and scatter, over the operands of gs_indexing. A point moves one word of GS_WORD bytes.
 *
 *   GS_MODE         a gs_index_mode, or the pass that finds which index has the last word
 *   GS_CLAIMED      whether a scatter heeds that pass
 *   GS_CLAIM_SIZE   of the numbers in which that is kept
 *   GS_INDEX_SIZE, GS_UNSIGNED   the indices' type
 *   GS_ADDER        a gs_adder, or 0 for atomics
 */
#include "add.h"
#include "geometry.cuh"
#include "work.h"

enum { GS_GATHER, GS_SCATTER, GS_SCATTER_ADD, GS_LOCATE, GS_CLAIM };
constexpr int GS_UNROLL = 4;
typedef gs_access<GS_WORD>::word gs_moved;
typedef gs_counter<GS_CLAIM_SIZE>::type gs_claim;

struct gs_axis_of_places {
    int64_t places, stride;
};

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_indexed(const __grid_constant__ gs_geometry geometry, const uint64_t total,
               const gs_axis_of_places axis, const int64_t *limit, gs_claim *claims,
               gs_outcome *outcome) {
    const gs_index first = (gs_index)blockIdx.x * GS_THREADS * GS_UNROLL + threadIdx.x;
    const gs_index numbers = limit ? (gs_index)*limit : ~(gs_index)0;
    gs_place places[GS_UNROLL];
    int64_t at[GS_UNROLL];
    bool exists[GS_UNROLL];
    gs_moved words[GS_UNROLL];
    auto walked = [&](int u) { return geometry.operands[0].data + places[u].of[0]; };
    auto indexed = [&](int u) {
        return geometry.operands[2].data + places[u].of[2] + at[u] * axis.stride;
    };
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        places[u] = gs_advance<0, GS_NDIM>({}, geometry, first + u * GS_THREADS);
        exists[u] = first + u * GS_THREADS < total && (gs_index)places[u].of[3] < numbers;
        const char *index = geometry.operands[1].data + places[u].of[1];
        at[u] = !exists[u]           ? 0
                : GS_INDEX_SIZE == 4 ? *(const int32_t *)index
                                     : *(const int64_t *)index;
    }
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        at[u] = exists[u] ? gs_index_check(at[u], GS_UNSIGNED, axis.places, outcome) : -1;
        if (GS_CLAIMED && at[u] >= 0 && claims[at[u]] != (gs_claim)places[u].of[3])
            at[u] = -1;
        if (GS_MODE < GS_LOCATE && at[u] >= 0)
            words[u] = *(const gs_moved *)(GS_MODE == GS_GATHER ? indexed(u) : walked(u));
    }
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        if (GS_MODE == GS_LOCATE && exists[u])
            gs_store_integer(walked(u), GS_WORD,
                             at[u] >= 0     ? (int64_t)indexed(u)
                             : GS_WORD == 4 ? INT32_MAX
                                            : INT64_MAX);
        if (GS_MODE == GS_LOCATE || at[u] < 0)
            continue;
        if constexpr (GS_MODE == GS_CLAIM) {
            atomicMax(claims + at[u], (gs_claim)places[u].of[3]);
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
