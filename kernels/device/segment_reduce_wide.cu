/* A reduction of segments whose rows are wide, and a sparse matrix times a dense one.
 *
 * A team of GS_X neighbouring lanes takes one chunk of the merge path, in one group of columns.
 * Each lane walks down the chunk's rows with a pack of columns in registers, and stores that at the
 * end of each segment. Loads do not depend on where segments end, so a lane always has a batch of
 * rows in flight. The first segment that ends in a chunk may have begun in an earlier one, so it is
 * left to segment_ends.cuh. Besides the macros of the files included here, the
 * planner defines:
 *
 *   GS_X        the lanes in a team
 *   GS_PACK     the columns that a lane takes, which divides the width
 *   GS_UNROLL   the rows in a batch, a power of two
 *   GS_ALIGNED_ENTRIES   1 if a sparse matrix's columns and factors start at multiples of 16 bytes
 *   GS_ENTRIES_AHEAD     how many of them ahead to prefetch, or 0
 */
#include "merge_path.cuh"
#include "segment_ends.cuh"

constexpr int GS_Y = GS_THREADS / GS_X;
constexpr gs_index GS_NO_ROW = ~(gs_index)0;
typedef gs_row<GS_PACK> gs_accs;
typedef gs_values<GS_PACK, false> gs_row_values;

GS_FN gs_accs gs_lift_row(gs_row_values &values, gs_index row) {
    gs_accs accs;
#pragma unroll
    for (int k = 0; k < GS_PACK; k++)
        accs.at[k] = values.lift(k, row);
    return accs;
}

/* Where a lane is in its walk. */
struct gs_walk {
    const gs_segment_arrays &arrays;
    const gs_chunk &chunk;
    gs_index column;
    gs_index segment;    /* the next to end */
    gs_index end;        /* where it does, or GS_NO_ROW if that is in a later chunk */
    gs_accs early, open; /* its fold so far, in two levels for the error bound */
    gs_accs &head;       /* the chunk's part of the first segment that ends in it */

    __forceinline__ void start_segment() {
        early = gs_accs::identity();
        open = gs_accs::identity();
        end = GS_NO_ROW;
        if (segment < chunk.end_segment)
            end = gs_nearest_row(gs_load_offset(arrays.segments, segment + 1), 0, chunk.end_row);
    }

    /* Stores the segments that end before `row`. */
    __forceinline__ void finish_before(gs_index row) {
#pragma unroll 1
        while (end <= row) {
            const gs_accs total = gs_combine(early, open);
            if (segment == chunk.first_segment)
                head = total;
            else
                gs_store_results<GS_PACK>(gs_address(arrays.dst, segment, column), total.at);
            segment++;
            start_segment();
        }
    }

    /* Starts the loads of COUNT rows. One load of aligned entries serves several rows, which spares
     * L1, whose time goes by the number of loads. */
    template <int COUNT>
    __forceinline__ void request(gs_row_values (&values)[COUNT], gs_index row) const {
#if GS_ALIGNED_ENTRIES
        if constexpr (COUNT > 1) {
            gs_aligned_pack<gs_row_values::column_number, COUNT> columns;
            gs_aligned_pack<gs_t2, COUNT> factors;
            columns.load(arrays.columns.data + (uint64_t)row * GS_COLUMN_SIZE, COUNT);
            factors.load(arrays.factors + row * sizeof(gs_t2), COUNT);
#pragma unroll
            for (int k = 0; k < COUNT; k++) {
                values[k].columns.at[0] = columns.at[k];
                values[k].factors.at[0] = factors.at[k];
            }
            return;
        }
#endif
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            values[k].request(arrays, row + k, gs_address(arrays.src, row + k, column));
    }

