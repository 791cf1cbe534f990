/* A warp's tile of a fold of segments, in shared memory.
 *
 * A tile has a run of consecutive rows for each lane, so that a lane can fold its run by itself,
 * and the warp scans only once for each tile. Global memory is read and written in the order of its
 * addresses instead, by a team of warps whose tiles lie side by side. Besides the macros of
 * segment_values.cuh, the planner defines:
 *
 *   GS_RUN           the rows in a run, a power of two
 *   GS_COLUMNS       the columns in a tile
 *   GS_TEAM_WARPS    the warps in a team
 *   GS_PACK          the elements in one access
 *   GS_DOWN          1 if a team's rows have no gaps between them, so packs go on from row to row
 *   GS_FINDS_PLACE   1 for argmin and argmax
 *   GS_UNIT          the bytes in an access of shared memory, which divides those of a run
 *   GS_PITCH         the bytes from one run to the next. It is an odd number of units, so that the
 *                    runs start in different banks.
 */
#pragma once
#include "segment_values.cuh"
#include "shuffle.cuh"

constexpr int GS_TILE_ROWS = GS_WARP * GS_RUN;
constexpr int GS_TEAM_THREADS = GS_WARP * GS_TEAM_WARPS;
constexpr int GS_TEAM_COLUMNS = GS_COLUMNS * GS_TEAM_WARPS;
constexpr int GS_STEPS = GS_RUN * GS_COLUMNS; /* the elements that each thread moves */
typedef gs_row<GS_COLUMNS> gs_accs;

struct alignas(GS_UNIT) gs_run {
    gs_accs rows[GS_RUN];
};

/* N neighbouring accumulators of a run. */
template <int N>
struct alignas((sizeof(gs_op_acc) * N | GS_UNIT) & -(sizeof(gs_op_acc) * N | GS_UNIT)) gs_cells {
    gs_op_acc at[N];
};

constexpr int GS_GAP = GS_PITCH - sizeof(gs_run); /* the bytes between runs */

struct alignas(GS_UNIT) gs_tile {
    /* The extra unit puts a row's part in each of a team's tiles in different banks. */
    char bytes[GS_WARP * GS_PITCH + GS_UNIT];

    __forceinline__ gs_run &run(unsigned lane) {
        return *(gs_run *)(bytes + lane * GS_PITCH);
    }

    __forceinline__ const gs_accs &row(unsigned number) const {
        return *(const gs_accs *)(bytes + number * sizeof(gs_accs) + number / GS_RUN * GS_GAP);
    }
};

/* A part of the matrix that a team moves. Its tiles start at (row, column), and of their rows it
 * needs those from `first` up to `end`, which count from `row`. */
struct gs_region {
    gs_index row, column;
    unsigned first, end;
};

/* Where a thread's pack of N elements lies in its team's region, in one step of a move. What
 * depends on the step is kept apart from what depends on the thread, so that it becomes a constant.
 */
template <int N>
struct gs_place {
    static constexpr unsigned STRIDE = GS_TEAM_THREADS * N; /* the elements in a step */
    static constexpr bool HAS_WHOLE_ROWS = STRIDE % GS_TEAM_COLUMNS == 0;
    unsigned earlier, own; /* the elements in earlier steps, and in this one before the pack */
    unsigned earlier_rows, own_rows, column;

    __forceinline__ explicit gs_place(int step) {
        earlier = step * STRIDE;
        own = threadIdx.x % GS_TEAM_THREADS * N;
        earlier_rows = HAS_WHOLE_ROWS ? earlier / GS_TEAM_COLUMNS : 0;
        own_rows = (HAS_WHOLE_ROWS ? own : earlier + own) / GS_TEAM_COLUMNS;
        column = (HAS_WHOLE_ROWS ? own : earlier + own) % GS_TEAM_COLUMNS;
    }

    /* The row of element k of the pack. */
    __forceinline__ unsigned row(int k = 0) const {
        return earlier_rows + own_rows + (GS_DOWN ? (column + k) / GS_TEAM_COLUMNS : 0);
    }

    /* Whether the matrix has the pack's columns. That is the same in every step. */
    __forceinline__ bool has_columns(const gs_region &region,
                                     const gs_segment_arrays &arrays) const {
        return GS_TEAM_WARPS == 1 || region.column + column < (gs_index)arrays.width;
    }

    /* Whether the region needs the first element of the pack. */
    __forceinline__ bool is_in(const gs_region &region, const gs_segment_arrays &arrays) const {
        return row() >= region.first && row() < region.end && has_columns(region, arrays);
    }

