/* How the threads of a block share a reduction or a scan.
 *
 * A fold has `results` independent results, each made from `length` values. The GS_Y threads
 * that work on the same results are a team. Thread (x, y, z) is number x + GS_X * (y + GS_Y * z)
 * in its block: y is its rank in its team, and x and z choose the team. When neighbours in
 * memory belong to different results, as in the column sums of a matrix, x runs along them.
 *
 * A warp works on one stretch of the folded direction at a time, which is GS_UNROLL * GS_LANES
 * packs. Lane y takes packs y, y + GS_LANES and so on, so that each of the warp's loads is
 * coalesced.
 *
 * Besides the macros of operands.cuh, the planner defines:
 *
 *   GS_KEPT               the dimensions before this one are kept, and the rest are folded
 *   GS_ACROSS             1 if a pack's elements go to different results, 0 if all go to one
 *   GS_X, GS_Y            powers of two, with GS_X at most 32
 *   GS_UNROLL             the packs that a thread loads at once
 *   GS_LIFTED             1 if the values are already accumulators, from an earlier pass
 *   GS_RESULT_ALIGNMENT   the size of the accesses that store a pack of results
 */
#pragma once
#include "fold.cuh"
#include "operands.cuh"
#include "row.cuh"

/* A pack has values for GS_WIDTH results, and GS_DEPTH values for each. One of the two is 1. */
constexpr int GS_WIDTH = GS_ACROSS ? GS_PACK : 1;
constexpr int GS_DEPTH = GS_ACROSS ? 1 : GS_PACK;

/* A team has GS_LANES lanes in each of GS_WARPS warps. */
constexpr int GS_LANES = GS_Y < GS_WARP / GS_X ? GS_Y : GS_WARP / GS_X;
constexpr int GS_WARPS = GS_Y / GS_LANES;

/* The length of a stretch, in values. */
constexpr int GS_STRETCH = GS_UNROLL * GS_LANES * GS_DEPTH;

typedef gs_row<GS_WIDTH> gs_accs;

/* The part of the fold that one thread has. */
struct gs_thread {
    unsigned x;
    unsigned lane, warp;   /* within its team */
    unsigned group, chunk; /* its block's position across the results and along the values */
    gs_index result;       /* the first of its GS_WIDTH results */
    gs_index length;       /* of the fold; 0 if the thread is past the last result */
    gs_offsets start;      /* of that result's first value */

    __forceinline__ gs_thread(const gs_geometry &geometry, const gs_fold_extent &extent,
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

    /* Returns the position, along the folded direction, of this thread's pack `u` of a stretch. */
    __forceinline__ gs_index position(gs_index stretch, int u) const {
        return stretch * GS_STRETCH + (u * GS_LANES + lane) * GS_DEPTH;
    }

    /* Returns how many elements of the pack at `position` exist. */
    __forceinline__ int valid(gs_index position) const {
        return GS_ACROSS ? (position < length ? GS_PACK : 0) : gs_valid(position, length);
    }

    __forceinline__ gs_offsets offsets(const gs_geometry &geometry, gs_index position) const {
        return gs_advance<GS_KEPT, GS_NDIM>(start, geometry, position);
    }
};

/* A thread's part of one stretch, loaded and turned into accumulators. at[u][k] is value k of
 * pack u. Values past the end are the identity. All loads are issued before the first is used. */
struct gs_stretch {
    gs_accs at[GS_UNROLL][GS_DEPTH];

    __forceinline__ gs_stretch(const gs_geometry &geometry, const gs_scalars &scalars,
                               const gs_thread &thread, gs_index number) {
        gs_operands packs[GS_UNROLL];
#pragma unroll
        for (int u = 0; u < GS_UNROLL; u++) {
            gs_index position = thread.position(number, u);
            packs[u].load(geometry, thread.offsets(geometry, position), thread.valid(position));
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
