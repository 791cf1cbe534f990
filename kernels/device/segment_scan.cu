/* A scan of segments in a single pass. It goes by a bit for each head, which is the first row of a
 * segment, so it costs the same whatever the lengths. An earlier kernel has set those bits from the
 * offsets, or this one finds them by comparing keys.
 *
 * A block has GS_X tiles side by side and GS_Y down, one for each warp. Each lane folds the tail of
 * its run. When the block has its carries, the lane scans the run in place, and the tiles are
 * stored. Besides the macros of the files included here, the planner defines:
 *
 *   GS_X                 the tiles side by side
 *   GS_BY_KEY            1 if there are keys, which need the macros of heads.cuh
 *   GS_EXCLUSIVE         1 if a result leaves out its own value
 *   GS_PREFETCH_BLOCKS   how many blocks ahead to prefetch, or 0; scan.cu says why that helps
 */
#include "prefetch.cuh"
#include "segment_carry.cuh"
#include "segment_tile.cuh"

constexpr int GS_WARPS = GS_THREADS / GS_WARP;
constexpr int GS_Y = GS_WARPS / GS_X;

#if GS_BY_KEY
#include "heads.cuh"
typedef gs_keys gs_head_source;
constexpr int GS_RUN_KEY_BYTES = 128; /* that a lane loads at once */
#else
typedef gs_heads gs_head_source;
#endif

/* Returns the part of the matrix that this thread's team takes in a block. */
GS_FN gs_region gs_team_region(const gs_segment_arrays &arrays, const gs_segment_block &block) {
    const unsigned warp = threadIdx.x / GS_TEAM_THREADS * GS_TEAM_WARPS;
    const gs_index length = (gs_index)arrays.segments.length;
    const gs_index row = ((gs_index)block.tile * GS_Y + warp / GS_X) * GS_TILE_ROWS;
    const gs_index column = ((gs_index)block.group * GS_X + warp % GS_X) * GS_COLUMNS;
    const bool is_inside = row < length && column < (gs_index)arrays.width;
    return {row, column, 0, is_inside ? (unsigned)min(length - row, (gs_index)GS_TILE_ROWS) : 0};
}

GS_FN void gs_sync_team() {
    if (GS_TEAM_WARPS > 1)
        __syncthreads();
    else
        __syncwarp();
}

/* Calls visit(place) for each of this thread's packs of a region that has all its rows. */
GS_FN void gs_for_packs(const gs_segment_arrays &arrays, const gs_region &region, auto visit) {
    if (!gs_place<GS_PACK>(0).has_columns(region, arrays))
        return;
#pragma unroll
    for (int step = 0; step < GS_STEPS / GS_PACK; step++)
        visit(gs_place<GS_PACK>(step));
}

GS_FN void gs_prefetch_region(const gs_segment_arrays &arrays, const gs_region &region) {
    if (region.end < GS_TILE_ROWS)
        return;
    if constexpr (GS_DOWN && GS_PREFETCHES_IN_BULK)
        return gs_prefetch_bytes<GS_TILE_ROWS * GS_COLUMNS * sizeof(gs_t1)>(
            gs_address(arrays.src, region.row, region.column));
    gs_for_packs(arrays, region, [&](const gs_place<GS_PACK> &at) {
        const char *address = at.address(arrays.src, region, sizeof(gs_t1));
        asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
    });
}

GS_FN void gs_store_tiles(gs_tile *tiles, const gs_segment_arrays &arrays,
                          const gs_region &region) {
    const auto store = [&]<int N>(const gs_place<N> &at) {
        const gs_cells<N> cells = at.cells(tiles);
        gs_store_results<N>(at.address(arrays.dst, region, sizeof(gs_result)), cells.at);
    };
    if (region.end == GS_TILE_ROWS)
        return gs_for_packs(arrays, region, store);
#pragma unroll 1
    for (int step = 0; step < GS_STEPS; step++)
        if (gs_place<1>(step).is_in(region, arrays))
            store(gs_place<1>(step));
}

/* Scans a run from `accs`, and returns its tail. Bit k of `heads` is for row k. With STORE it
 * replaces each row by its result. */
template <bool STORE>
GS_FN gs_accs gs_scan_run(gs_run &stored, unsigned heads, gs_accs accs) {
    gs_run run = stored;
#pragma unroll
    for (int k = 0; k < GS_RUN; k++) {
        const gs_accs before = heads & 1u << k ? gs_accs::identity() : accs;
        accs = gs_combine(before, gs_unpadded(run.rows[k]));
        run.rows[k] = GS_EXCLUSIVE ? before : accs;
    }
    if (STORE)
        stored = run;
    return accs;
}

/* A long scan takes several launches, each with the heads of its own rows. They share the nodes and
 * the tickets, and this one starts with block `first_block`. */
extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_segment_scan(gs_node<gs_tail<GS_COLUMNS>> *nodes, unsigned *tickets,
                    const __grid_constant__ gs_segment_arrays arrays, const gs_segment_grid grid,
                    const __grid_constant__ gs_head_source heads, const unsigned first_block) {
    __shared__ gs_tile tiles[GS_WARPS];
    gs_await_previous();
    const unsigned warp = threadIdx.x / GS_WARP;
    const unsigned number = gs_take_tile(tickets) + (GS_TICKETS ? 0 : first_block);
    const gs_segment_block block(grid, number);
    const gs_region region = gs_team_region(arrays, block);
    const gs_index length = (gs_index)arrays.segments.length;
    gs_tile *team_tiles = tiles + warp / GS_TEAM_WARPS * GS_TEAM_WARPS;

    const gs_region ahead =
        gs_team_region(arrays, gs_segment_block(grid, number + GS_PREFETCH_BLOCKS));
#if !GS_BY_KEY
    const gs_index row = region.row + gs_lane() * GS_RUN;
    const unsigned word =
        row < length ? heads.words[(row - (gs_index)heads.first) / GS_HEAD_BITS] : 0;
#endif
    bool unused = false;
    gs_load_tiles(team_tiles, arrays, region, region.end == GS_TILE_ROWS, unused);
    if (GS_PREFETCH_BLOCKS)
        gs_prefetch_region(arrays, ahead);
#if GS_BY_KEY
    if (GS_PREFETCH_BLOCKS)
        gs_prefetch_keys<GS_RUN>(heads, ahead.row, length);
    const unsigned own_heads = gs_find_heads<GS_RUN, GS_RUN_KEY_BYTES>(heads, region.row, length);
#else
    const unsigned own_heads = word >> row % GS_HEAD_BITS & ~0u >> (GS_HEAD_BITS - GS_RUN);
#endif
    gs_sync_team();

    gs_run &run = tiles[warp].run(gs_lane());
    const gs_tail<GS_COLUMNS> inclusive = gs_warp_scan<GS_WARP, 1>(
        gs_tail<GS_COLUMNS>{gs_scan_run<false>(run, own_heads, gs_accs::identity()), own_heads});
    const gs_tail<GS_COLUMNS> before = gs_tail_before(inclusive);
    const gs_tail<GS_COLUMNS> carry = gs_segment_carry<GS_X, GS_Y>(
        inclusive, warp % GS_X, warp / GS_X, gs_lane() == GS_LAST_LANE, grid, block, nodes);
    gs_scan_run<true>(run, own_heads, gs_combine(carry, before).accs);
    gs_sync_team();
    gs_store_tiles(team_tiles, arrays, region);
}
