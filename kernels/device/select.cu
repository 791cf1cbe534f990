/* Stream compaction in a single pass: keeps the points at which a job's value is true, in their
 * order.
 *
 * Each warp compacts what it keeps from its share of the tile into its own part of shared
 * memory, using ballots. It then learns from lookback.cuh how much was kept before it, and
 * copies its part out with coalesced stores. Besides the macros of values.cuh and lookback.cuh,
 * the planner defines:
 *
 *   GS_ROUNDS    the stretches in a warp's share
 *   GS_KEEPS     the gs_keep
 *   GS_SOURCE    the operand whose elements are kept
 *   GS_STAGED    1 if those elements wait in shared memory, 0 if their positions in the share do
 *   GS_SIZE      the size of what is kept
 *   GS_NEGATED   1 to keep the points at which the value is false
 */
#include "lookback.cuh"
#include "values.cuh"
#include "work.h"

#define GS_JOIN(a, b) a##b
#define GS_NUMBERED(name, number) GS_JOIN(name, number)

constexpr int GS_SHARE = GS_STRETCH * GS_ROUNDS;
constexpr int GS_WARPS = GS_THREADS / GS_WARP;
typedef GS_NUMBERED(gs_t, GS_SOURCE) gs_source;
#if GS_STAGED
typedef gs_source gs_staged;
#else
typedef uint16_t gs_staged;
#endif

/* A count, in the form that lookback.cuh folds. */
struct gs_tally {
    gs_index count;

    GS_FN gs_tally identity() {
        return {0};
    }
};

GS_FN gs_tally gs_combine(gs_tally earlier, gs_tally later) {
    return {earlier.count + later.count};
}

/* Writes what the warp keeps of its share to `staged`, and returns how many that is. It steps
 * through `staged` by 32-bit shared addresses, which spares the compiler from computing the
 * array's address for each store. */
GS_FN unsigned gs_compact_share(const gs_geometry &geometry, const gs_scalars &scalars,
                                gs_index first, gs_index count, gs_staged *staged) {
    const unsigned start = (unsigned)__cvta_generic_to_shared(staged);
    unsigned next = start;
    auto keep = [&](gs_index position, gs_operands &pack, int valid) {
        bool passes[GS_PACK];
        unsigned earlier = 0;
#pragma unroll
        for (int k = 0; k < GS_PACK; k++) {
            passes[k] = k < valid && (*pack.operand0.element(k) != 0) != GS_NEGATED;
            earlier += __popc(__ballot_sync(GS_ALL_LANES, passes[k]) & gs_earlier_lanes());
        }
        unsigned address = next + earlier * sizeof(gs_staged);
#pragma unroll
        for (int k = 0; k < GS_PACK; k++) {
            if (GS_KEEPS != GS_KEEP_NOTHING && passes[k])
#if GS_STAGED
                *(gs_staged *)__cvta_shared_to_generic(address) =
                    *pack.GS_NUMBERED(operand, GS_SOURCE).element(k);
#else
                *(gs_staged *)__cvta_shared_to_generic(address) = (gs_staged)(position + k - first);
#endif
            address += passes[k] ? sizeof(gs_staged) : 0;
        }
        next = __shfl_sync(GS_ALL_LANES, address, GS_LAST_LANE);
    };
#pragma unroll 1
    for (int round = 0; round < GS_ROUNDS; round++)
        gs_for_stretch(geometry, scalars, first + round * GS_STRETCH, count, keep);
    return (next - start) / sizeof(gs_staged);
}

GS_FN const gs_source *gs_source_at(const gs_geometry &geometry, gs_index position) {
    return (const gs_source *)(geometry.operands[GS_SOURCE].data +
                               gs_advance<0, GS_NDIM>({}, geometry, position).of[GS_SOURCE]);
}

/* Stores one kept item at `address`. `first` is the position of the warp's share. */
GS_FN void gs_store(const gs_geometry &geometry, char *address, gs_index first, gs_staged staged) {
#if GS_STAGED
    *(gs_source *)address = staged;
#else
    if (GS_KEEPS == GS_KEEP_POSITIONS)
        gs_store_integer(address, GS_SIZE, first + staged);
    else
        *(gs_source *)address = *gs_source_at(geometry, first + staged);
#endif
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_select(const __grid_constant__ gs_geometry geometry,
              const __grid_constant__ gs_scalars scalars, const uint64_t total, const gs_list list,
              gs_outcome *outcome, gs_node<gs_tally> *nodes, unsigned *tickets) {
    __shared__ gs_staged staged[GS_WARPS][GS_KEEPS == GS_KEEP_NOTHING ? 1 : GS_SHARE];
    gs_await_previous();
    const unsigned warp = threadIdx.x / GS_WARP;
    const unsigned tile = gs_take_tile(tickets);
    const gs_index first = ((gs_index)tile * GS_WARPS + warp) * GS_SHARE;
    gs_prefetch_share<GS_SHARE>(geometry, first, (gs_index)total);
    const unsigned kept = gs_compact_share(geometry, scalars, first, (gs_index)total, staged[warp]);
    const int64_t before =
        gs_block_carry(nodes, tile, gs_tally{kept}).count + (list.start ? *list.start : 0);
    if (tile == gridDim.x - 1 && threadIdx.x == GS_THREADS - 1)
        gs_list_end(&list, outcome, before + kept);
    if constexpr (GS_KEEPS != GS_KEEP_NOTHING) {
        char *out = list.data + before * list.stride;
        const int fits = (int)max((int64_t)0, min((int64_t)kept, list.room - before));
        /* The first store starts before `out`, with some lanes idle, so that all later ones
         * cover whole cache lines. */
        int k = (int)gs_lane() - (int)((uint64_t)out / GS_SIZE % GS_WARP);
        out += k * list.stride;
        if (k >= 0 && k < fits)
            gs_store(geometry, out, first, staged[warp][k]);
#pragma unroll 4
        for (k += GS_WARP; k < fits; k += GS_WARP) {
            out += GS_WARP * list.stride;
            gs_store(geometry, out, first, staged[warp][k]);
        }
    }
}
