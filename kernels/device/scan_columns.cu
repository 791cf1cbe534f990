/* A scan down the columns of matrices of any width, in a single pass. It is for the widths at which
 * scan.cu would have narrow accesses or idle threads.
 *
 * A matrix is divided into strips of GS_WIDTH columns, and a block takes one tile of a strip. Its
 * threads form a rectangle, and each stays in one column. They load the tile into shared memory row
 * by row, so that the loads are coalesced. Each thread then totals a run of GS_RUN consecutive rows
 * there. After the look-back it scans that run, and the block stores the tile row by row.
 *
 * The look-back uses a tree in a fixed order, as lookback.cuh explains. But here lanes run along
 * the columns, so that their reads are coalesced, and one thread reads all the siblings of a level.
 * A node therefore has fewer children.
 *
 * Besides the macros of operands.cuh, with packs of one element, the planner defines:
 *
 *   GS_KEPT               the dimensions before this one are kept; the last of them is the columns
 *   GS_WIDTH, GS_HEIGHT   the rectangle of threads
 *   GS_RUN                one more than the accumulators that fill the banks of shared memory, so
 *                         that lanes in different runs use different banks
 *   GS_EXCLUSIVE          1 if a result leaves out its own value
 *   GS_LEVELS             the levels of the tree, or 0 if a strip is one tile
 *   GS_FAN_BITS           a node has 2^GS_FAN_BITS children
 *   GS_PREFETCH_BLOCKS    how many blocks ahead to prefetch, or 0 for no prefetching
 *   GS_SECTOR_POINTS      the columns whose inputs fill one 32-byte sector
 */
#include "fold_passes.h"
#include "lookback.cuh"
#include "operands.cuh"
#include "row.cuh"

constexpr int GS_ROWS = GS_HEIGHT * GS_RUN; /* of a tile */
constexpr unsigned GS_FAN = 1 << GS_FAN_BITS;
typedef gs_node<gs_op_acc> gs_column_node;

/* One column of a tile. */
struct gs_column {
    unsigned strip, tile;
    gs_index top;  /* the tile's first row */
    unsigned rows; /* that exist; 0 past the last column */
    gs_offsets start;

    __forceinline__ gs_column(const gs_geometry &geometry, const gs_column_tiling &tiling,
                              unsigned block, unsigned x) {
        const gs_index columns = (gs_index)geometry.dims[GS_KEPT - 1].extent;
        tile = block / (unsigned)tiling.strips;
        strip = block - tile * (unsigned)tiling.strips;
        const unsigned matrix = strip / (unsigned)tiling.across;
        const gs_index column = (gs_index)(strip - matrix * (unsigned)tiling.across) * GS_WIDTH + x;
        top = (gs_index)tile * GS_ROWS;
        rows = column < columns ? min((gs_index)tiling.length - top, (gs_index)GS_ROWS) : 0;
        start = gs_advance<0, GS_KEPT>({}, geometry, matrix * columns + column);
    }

    __forceinline__ gs_offsets offsets(const gs_geometry &geometry, unsigned row) const {
        return gs_advance<GS_KEPT, GS_NDIM>(start, geometry, top + row);
    }
};

/* Loads COUNT of a thread's rows, from row `first` on, into its column of the tile. With WHOLE they
 * all exist. */
template <int COUNT, bool WHOLE>
GS_FN void gs_load_rows(const gs_geometry &geometry, const gs_scalars &scalars,
                        const gs_column &column, unsigned first, gs_op_acc *cells) {
    gs_operands packs[COUNT];
#pragma unroll
    for (int u = 0; u < COUNT; u++) {
        const unsigned row = first + u * GS_HEIGHT;
        packs[u].load(geometry, column.offsets(geometry, row), WHOLE || row < column.rows);
    }
#pragma unroll
    for (int u = 0; u < COUNT; u++) {
        const unsigned row = first + u * GS_HEIGHT;
        gs_op_acc acc = gs_op_identity();
        if (WHOLE || row < column.rows) {
            packs[u].compute(scalars, 0);
            acc = gs_op_lift(*packs[u].operand0.element(0), column.top + row);
        }
        cells[row * GS_WIDTH] = acc;
    }
}

/* Loads all of a thread's rows, in two halves to save registers. */
template <bool WHOLE>
GS_FN void gs_load_tile(const gs_geometry &geometry, const gs_scalars &scalars,
                        const gs_column &column, unsigned y, gs_op_acc *cells) {
    constexpr int HALF = GS_RUN / 2;
    gs_load_rows<GS_RUN - HALF, WHOLE>(geometry, scalars, column, y + HALF * GS_HEIGHT, cells);
    gs_load_rows<HALF, WHOLE>(geometry, scalars, column, y, cells);
}

/* Prefetches a later block's tile into L2, one request for each sector. scan.cu says why. */
GS_FN void gs_prefetch(const gs_geometry &geometry, const gs_column_tiling &tiling) {
    constexpr unsigned SECTORS = (GS_WIDTH + GS_SECTOR_POINTS - 1) / GS_SECTOR_POINTS;
    if (!GS_PREFETCH_BLOCKS || blockIdx.x + GS_PREFETCH_BLOCKS >= gridDim.x)
        return;
    const gs_column column(geometry, tiling, blockIdx.x + GS_PREFETCH_BLOCKS,
                           threadIdx.x % SECTORS * GS_SECTOR_POINTS);
#pragma unroll 1
    for (unsigned row = threadIdx.x / SECTORS; row < column.rows; row += GS_THREADS / SECTORS)
        gs_operands().prefetch(geometry, column.offsets(geometry, row));
}

