/* A map with several inputs, some of which are turned: their neighbours in memory lie down the
 * columns, while the output's lie along the rows.
 *
 * A block reads a tile of each turned input down its columns into shared memory. It then walks
 * along the rows, where it loads the other inputs and stores the outputs. Besides the macros of
 * operands.cuh, with packs of one element, the planner defines:
 *
 *   GS_HEIGHT, GS_WIDTH   the size of a tile, in powers of two
 *   GS_ROW                the dimension that numbers the rows. Those before it number the matrices,
 *                         and those after it the columns.
 *
 * It gives the turned inputs the role 0, so that operands.cuh does not load them. */
#include "operands.cuh"

constexpr int GS_ITEMS = GS_HEIGHT * GS_WIDTH / GS_THREADS;

/* Columns are padded as in transpose.cu. */
constexpr int GS_PITCH = GS_HEIGHT + (GS_WIDTH < GS_WARP ? GS_WARP / GS_WIDTH : 1);

/* A thread's element number k, when the threads walk down the columns or along the rows. */
struct gs_cell {
    unsigned row, col;

    GS_FN gs_cell down(int k) {
        const unsigned number = k * GS_THREADS + threadIdx.x;
        return {number % GS_HEIGHT, number / GS_HEIGHT};
    }

    GS_FN gs_cell along(int k) {
        const unsigned number = k * GS_THREADS + threadIdx.x;
        return {number / GS_WIDTH, number % GS_WIDTH};
    }
};

/* The block's tile. */
struct gs_tile {
    const gs_geometry &geometry;
    gs_index top, left;
    unsigned height, width;
    gs_offsets start; /* of its matrix */

    __forceinline__ gs_tile(const gs_geometry &geometry, const gs_transpose_tiling &tiling)
        : geometry(geometry) {
        const unsigned across = (unsigned)tiling.across;
        const unsigned in_matrix = (unsigned)tiling.down * across;
        top = (gs_index)(blockIdx.x % in_matrix / across) * GS_HEIGHT;
        left = (gs_index)(blockIdx.x % across) * GS_WIDTH;
        height = min((gs_index)tiling.rows - top, (gs_index)GS_HEIGHT);
        width = min((gs_index)tiling.cols - left, (gs_index)GS_WIDTH);
        start = gs_advance<0, GS_ROW>({}, geometry, blockIdx.x / in_matrix);
    }

    __forceinline__ bool has(gs_cell cell) const {
        return cell.row < height && cell.col < width;
    }

    __forceinline__ gs_offsets offsets(gs_cell cell) const {
        const gs_offsets in_row = gs_advance<GS_ROW, GS_ROW + 1>(start, geometry, top + cell.row);
        return gs_advance<GS_ROW + 1, GS_NDIM>(in_row, geometry, left + cell.col);
    }
};

/* Returns a cell of the shared copy of operand NUMBER. */
template <int NUMBER, class T>
GS_FN T &gs_staged(gs_cell cell) {
    __shared__ T cells[GS_WIDTH][GS_PITCH];
    return cells[cell.col][cell.row];
}

template <int NUMBER, int ROLE, class T>
GS_FN void gs_stage(const gs_tile &tile) {
    if constexpr (ROLE == 0) {
        const char *data = tile.geometry.operands[NUMBER].data;
        T loaded[GS_ITEMS];
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            if (tile.has(gs_cell::down(k)))
                loaded[k] = *(const T *)(data + tile.offsets(gs_cell::down(k)).of[NUMBER]);
#pragma unroll
        for (int k = 0; k < GS_ITEMS; k++)
            if (tile.has(gs_cell::down(k)))
                gs_staged<NUMBER, T>(gs_cell::down(k)) = loaded[k];
    }
}

template <int NUMBER, int ROLE, class T>
GS_FN void gs_fetch(T *element, gs_cell cell) {
    if constexpr (ROLE == 0)
        *element = gs_staged<NUMBER, T>(cell);
}

#define GS_STAGE(n, role, ...) gs_stage<n, role, gs_t##n>(tile);
#define GS_FETCH(n, role, ...) gs_fetch<n, role>(packs[k].operand##n.element(0), cell);

extern "C" __global__ void __launch_bounds__(GS_THREADS)
    gs_map_turned(const __grid_constant__ gs_geometry geometry,
                  const __grid_constant__ gs_scalars scalars, const gs_transpose_tiling tiling) {
    gs_await_previous();
    const gs_tile tile(geometry, tiling);
    gs_operands packs[GS_ITEMS];
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++)
        packs[k].load(geometry, tile.offsets(gs_cell::along(k)), tile.has(gs_cell::along(k)));
    GS_OPERANDS(GS_STAGE)
    __syncthreads();
#pragma unroll
    for (int k = 0; k < GS_ITEMS; k++) {
        const gs_cell cell = gs_cell::along(k);
        if (tile.has(cell)) {
            GS_OPERANDS(GS_FETCH)
            packs[k].compute(scalars, 0);
            packs[k].store(geometry, tile.offsets(cell), 1);
        }
    }
}
