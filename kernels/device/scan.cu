/* A scan in a single pass, with the threads arranged as layout.cuh describes.
 *
 * Each warp scans a stretch in registers, and the warps of a team share their totals through
 * shared memory. If a tile is not the whole length (GS_LEVELS > 0), the carry from earlier tiles
 * comes from lookback.cuh, and a block has exactly one team for each x. Each thread then
 * combines the carry with its values and stores them.
 *
 * A block moves no data while it waits for its carry, so the speed depends on how many bytes the
 * resident blocks can hold. To hold more, a warp can take two stretches, and park the first in
 * shared memory.
 *
 * Besides the macros of layout.cuh and lookback.cuh, the planner defines:
 *
 *   GS_EXCLUSIVE          1 if a result leaves out its own value
 *   GS_PARKED             1 if a warp takes two stretches
 *   GS_PARKED_ALIGNMENT   the alignment of a parked pack
 *   GS_PREFETCH_BLOCKS    how many blocks ahead to prefetch, or 0 for no prefetching
 */
#include "layout.cuh"
#include "lookback.cuh"

/* Scans a stretch in place, across the team's lanes of this warp. Each lane gets the total. */
GS_FN gs_accs gs_scan_stretch(gs_stretch &stretch, const gs_thread &thread) {
    const unsigned last_lane = gs_lane() + (GS_LANES - 1 - thread.lane) * GS_X;
    gs_accs total = gs_accs::identity();
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        gs_accs *pack = stretch.at[u];
#pragma unroll
        for (int k = 1; k < GS_DEPTH; k++)
            pack[k] = gs_combine(pack[k - 1], pack[k]);
        gs_accs inclusive = gs_warp_scan<GS_LANES, GS_X>(pack[GS_DEPTH - 1]);
        gs_accs before = total;
        if constexpr (GS_LANES > 1) {
            gs_accs neighbour = gs_shuffle(inclusive, gs_lane() - GS_X);
            if (thread.lane > 0)
                before = gs_combine(total, neighbour);
            inclusive = gs_shuffle(inclusive, last_lane);
        }
        total = gs_combine(total, inclusive);
#pragma unroll
        for (int k = GS_DEPTH - 1; k >= 0; k--)
            pack[k] = k < GS_EXCLUSIVE ? before : gs_combine(before, pack[k - GS_EXCLUSIVE]);
    }
    return total;
}

/* A warp looks back for this many neighbouring teams at once. */
constexpr int GS_TEAMS = GS_X * GS_WARP > GS_THREADS ? GS_X *GS_WARP / GS_THREADS : 1;
typedef gs_row<GS_WIDTH * GS_TEAMS> gs_carry;

/* Returns the fold of everything before this warp's stretches, given their total. The whole
 * block calls it. Each warp that looks back has a tree of its own in `nodes`. */
GS_FN gs_accs gs_warp_carry(gs_accs total, const gs_thread &thread, const gs_fold_extent &extent,
                            gs_node<gs_carry> *nodes, uint64_t nodes_per_tree) {
    __shared__ gs_accs totals[GS_THREADS / GS_WARP][GS_X], carries[GS_X];
    const unsigned warp = threadIdx.x / GS_WARP;
    if (thread.lane == 0)
        totals[warp][thread.x] = total;
    __syncthreads();

    if constexpr (GS_LEVELS > 0) {
        if (warp < GS_X / GS_TEAMS) {
            gs_carry own = gs_tree<GS_WARPS>([&](int w) {
                gs_carry each;
#pragma unroll
                for (int k = 0; k < GS_WIDTH * GS_TEAMS; k++)
                    each.at[k] = totals[w][warp * GS_TEAMS + k / GS_WIDTH].at[k % GS_WIDTH];
                return each;
            });
            nodes += ((uint64_t)thread.group * (GS_X / GS_TEAMS) + warp) * nodes_per_tree;
            gs_carry carry =
                gs_look_back<GS_LEVELS>(nodes, (unsigned)extent.chunks, thread.chunk, own);
#pragma unroll
            for (int k = 0; k < GS_WIDTH * GS_TEAMS; k++)
                if (gs_lane() == 0)
                    carries[warp * GS_TEAMS + k / GS_WIDTH].at[k % GS_WIDTH] = carry.at[k];
        }
    }
    gs_accs before = gs_accs::identity();
#pragma unroll
    for (int w = 0; w < GS_WARPS - 1; w++)
        if (w < thread.warp)
            before = gs_combine(before, totals[warp - thread.warp + w][thread.x]);
    if constexpr (GS_LEVELS > 0) {
        __syncthreads();
        before = gs_combine(carries[thread.x], before);
    }
    return before;
}

