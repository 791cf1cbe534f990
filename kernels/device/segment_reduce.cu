/* A reduction of segments whose rows are narrow, and a sparse matrix times a vector.
 *
 * Each warp takes one chunk of the merge path, and goes through it a tile at a time with no help
 * from the others. For each tile, the warp:
 *
 *   1. reads the offsets of the segments that end in the tile, and marks their last rows;
 *   2. loads the rows, and scans each lane's run, starting again after each mark;
 *   3. reads the same offsets again, and stores each segment's result from its last row.
 *
 * Every step has all lanes busy and its accesses coalesced, whatever the lengths. The first segment
 * that ends in a chunk may have begun in an earlier one, so it is left to segment_ends.cuh.
 * Where whole tiles lie within one segment, and the operator commutes, the lanes fold them in
 * registers instead. Besides the macros of the files included here, the planner defines:
 *
 *   GS_COMMUTATIVE      1 if the operator is
 *   GS_PACKED_RESULTS   1 if the rows of results have no gaps between them
 */
#include "merge_path.cuh"
#include "segment_ends.cuh"
#include "segment_tile.cuh"

constexpr int GS_WARPS = GS_THREADS / GS_WARP;

/* A lane reads the offsets of this many segments at once. */
constexpr int GS_LANE_SEGMENTS = 4;
constexpr int GS_BATCH = GS_WARP * GS_LANE_SEGMENTS;

/* A tile stops after this many segments, so that their offsets are still cached in step 3. */
constexpr int GS_TILE_SEGMENTS = GS_TILE_ROWS > 8 * GS_BATCH ? GS_TILE_ROWS : 8 * GS_BATCH;

/* For each row of a run, a byte that is 1 if a segment ends with it. */
struct alignas(GS_RUN < 16 ? GS_RUN : 16) gs_marks {
    unsigned char of[GS_RUN];
};

/* A warp's shared memory. */
struct gs_workspace {
    gs_tile tile;
    gs_marks marks[GS_WARP];
    /* For the rows of each run before its first mark. The last is the identity, which can be chosen
     * by its address, with no branch. */
    gs_accs carries[GS_WARP + 1];
    gs_accs head; /* the chunk's part of the first segment that ends in it */

    __forceinline__ void mark(unsigned row) {
        ((unsigned char *)marks)[row] = 1;
    }

    /* Returns the fold of the region's rows among those from `first` up to `end`, the last of which
     * is marked. If they start the tile, that includes the chunk's earlier rows of their segment.
     */
    __forceinline__ gs_accs total(const gs_region &region, gs_index first, gs_index end) const {
        const unsigned last = (unsigned)(end - region.row - 1);
        first = max(first, region.row + region.first);
        const bool has_rows = first < end;
        const bool has_carry = has_rows & (end - first > last % GS_RUN);
        const gs_accs own = gs_unpadded(has_rows ? tile.row(last) : carries[GS_WARP]);
        const gs_accs carry = gs_unpadded(carries[has_carry ? last / GS_RUN : GS_WARP]);
        return gs_combine(carry, own);
    }
};

/* A lane's share of the offsets of GS_BATCH consecutive segments. A segment from `limit` on is not
 * there, and has offsets of 0. */
struct gs_batch {
    int left;                               /* the segments from this lane's first one on */
    gs_index firsts[GS_LANE_SEGMENTS] = {}; /* each is checked in full as the end before it */
    gs_stored_offset ends[GS_LANE_SEGMENTS] = {};

    __forceinline__ bool has(int k) const {
        return left > k * GS_WARP;
    }

    __forceinline__ gs_batch(const gs_segments &segments, gs_index first, gs_index limit) {
        const auto *own = (const gs_stored_offset *)segments.offsets.data + (first + gs_lane());
        left = (int)min(limit - first, (gs_index)GS_BATCH) - (int)gs_lane();
#pragma unroll
        for (int k = 0; k < GS_LANE_SEGMENTS; k++) {
            if (has(k)) {
                firsts[k] = (gs_index)own[k * GS_WARP];
                ends[k] = own[k * GS_WARP + 1];
            }
        }
    }
};

/* Step 1, for the segments from `segment` on. Sets `count` to how many end in the tile. Returns
 * false unless their offsets are in order and within the chunk, which good ones are. */