    /* Loads COUNT rows from `row` on, and folds those that are the chunk's. */
    template <int COUNT>
    __forceinline__ void take(gs_index row, bool &has_bad_column) {
        gs_row_values values[COUNT];
        request(values, row);
#pragma unroll
        for (int k = 0; k < COUNT; k++)
            values[k].gather(arrays, column, has_bad_column);
        if (COUNT > 1 && row >= chunk.first_row && min(end, chunk.end_row) >= row + COUNT) {
            open = gs_combine(
                open, gs_tree<COUNT>([&](int k) { return gs_lift_row(values[k], row + k); }));
            return;
        }
#pragma unroll
        for (int k = 0; k < COUNT; k++) {
            if (row + k < chunk.first_row || row + k >= chunk.end_row)
                continue;
            finish_before(row + k);
            open = gs_combine(open, gs_lift_row(values[k], row + k));
        }
    }

    /* Otherwise a batch of a sparse product would wait for DRAM twice in a row. */
    __forceinline__ void prefetch_entries(gs_index row) const {
#if GS_COLUMN_SIZE && GS_ENTRIES_AHEAD
        row = min(row + GS_ENTRIES_AHEAD, chunk.end_row - 1);
        const char *address = threadIdx.x % 2 ? arrays.columns.data + (uint64_t)row * GS_COLUMN_SIZE
                                              : arrays.factors + row * sizeof(gs_t2);
        asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
#endif
    }

    __forceinline__ void run(bool &has_bad_column) {
        /* A batch may reach into the rows of other chunks, but not beyond those of all segments. */
        gs_index row = chunk.first_row;
        if (GS_ALIGNED_ENTRIES && row / GS_UNROLL * GS_UNROLL >= chunk.base)
            row = row / GS_UNROLL * GS_UNROLL;
#pragma unroll 1
        for (; GS_ALIGNED_ENTRIES && row % GS_UNROLL && row < chunk.end_row; row++)
            take<1>(row, has_bad_column);
        for (unsigned round = 1; row < chunk.end_row && row + GS_UNROLL <= chunk.last;
             row += GS_UNROLL, round++) {
            prefetch_entries(row);
            take<GS_UNROLL>(row, has_bad_column);
            if (round % GS_SEGMENT_ROUNDS == 0) {
                early = gs_combine(early, open);
                open = gs_accs::identity();
            }
        }
#pragma unroll 1
        for (; row < chunk.end_row; row++)
            take<1>(row, has_bad_column);
        finish_before(chunk.end_row);
    }
};

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_segment_reduce_wide(const __grid_constant__ gs_segment_arrays arrays,
                           const gs_segment_grid grid, gs_outcome *outcome,
                           const gs_tile_ends ends) {
    gs_await_previous();
    const unsigned x = threadIdx.x % GS_X;
    const unsigned y = threadIdx.x / GS_X;
    const gs_segment_block block(grid, blockIdx.x);
    const gs_chunk chunk = gs_find_chunk<GS_X>(arrays.segments, (gs_index)block.tile * GS_Y + y,
                                               (gs_index)grid.tiles * GS_Y);
    const bool has_end = chunk.first_segment < chunk.end_segment;
    const gs_index column = ((gs_index)block.group * GS_X + x) * GS_PACK;
    const bool has_columns = column < (gs_index)arrays.width;

    /* The walk stays in bounds whatever the offsets hold, so one group's check is enough. */
    if (block.group == 0)
        gs_check_segments(arrays.segments, chunk.first_segment + x, chunk.end_segment, GS_X,
                          outcome);
    __shared__ gs_accs heads[GS_THREADS];
    gs_walk walk = {.arrays = arrays,
                    .chunk = chunk,
                    .column = column,
                    .segment = chunk.first_segment,
                    .head = heads[threadIdx.x]};
    bool has_bad_column = !arrays.source_rows;
    walk.start_segment();
    if (has_columns)
        walk.run(has_bad_column);
    if (GS_IS_SPARSE && has_bad_column && x == 0 && block.group == 0)
        gs_check_columns(arrays, chunk.first_row, chunk.end_row, 1, outcome);

    gs_end_block<GS_X, GS_Y>(arrays, grid, block, x, y, true,
                             gs_tail<GS_PACK>{gs_combine(walk.early, walk.open), has_end},
                             walk.head, chunk.first_segment, ends);
}