GS_FN gs_index gs_first_stretch(const gs_thread &thread) {
    return ((gs_index)thread.chunk * GS_WARPS + thread.warp) * (1 + GS_PARKED);
}

/* Prefetches into L2 the first or second stretch (`which`) of the same warp of a later block. A
 * tile waits for the slowest load of all the tiles before it, and prefetching takes DRAM, with
 * its long tail of latency, out of that wait. */
GS_FN void gs_prefetch(const gs_geometry &geometry, const gs_fold_extent &extent, int which) {
    if (!GS_PREFETCH_BLOCKS || blockIdx.x + GS_PREFETCH_BLOCKS >= gridDim.x)
        return;
    const gs_thread thread(geometry, extent, blockIdx.x + GS_PREFETCH_BLOCKS);
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        gs_index position = thread.position(gs_first_stretch(thread) + which, u);
        if (thread.valid(position))
            gs_operands().prefetch(geometry, thread.offsets(geometry, position));
    }
}

/* Combines the carry with a scanned pack, and stores the results. */
GS_FN void gs_store(const gs_geometry &geometry, const gs_thread &thread, gs_index position,
                    const gs_accs &carry, const gs_accs *pack) {
    gs_pack<gs_result, GS_PACK, GS_RESULT_ALIGNMENT> out;
#pragma unroll
    for (int k = 0; k < GS_PACK; k++) {
        gs_op_acc acc = GS_ACROSS ? pack[0].at[k] : pack[k].at[0];
        out.at[k] =
            gs_op_finish(GS_WARPS > 1 ? gs_op_combine(carry.at[GS_ACROSS ? k : 0], acc) : acc);
    }
    out.store(geometry.operands[0].data + thread.offsets(geometry, position).of[0],
              thread.valid(position));
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_scan(const __grid_constant__ gs_geometry geometry,
            const __grid_constant__ gs_scalars scalars, const gs_fold_extent extent,
            gs_node<gs_carry> *nodes, unsigned *tickets, const uint64_t nodes_per_tree) {
    gs_await_previous();
    const gs_thread thread(geometry, extent, gs_take_tile(tickets));
    const gs_index first = gs_first_stretch(thread);
#if GS_PARKED
    struct alignas(GS_PARKED_ALIGNMENT) pack {
        gs_accs at[GS_DEPTH];
    };
    __shared__ pack parked[GS_UNROLL][GS_THREADS];
    gs_stretch early(geometry, scalars, thread, first);
    gs_prefetch(geometry, extent, 0);
    const gs_accs early_total = gs_scan_stretch(early, thread);
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        pack each;
        memcpy(each.at, early.at[u], sizeof each.at);
        parked[u][threadIdx.x] = each;
    }
#endif

    gs_stretch stretch(geometry, scalars, thread, first + GS_PARKED);
    gs_prefetch(geometry, extent, GS_PARKED);
    gs_accs carry = gs_scan_stretch(stretch, thread);
#if GS_PARKED
    const gs_accs early_carry =
        gs_warp_carry(gs_combine(early_total, carry), thread, extent, nodes, nodes_per_tree);
    carry = gs_combine(early_carry, early_total);
#else
    if constexpr (GS_WARPS > 1)
        carry = gs_warp_carry(carry, thread, extent, nodes, nodes_per_tree);
#endif

#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++)
        gs_store(geometry, thread, thread.position(first + GS_PARKED, u), carry, stretch.at[u]);
#if GS_PARKED
#pragma unroll
    for (int u = 0; u < GS_UNROLL; u++) {
        const pack each = parked[u][threadIdx.x];
        gs_store(geometry, thread, thread.position(first, u), early_carry, each.at);
    }
#endif
}