    /* The pack's address in a matrix whose elements have `size` bytes. */
    __forceinline__ char *address(const gs_strided_rows &matrix, const gs_region &region,
                                  int size) const {
        if (GS_DOWN)
            return gs_address(matrix, region.row, region.column) + (uint64_t)own * size +
                   (uint64_t)earlier * size;
        return gs_address(matrix, region.row + own_rows, region.column + column) +
               earlier_rows * matrix.row_stride;
    }

    /* The pack in shared memory. Steps and runs have a power of two of rows, so the gaps before the
     * two parts of its row add up. */
    __forceinline__ gs_cells<N> &cells(gs_tile *tiles) const {
        const unsigned own_bytes = own_rows * sizeof(gs_accs) + own_rows / GS_RUN * GS_GAP +
                                   column % GS_COLUMNS * sizeof(gs_op_acc);
        const unsigned earlier_bytes =
            earlier_rows * sizeof(gs_accs) + earlier_rows / GS_RUN * GS_GAP;
        return *(gs_cells<N> *)(tiles[column / GS_COLUMNS].bytes + own_bytes + earlier_bytes);
    }
};

/* Loads this thread's packs of COUNT steps, from step `first` on, if is_wanted(place). */
template <int N, int COUNT>
GS_FN void gs_fetch_packs(gs_values<N, GS_DOWN> (&values)[COUNT], const gs_segment_arrays &arrays,
                          const gs_region &region, int first, bool &has_bad_column,
                          auto is_wanted) {
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        const gs_place<N> at(first + k);
        if (is_wanted(at))
            values[k].request(arrays, region.row + at.row(),
                              at.address(arrays.src, region, sizeof(gs_t1)));
    }
    /* Otherwise ptxas saves registers by putting off the loads of the factors until the gathers are
     * under way, which adds a whole latency. */
    if (GS_IS_SPARSE)
        __syncwarp();
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        const gs_place<N> at(first + k);
        if (is_wanted(at))
            values[k].gather(arrays, region.column + at.column, has_bad_column);
    }
}

/* Loads such packs into the tiles. Those that are not wanted become the identity. */
template <int N, int COUNT>
GS_FN void gs_load_packs(gs_tile *tiles, const gs_segment_arrays &arrays, const gs_region &region,
                         int first, bool &has_bad_column, auto is_wanted) {
    gs_values<N, GS_DOWN> values[COUNT] = {};
    gs_fetch_packs(values, arrays, region, first, has_bad_column, is_wanted);
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        const gs_place<N> at(first + k);
        gs_cells<N> cells;
#pragma unroll
        for (int n = 0; n < N; n++)
            cells.at[n] =
                is_wanted(at) ? values[k].lift(n, region.row + at.row(n)) : gs_op_identity();
        at.cells(tiles) = cells;
    }
}

/* Fills a team's tiles. With `takes_all`, the team loads packs of all their rows at once, and
 * checks no row. Otherwise it loads single elements, and those that the region does not need become
 * the identity. The region's row must be a multiple of 32. */
GS_FN void gs_load_tiles(gs_tile *tiles, const gs_segment_arrays &arrays, const gs_region &region,
                         bool takes_all, bool &has_bad_column) {
    constexpr int MOST_TOGETHER = sizeof(gs_op_acc) > 8 || GS_IS_SPARSE ? 4 : 8;
    constexpr int TOGETHER = (GS_STEPS | MOST_TOGETHER) & -(GS_STEPS | MOST_TOGETHER);
    if (!takes_all) {
#pragma unroll 1
        for (int step = 0; step < GS_STEPS; step += TOGETHER)
            gs_load_packs<1, TOGETHER>(tiles, arrays, region, step, has_bad_column,
                                       [&](const auto &at) { return at.is_in(region, arrays); });
    } else if (gs_place<GS_PACK>(0).has_columns(region, arrays)) {
        gs_load_packs<GS_PACK, GS_STEPS / GS_PACK>(tiles, arrays, region, 0, has_bad_column,
                                                   [](const auto &) { return true; });
    } else {
        gs_load_packs<GS_PACK, GS_STEPS / GS_PACK>(tiles, arrays, region, 0, has_bad_column,
                                                   [](const auto &) { return false; });
    }
}

/* Returns a copy of accumulators that are in shared memory. It leaves out the padding of an
 * argmin's or an argmax's, which the compiler would otherwise carry along a byte at a time. */
GS_FN gs_accs gs_unpadded(const gs_accs &accs) {
#if GS_FINDS_PLACE
    gs_accs copy;
    memset(&copy, 0, sizeof copy);
#pragma unroll
    for (int k = 0; k < GS_COLUMNS; k++) {
        copy.at[k].place = accs.at[k].place;
        copy.at[k].value = accs.at[k].value;
    }
    return copy;
#else
    return accs;
#endif
}