GS_FN bool gs_mark_ends(gs_workspace &space, const gs_segments &segments, const gs_chunk &chunk,
                        const gs_region &region, gs_index segment, unsigned &count) {
    const gs_stored_offset most = (gs_stored_offset)min(chunk.end_row, GS_MOST_ROW);
    unsigned found = GS_BATCH;
    for (count = 0; found == GS_BATCH && count < GS_TILE_SEGMENTS; count += found) {
        const gs_batch batch(segments, segment + count, chunk.end_segment);
        bool is_good = true;
#pragma unroll
        for (int k = 0; k < GS_LANE_SEGMENTS; k++)
            is_good &= (batch.firsts[k] <= (gs_index)batch.ends[k]) & (batch.ends[k] <= most);
        if (!__all_sync(GS_ALL_LANES, is_good))
            return false;
        found = 0;
#pragma unroll
        for (int k = 0; k < GS_LANE_SEGMENTS; k++) {
            const gs_index end = (gs_index)batch.ends[k];
            const bool ends_here = batch.has(k) && end <= region.row + GS_TILE_ROWS;
            if (ends_here && max(batch.firsts[k], region.row + region.first) < end)
                space.mark((unsigned)(end - region.row - 1));
            found += __popc(__ballot_sync(GS_ALL_LANES, ends_here));
        }
    }
    return true;
}

/* The second half of step 2, which also clears the marks. `open` is the chunk's part so far of the
 * segment that the tile starts in. */
GS_FN void gs_scan_runs(gs_workspace &space, const gs_accs &open) {
    const gs_words<gs_marks> marks = gs_to_words(space.marks[gs_lane()]);
    space.marks[gs_lane()] = {};
    gs_run run = space.tile.run(gs_lane());
    gs_tail<GS_COLUMNS> tail = gs_tail<GS_COLUMNS>::identity();
#pragma unroll
    for (int k = 0; k < GS_RUN; k++) {
        run.rows[k] = gs_combine(tail.accs, gs_unpadded(run.rows[k]));
        tail.accs = marks.at[k / 4] & 1u << k % 4 * 8 ? gs_accs::identity() : run.rows[k];
        tail.has_boundary |= marks.at[k / 4];
    }
    space.tile.run(gs_lane()) = run;
    const gs_tail<GS_COLUMNS> before = gs_tail_before(gs_warp_scan<GS_WARP, 1>(tail));
    space.carries[gs_lane()] = gs_combine(gs_tail<GS_COLUMNS>{open, 0}, before).accs;
}

/* The bytes from one segment's results to the next. */
GS_FN int64_t gs_result_stride(const gs_segment_arrays &arrays) {
    return GS_PACKED_RESULTS ? GS_COLUMNS * sizeof(gs_result) : arrays.dst.row_stride;
}

/* Step 3, for the segments from `segment` up to `end`. */
GS_FN void gs_store_segments(const gs_workspace &space, const gs_segment_arrays &arrays,
                             const gs_region &region, gs_index segment, gs_index end) {
    for (; segment < end; segment += GS_BATCH) {
        const gs_batch batch(arrays.segments, segment, end);
        gs_accs totals[GS_LANE_SEGMENTS];
#pragma unroll
        for (int k = 0; k < GS_LANE_SEGMENTS; k++)
            totals[k] = space.total(region, batch.firsts[k], (gs_index)batch.ends[k]);
        char *results = gs_address(arrays.dst, segment + gs_lane(), region.column);
#pragma unroll
        for (int k = 0; k < GS_LANE_SEGMENTS; k++)
            if (batch.has(k))
                gs_store_row(arrays, results + k * GS_WARP * gs_result_stride(arrays), totals[k]);
    }
}

/* Step 2. The rows from `rest` on belong to a segment that ends in a later tile. */
GS_FN void gs_scan_tile(gs_workspace &space, const gs_segment_arrays &arrays, const gs_chunk &chunk,
                        const gs_region &region, gs_index rest, const gs_accs &open,
                        bool &has_bad_column) {
    /* A region that has most of its tile takes all, and these marks cut off the other rows. */
    const bool takes_all = region.end - region.first > GS_TILE_ROWS / 2 &&
                           region.row >= chunk.base && region.row + GS_TILE_ROWS <= chunk.last;
    if (gs_lane() == 0 && region.first > 0)
        space.mark(region.first - 1);
    if (gs_lane() == 0 && rest < region.row + region.end)
        space.mark(region.end - 1);
    gs_load_tiles(&space.tile, arrays, region, takes_all, has_bad_column);
    __syncwarp();
    gs_scan_runs(space, open);
    __syncwarp();
}

/* Folds the whole tiles from `row` on that lie before `end`, and moves `row` past them. Each lane
 * folds what it loads, so the rows are out of order. */
GS_FN gs_accs gs_fold_tiles(const gs_segment_arrays &arrays, gs_index &row, gs_index end,
                            gs_index column, bool &has_bad_column) {
    constexpr int PACKS = GS_STEPS / GS_PACK;
    gs_accs total = gs_accs::identity();
#pragma unroll 1
    for (; row + GS_TILE_ROWS <= end; row += GS_TILE_ROWS) {
        const gs_region region = {row, column, 0, GS_TILE_ROWS};
        gs_values<GS_PACK, GS_DOWN> values[PACKS];
        gs_fetch_packs(values, arrays, region, 0, has_bad_column,
                       [](const auto &) { return true; });
        total = gs_combine(total, gs_tree<GS_STEPS>([&](int k) {
                               const gs_index own =
                                   row + gs_place<GS_PACK>(k / GS_PACK).row(k % GS_PACK);
                               return gs_accs{values[k / GS_PACK].lift(k % GS_PACK, own)};
                           }));
    }
    return gs_shuffle(gs_warp_reduce<GS_WARP, 1>(total), 0);
}

