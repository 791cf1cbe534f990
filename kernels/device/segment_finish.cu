/* The second kernel of a reduction of segments. It stores the segments that cross from one block of
 * the first kernel to another, from what segment_ends.cuh describes.
 *
 * A lane takes one tile, in one part of the columns. A scan of the warp's tails gives each lane
 * the start of its segment, unless that lies before the warp's tiles. The warp then walks back to
 * find it. Besides the macros of segment_values.cuh, the planner defines GS_COLUMNS, the columns in
 * a part. */
#include "segment_ends.cuh"

typedef gs_tail<GS_COLUMNS> gs_own_tail;

/* A walk back reads this many warps' worth of tails at once. */
constexpr int GS_WALK = sizeof(gs_own_tail) <= 32 ? 4 : 1;

/* The tiles of one part of the columns. */
struct gs_tiles {
    const int64_t *segments;
    const gs_ends<GS_COLUMNS> *ends;
    int count;

    __forceinline__ gs_own_tail tail(int tile) const {
        if (tile < 0 || tile >= count)
            return gs_own_tail::identity();
        return {ends[tile].tail, segments[tile] != GS_NO_SEGMENT};
    }

    /* Returns the fold of the tails of the GS_WALK * 32 tiles before `end`, or of all that exist.
     */
    __forceinline__ gs_own_tail fold_before(int end) const {
        const int first = end - GS_WALK * (GS_WARP - (int)gs_lane());
        const gs_own_tail own = gs_tree<GS_WALK>([&](int k) { return tail(first + k); });
        return gs_shuffle(gs_warp_reduce<GS_WARP, 1>(own), 0);
    }
};

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_segment_finish(const __grid_constant__ gs_segment_arrays arrays, const gs_segment_grid grid,
                      const gs_tile_ends all) {
    gs_await_previous();
    const gs_index warp = ((gs_index)blockIdx.x * GS_THREADS + threadIdx.x) / GS_WARP;
    const unsigned part_warps = (grid.tiles + GS_WARP - 1) / GS_WARP;
    const gs_index part = warp / part_warps;
    if (part * GS_COLUMNS >= (gs_index)arrays.width)
        return;
    const gs_tiles tiles = {all.segments, gs_ends_of<GS_COLUMNS>(all, grid, part), (int)grid.tiles};
    const int first = warp % part_warps * GS_WARP;
    const unsigned tile = first + gs_lane();
    const gs_own_tail own = tiles.tail(tile);
    gs_own_tail earlier = tiles.fold_before(first);
    const bool has_head = own.has_boundary && tile > 0;
    if (!__any_sync(GS_ALL_LANES, has_head))
        return;
    const int64_t segment = has_head ? all.segments[tile] : GS_NO_SEGMENT;

    /* The walk has two levels, for the error bound. */
    for (int end = first - GS_WALK * GS_WARP; end > 0 && !earlier.has_boundary;) {
        gs_own_tail more = gs_own_tail::identity();
        for (int round = 0; round < GS_SEGMENT_ROUNDS && end > 0 && !more.has_boundary;
             round++, end -= GS_WALK * GS_WARP)
            more = gs_combine(tiles.fold_before(end), more);
        earlier = gs_combine(more, earlier);
    }
    const gs_own_tail carry = gs_combine(earlier, gs_tail_before(gs_warp_scan<GS_WARP, 1>(own)));
    if (segment >= 0)
        gs_store_row(arrays, gs_address(arrays.dst, (gs_index)segment, part * GS_COLUMNS),
                     gs_combine(carry.accs, tiles.ends[tile].head));
}
