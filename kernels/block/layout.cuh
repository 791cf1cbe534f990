/* How a block's threads share a fold; the same for reduce and scan. Beyond operands.cuh:
 *
 *   GS_KEPT        the dimensions before this one are kept
 *   GS_ACROSS      whether a pack's elements go to different results, or all to one
 *   GS_X, GS_Y     thread (x, y, z) is number x + GS_X * (y + GS_Y * z). The GS_Y threads of a team
 *                  share results; x and z choose which. Both are powers of two, and GS_X <= 32.
 *   GS_UNROLL      packs that a thread loads at once
 *   GS_LIFTED      whether the values are accumulators already, from an earlier pass
 *   GS_RESULT_ALIGNMENT
 *
 * A warp covers a stretch of GS_UNROLL * GS_LANES packs along the folded direction, so that each of
 * its loads is coalesced: lane y has packs y, y + GS_LANES, and so on. */
#pragma once
#include "fold.cuh"
#include "operands.cuh"
#include "row.cuh"

constexpr int GS_WIDTH = GS_ACROSS ? GS_PACK : 1;             /* results in a pack */
constexpr int GS_DEPTH = GS_ACROSS ? 1 : GS_PACK;             /* and values for each */
constexpr int GS_LANES = GS_Y < 32 / GS_X ? GS_Y : 32 / GS_X; /* of a team, in one warp */
constexpr int GS_WARPS = GS_Y / GS_LANES;                     /* in a team */
constexpr int GS_STRETCH = GS_UNROLL * GS_LANES * GS_DEPTH;
typedef gs_row<GS_WIDTH> gs_accs;

struct gs_extent {
    uint64_t results, length;
    uint64_t groups, chunks; /* blocks across the results, and along the folded direction */
};

struct gs_thread {
    unsigned x, lane, warp; /* the last two within the team */
    unsigned group, chunk;
    gs_index result, length; /* with no result, the length is 0 */
    gs_place start;

    __forceinline__ gs_thread(const gs_geometry &geometry, const gs_extent &extent,
                              unsigned block) {
        x = threadIdx.x % GS_X;
        lane = threadIdx.x / GS_X % GS_LANES;
        warp = threadIdx.x / (GS_X * GS_LANES) % GS_WARPS;
        /* Blocks that run together should be neighbours in memory. */
        unsigned inner = (unsigned)(GS_ACROSS ? extent.groups : extent.chunks);
        group = GS_ACROSS ? block % inner : block / inner;
        chunk = GS_ACROSS ? block / inner : block % inner;
        result = ((gs_index)group * (GS_THREADS / GS_Y) + threadIdx.x / (GS_X * GS_Y) * GS_X + x) *
                 GS_WIDTH;
        length = result < (gs_index)extent.results ? (gs_index)extent.length : 0;
        start = gs_advance<0, GS_KEPT>({}, geometry, result);
    }

    /* Where along the folded direction this thread's pack `u` of a stretch is. */
    __forceinline__ gs_index position(gs_index stretch, int u) const {
        return stretch * GS_STRETCH + (u * GS_LANES + lane) * GS_DEPTH;
    }

    __forceinline__ int valid(gs_index position) const {
        return GS_ACROSS ? (position < length ? GS_PACK : 0) : gs_valid(position, length);
    }

    __forceinline__ gs_place place(const gs_geometry &geometry, gs_index position) const {
        return gs_advance<GS_KEPT, GS_NDIM>(start, geometry, position);
    }
};

/* A stretch as accumulators: at[u][k] is step k of pack u. What lies past the end is the identity.
 */
struct gs_stretch {
    gs_accs at[GS_UNROLL][GS_DEPTH];

    __forceinline__ gs_stretch(const gs_geometry &geometry, const gs_scalars &scalars,
                               const gs_thread &thread, gs_index number) {
        gs_operands packs[GS_UNROLL];
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            gs_index position = thread.position(number, u);
            packs[u].load(geometry, thread.place(geometry, position), thread.valid(position));
        }
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            gs_index position = thread.position(number, u);
#pragma unroll
            for (int k = 0; k < GS_PACK; k++) {
                gs_op_acc &acc = GS_ACROSS ? at[u][0].at[k] : at[u][k].at[0];
                acc = gs_op_identity();
                if (k < thread.valid(position)) {
                    packs[u].compute(scalars, k);
#if GS_LIFTED
                    acc = *packs[u].operand0.element(k);
#else
                    acc = gs_op_lift(*packs[u].operand0.element(k), position + (GS_ACROSS ? 0 : k));
#endif
                }
            }
        }
    }
};