/* Stores the chunk's part of each segment that ends in it, and sets `open` to the chunk's tail.
 * Returns false if an offset is bad. */
GS_FN bool gs_reduce_chunk(gs_workspace &space, const gs_segment_arrays &arrays,
                           const gs_chunk &chunk, gs_index column, gs_accs &open,
                           bool &has_bad_column) {
    const auto offset = [&](gs_index entry) {
        return (gs_index)gs_load_offset(arrays.segments, entry);
    };
    gs_index segment = chunk.first_segment;
    gs_index row = chunk.first_row;
    space.marks[gs_lane()] = {};
    if (gs_lane() == 0)
        space.carries[GS_WARP] = gs_accs::identity();
    while (segment < chunk.end_segment || row < chunk.end_row) {
        gs_region region = {row / GS_WARP * GS_WARP, column, (unsigned)(row % GS_WARP)};
        unsigned count;
        __syncwarp();
        if (!gs_mark_ends(space, arrays.segments, chunk, region, segment, count))
            return false;
        const gs_index rest = count ? max(offset(segment + count), row) : row;
        const gs_index end =
            count == GS_TILE_SEGMENTS ? rest : min(chunk.end_row, region.row + GS_TILE_ROWS);
        region.end = (unsigned)(end - region.row);
        if (row < end)
            gs_scan_tile(space, arrays, chunk, region, rest, open, has_bad_column);
        gs_store_segments(space, arrays, region, segment, segment + count);
        if (count && segment == chunk.first_segment && gs_lane() == 0)
            space.head = space.total(region, row, offset(segment + 1));
        open = space.total(region, rest, end);
        segment += count;
        row = end;
        /* A segment's last row is left for a tile that is scanned, which stores the segment. */
        if constexpr (GS_COMMUTATIVE && GS_COLUMNS == 1) {
            if (count > 1 || end < region.row + GS_TILE_ROWS)
                continue;
            const gs_index stop = segment < chunk.end_segment
                                      ? min(offset(segment + 1) - 1, chunk.end_row)
                                      : chunk.end_row;
            if (row + GS_TILE_ROWS <= stop)
                open = gs_combine(open, gs_fold_tiles(arrays, row, stop, column, has_bad_column));
        }
    }
    return true;
}

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_segment_reduce(const __grid_constant__ gs_segment_arrays arrays, const gs_segment_grid grid,
                      gs_outcome *outcome, const gs_tile_ends ends) {
    __shared__ gs_workspace spaces[GS_WARPS];
    gs_await_previous();
    /* After a shuffle the compiler keeps this, and does not work it out again at each use. */
    const unsigned warp = gs_shuffle(threadIdx.x / GS_WARP, 0);
    const gs_segment_block block(grid, blockIdx.x);
    const gs_chunk chunk = gs_find_chunk<GS_WARP>(
        arrays.segments, (gs_index)block.tile * GS_WARPS + warp, (gs_index)grid.tiles * GS_WARPS);
    const bool has_end = chunk.first_segment < chunk.end_segment;
    const gs_index column = block.group * GS_COLUMNS;
    gs_accs open = gs_accs::identity();
    bool has_bad_column = !arrays.source_rows;
    const bool is_good = gs_reduce_chunk(spaces[warp], arrays, chunk, column, open, has_bad_column);
    if (!is_good)
        gs_check_segments(arrays.segments, chunk.first_segment + gs_lane(), chunk.end_segment,
                          GS_WARP, outcome);
    if (blockIdx.x == 0 && threadIdx.x == 0) /* for the one offset that is no segment's end */
        gs_check_segments(arrays.segments, 0, 1, 1, outcome);
    if (GS_IS_SPARSE && __any_sync(GS_ALL_LANES, has_bad_column))
        gs_check_columns(arrays, chunk.first_row + gs_lane(), chunk.end_row, GS_WARP, outcome);

    const bool has_head = is_good && has_end && gs_lane() == 0;
    gs_end_block<1, GS_WARPS>(arrays, grid, block, 0, warp, gs_lane() == 0,
                              gs_tail<GS_COLUMNS>{open, has_end},
                              has_head ? gs_unpadded(spaces[warp].head) : gs_accs::identity(),
                              is_good ? (int64_t)chunk.first_segment : GS_BAD_SEGMENT, ends);
}