/* The look-back's tree of one column. The nodes of a strip's columns lie side by side. */
struct gs_column_tree {
    gs_column_node *nodes;
    unsigned tiles, tile;

    /* Returns the tile's leaf, or its ancestor at this level. */
    __forceinline__ gs_column_node *own(int level) const {
        unsigned number = tile >> level * GS_FAN_BITS;
#pragma unroll
        for (int below = 0; below < GS_LEVELS - 1; below++)
            number += below < level ? tiles >> below * GS_FAN_BITS : 0;
        return nodes + (uint64_t)number * GS_WIDTH;
    }

    /* Returns how many earlier siblings that node has. */
    __forceinline__ unsigned rank(int level) const {
        return (tile >> level * GS_FAN_BITS) % GS_FAN;
    }

    /* Waits for those siblings, and returns their fold. */
    __forceinline__ gs_op_acc siblings(int level) const {
        const unsigned count = rank(level);
        const gs_column_node *first = own(level) - count * GS_WIDTH;
        while (true) {
            gs_column_node seen[GS_FAN - 1];
#pragma unroll
            for (int k = 0; k < GS_FAN - 1; k++)
                if (k < count)
                    seen[k] = first[k * GS_WIDTH].read();
            gs_op_acc total = gs_op_identity();
            bool has_all = true;
#pragma unroll
            for (int k = 0; k < GS_FAN - 1; k++) {
                gs_op_acc each;
                if (k < count) {
                    has_all &= seen[k].unpack(each);
                    total = gs_op_combine(total, each);
                }
            }
            if (has_all)
                return total;
            __nanosleep(GS_POLL_NANOSECONDS);
        }
    }

    /* Publishes the tile's total, and that of each ancestor under which it is the last tile. */
    __forceinline__ void publish(gs_op_acc total) const {
        own(0)->publish(total);
#pragma unroll 1
        for (int level = 0; level + 1 < GS_LEVELS && rank(level) == GS_FAN - 1; level++) {
            total = gs_op_combine(siblings(level), total);
            own(level + 1)->publish(total);
        }
    }
};

extern "C" __global__ void __launch_bounds__(GS_THREADS, GS_MIN_BLOCKS)
    gs_scan_columns(const __grid_constant__ gs_geometry geometry,
                    const __grid_constant__ gs_scalars scalars,
                    const __grid_constant__ gs_column_tiling tiling, gs_column_node *nodes,
                    unsigned *tickets) {
    __shared__ gs_op_acc cells[GS_ROWS][GS_WIDTH];
    gs_await_previous();
    __shared__ gs_op_acc totals[GS_HEIGHT][GS_WIDTH]; /* of the runs */
    __shared__ gs_op_acc earlier[GS_LEVELS ? GS_LEVELS : 1][GS_WIDTH];
    const unsigned x = threadIdx.x % GS_WIDTH;
    const unsigned y = threadIdx.x / GS_WIDTH;
    const gs_column column(geometry, tiling, gs_take_tile(tickets), x);
    const bool is_active = y < GS_HEIGHT && column.rows;

    gs_prefetch(geometry, tiling);
    if (is_active && column.rows == GS_ROWS)
        gs_load_tile<true>(geometry, scalars, column, y, &cells[0][x]);
    else if (is_active)
        gs_load_tile<false>(geometry, scalars, column, y, &cells[0][x]);
    __syncthreads();

    gs_op_acc(*run)[GS_WIDTH] = cells + y * GS_RUN;
    if (is_active)
        totals[y][x] = gs_tree<GS_RUN>([&](int k) { return gs_row<1>{run[k][x]}; }).at[0];
    __syncthreads();

    /* The last thread of a column publishes, and the first ones each read a level. */
    gs_op_acc before = gs_op_identity();
    if (is_active) {
#pragma unroll 4
        for (unsigned above = 0; above < y; above++)
            before = gs_op_combine(before, totals[above][x]);
    }
    if constexpr (GS_LEVELS > 0) {
        const gs_column_tree tree = {nodes + column.strip * tiling.nodes_in_strip * GS_WIDTH + x,
                                     (unsigned)tiling.down, column.tile};
        if (is_active && y == GS_HEIGHT - 1)
            tree.publish(gs_op_combine(before, totals[y][x]));
        __syncwarp();
#pragma unroll 1
        for (unsigned level = y; is_active && level < GS_LEVELS; level += GS_HEIGHT)
            earlier[level][x] = tree.siblings(level);
        __syncthreads();
    }

    if (is_active) {
        gs_op_acc carry = gs_op_identity();
#pragma unroll
        for (int level = 0; level < GS_LEVELS; level++)
            carry = gs_op_combine(earlier[level][x], carry);
        carry = gs_op_combine(carry, before);
        gs_op_acc total = gs_op_identity();
#pragma unroll
        for (int k = 0; k < GS_RUN; k++) {
            const gs_op_acc next = gs_op_combine(total, run[k][x]);
            run[k][x] = gs_op_combine(carry, GS_EXCLUSIVE ? total : next);
            total = next;
        }
    }
    __syncthreads();

    auto store = [&](unsigned row) {
        *(gs_result *)(geometry.operands[0].data + column.offsets(geometry, row).of[0]) =
            gs_op_finish(cells[row][x]);
    };
    if (is_active && column.rows == GS_ROWS) {
#pragma unroll
        for (int u = 0; u < GS_RUN; u++)
            store(y + u * GS_HEIGHT);
    } else if (is_active) {
#pragma unroll 4
        for (unsigned row = y; row < column.rows; row += GS_HEIGHT)
            store(row);
    }
}
