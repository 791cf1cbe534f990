/* Filter in one pass. Each warp packs what it keeps from GS_ROUNDS stretches into its own part of
 * shared memory, learns from lookback.cuh how much was kept before, and copies its part out. Beyond
 * values.cuh:
 *
 *   GS_KEEPS     nothing, elements or positions, as in gs_selection
 *   GS_SOURCE    the operand that has the elements
 *   GS_STAGED    whether they wait in shared memory; if not, their positions do
 *   GS_SIZE      of what is kept
 *   GS_NEGATED   whether what fails the test is kept
 */
#include "lookback.cuh"
#include "values.cuh"
#include "work.h"

#define GS_JOIN(a, b) a##b
#define GS_NUMBERED(name, number) GS_JOIN(name, number)

enum { GS_KEEP_NOTHING, GS_KEEP_ELEMENTS, GS_KEEP_POSITIONS };
constexpr int GS_SHARE = GS_STRETCH * GS_ROUNDS, GS_WARPS = GS_THREADS / 32;
typedef GS_NUMBERED(gs_t, GS_SOURCE) gs_source;
#if GS_STAGED
typedef gs_source gs_staged;
#else
typedef uint16_t gs_staged;
#endif

struct gs_tally {
    gs_index count;

    GS_FN gs_tally identity() {
        return {0};
    }
};

GS_FN gs_tally gs_combine(gs_tally earlier, gs_tally later) {
    return {earlier.count + later.count};
}

/* Places in `staged` go by their addresses, which spares the compiler from finding it each time. */
GS_FN unsigned gs_pack_share(const gs_geometry &geometry, const gs_scalars &scalars, gs_index first,
                             gs_index count, gs_staged *staged) {
    const unsigned start = (unsigned)__cvta_generic_to_shared(staged);
    unsigned next = start;
    auto keep = [&](gs_index position, gs_operands &pack, int valid) {
        bool passes[GS_PACK];
        unsigned earlier = 0;
#pragma unroll
        for (int k = 0; k < GS_PACK; k++) {
            passes[k] = k < valid && (*pack.operand0.element(k) != 0) != GS_NEGATED;
            earlier += __popc(__ballot_sync(~0u, passes[k]) & gs_earlier_lanes());
        }
        unsigned place = next + earlier * sizeof(gs_staged);
#pragma unroll
        for (int k = 0; k < GS_PACK; k++) {
            if (GS_KEEPS != GS_KEEP_NOTHING && passes[k])
#if GS_STAGED
                *(gs_staged *)__cvta_shared_to_generic(place) =
                    *pack.GS_NUMBERED(operand, GS_SOURCE).element(k);
#else
                *(gs_staged *)__cvta_shared_to_generic(place) = (gs_staged)(position + k - first);
#endif
            place += passes[k] ? sizeof(gs_staged) : 0;
        }
        next = __shfl_sync(~0u, place, 31);
    };
#pragma unroll 1
    for (int round = 0; round < GS_ROUNDS; round++)
        gs_for_stretch(geometry, scalars, first + round * GS_STRETCH, count, keep);
    return (next - start) / sizeof(gs_staged);
}

GS_FN void gs_store(const gs_geometry &geometry, char *place, gs_index first, gs_staged staged) {
#if GS_STAGED
    *(gs_source *)place = staged;
#else
    if (GS_KEEPS == GS_KEEP_POSITIONS)
        gs_store_integer(place, GS_SIZE, first + staged);
    else
        *(gs_source *)place = *(
            const gs_source *)(geometry.operands[GS_SOURCE].data +
                               gs_advance<0, GS_NDIM>({}, geometry, first + staged).of[GS_SOURCE]);
#endif
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_BLOCKS)
    gs_select(const __grid_constant__ gs_geometry geometry,
              const __grid_constant__ gs_scalars scalars, const uint64_t total, const gs_list list,
              gs_outcome *outcome, gs_node<gs_tally> *nodes, unsigned *tickets) {
    __shared__ gs_staged staged[GS_WARPS][GS_KEEPS == GS_KEEP_NOTHING ? 1 : GS_SHARE];
    const unsigned warp = threadIdx.x / 32;
    const unsigned tile = gs_take_tile(tickets);
    const gs_index first = ((gs_index)tile * GS_WARPS + warp) * GS_SHARE;
    gs_prefetch_share<GS_SHARE>(geometry, first, (gs_index)total);
    const unsigned kept = gs_pack_share(geometry, scalars, first, (gs_index)total, staged[warp]);
    const int64_t before =
        gs_block_carry(nodes, tile, gs_tally{kept}).count + (list.start ? *list.start : 0);
    if (tile == gridDim.x - 1 && threadIdx.x == GS_THREADS - 1)
        gs_list_end(&list, outcome, before + kept);
    if constexpr (GS_KEEPS != GS_KEEP_NOTHING) {
        char *out = list.data + before * list.stride;
        const int fits = (int)max((int64_t)0, min((int64_t)kept, list.room - before));
        /* Starting a little early makes each of the warp's stores fall in whole lines. */
        int k = (int)gs_lane() - (int)((uint64_t)out / GS_SIZE % 32);
        out += k * list.stride;
        if (k >= 0 && k < fits)
            gs_store(geometry, out, first, staged[warp][k]);
#pragma unroll 4
        for (k += 32; k < fits; k += 32)
            gs_store(geometry, out += 32 * list.stride, first, staged[warp][k]);
    }
}
